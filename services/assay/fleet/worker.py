"""Starting a Celery worker for one pool."""

import os
import socket

from assay_shared.errors import InputError, ServiceError
from assay_shared.extras import require
from assay_shared.ledger.presence import live_workers
from assay_shared.ledger.tables import Pool, Worker
from assay_shared.settings import Settings
from assay_workers.context import AUDITS_AT_ONCE
from assay_workers.devices import Gpu, visible_gpus

_THREAD_LIMITS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS")


def run_worker(pool: Pool, concurrency: int | None, gpus_per_worker: int | None) -> None:
    settings = Settings.read()
    settings.broker()
    if pool == "gpu":
        require("gpu", "The gpu pool")
    elif gpus_per_worker:
        raise InputError("--gpus-per-worker is for --pool gpu.")
    groups = gpu_groups(visible_gpus(), gpus_per_worker or 1) if pool == "gpu" else []
    if groups and concurrency:
        raise InputError("Each GPU gets one process. Choose them with CUDA_VISIBLE_DEVICES.")
    usual = {"cpu": settings.cores(), "gpu": len(groups) or 1, "audit": AUDITS_AT_ONCE}
    processes = concurrency or usual[pool]
    for name in _THREAD_LIMITS:  # Or each process would start a thread for every core.
        os.environ.setdefault(name, str(max(settings.cores() // processes, 1)))

    from assay_workers.execution.celery_app import GPU_GROUPS, app, require_broker
    from assay_workers.execution.upkeep import upkeep
    from assay_workers.fingerprint import SOURCE, versions

    require_broker()
    os.environ[GPU_GROUPS] = " ".join(",".join(gpu.id for gpu in group) for group in groups)
    host = socket.gethostname()
    worker = Worker(
        name=f"{pool}-{os.getpid()}@{host}",
        host=host,
        pool=pool,
        processes=processes,
        gpus=[gpu.name for group in groups for gpu in group],
        code=SOURCE,
        versions=versions(),
    )
    options = [f"--queues={pool}", f"--concurrency={processes}", f"--hostname={worker.name}"]
    with upkeep(worker):
        app.worker_main(["--quiet", "worker", *options, "--without-gossip", "--without-mingle"])


def gpu_groups(gpus: list[Gpu], size: int) -> list[list[Gpu]]:
    if len(gpus) % size:
        raise InputError(
            f"The {len(gpus)} visible GPUs do not make groups of {size}. "
            "Change --gpus-per-worker, or choose some with CUDA_VISIBLE_DEVICES."
        )
    return [gpus[first : first + size] for first in range(0, len(gpus), size)]


def require_live_worker(pool: Pool) -> None:
    """For a health check."""
    from assay_workers.execution.celery_app import require_broker, site

    require_broker()
    with site().ledger.transaction() as ledger:
        alive = {(worker.host, worker.pool) for worker in live_workers(ledger)}
    if (socket.gethostname(), pool) not in alive:
        raise ServiceError(f"No worker of the {pool} pool is alive on this host.")
