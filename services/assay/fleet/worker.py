"""Starting a Celery worker for one pool."""

import os

from assay_shared.ledger.tables import Pool
from assay_shared.settings import Settings

_THREAD_LIMITS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS")


def run_worker(pool: Pool, concurrency: int | None) -> None:
    settings = Settings.read()
    settings.broker()
    cores = settings.cores()
    concurrency = concurrency or (1 if pool == "gpu" else cores)
    for name in _THREAD_LIMITS:  # Or each process would start a thread for every core.
        os.environ.setdefault(name, str(max(cores // concurrency, 1)))

    from assay_workers.execution.celery_app import app, require_broker
    from assay_workers.execution.site import Site

    Site.open(settings).ledger.close()  # A wrong setting should stop the worker, not its units.
    require_broker()
    app.worker_main(
        [
            "worker",
            f"--queues={pool}",
            f"--concurrency={concurrency}",
            f"--hostname={pool}-{os.getpid()}@%h",
            "--loglevel=INFO",
            "--without-gossip",
            "--without-mingle",
        ]
    )
