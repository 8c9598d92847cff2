"""Running on a fleet: each stage is one flat chord, whose callback is `advance`.

Celery only delivers. The ledger decides what has been done, so a message may come twice or never.
"""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import get_args

from billiard.process import current_process
from celery import Celery, Task, chord, signals
from kombu.exceptions import OperationalError
from redis import RedisError

from assay_shared.errors import InputError, ServiceError
from assay_shared.ledger.leases import Message
from assay_shared.ledger.presence import live_workers
from assay_shared.ledger.tables import Pool
from assay_shared.settings import Settings
from assay_workers.context import CPU
from assay_workers.execution.advance import advance
from assay_workers.execution.endings import ids
from assay_workers.execution.health import Health
from assay_workers.execution.logs import log_as_json
from assay_workers.execution.run_unit import RefusedError, Slot, run_unit
from assay_workers.execution.site import Site

GPU_GROUPS = "_ASSAY_GPU_GROUPS"
"""A worker leaves in this variable the CUDA_VISIBLE_DEVICES of each of its processes."""

_REFUSAL_SECONDS = 0.2
_REDIS_TIMEOUT_SECONDS = 10

_BROKER = Settings.read().broker()
_BACKEND = f"assay_workers.execution.result_backend:Unwatched+{_BROKER}"

app = Celery("assay")
# Messages are JSON and acknowledged early, as by default: leases, not Redis, recover lost work.
app.conf.update(
    broker_url=_BROKER,
    broker_transport_options={
        "ack_emulation": False,
        "socket_timeout": _REDIS_TIMEOUT_SECONDS,
        "socket_connect_timeout": _REDIS_TIMEOUT_SECONDS,
    },
    result_backend=_BACKEND,
    redis_socket_timeout=_REDIS_TIMEOUT_SECONDS,
    redis_socket_connect_timeout=_REDIS_TIMEOUT_SECONDS,
    broker_connection_max_retries=None,
    task_default_queue="cpu",
    worker_send_task_events=True,
    worker_prefetch_multiplier=1,
    worker_disable_prefetch=True,  # Or a busy worker would hold a unit that a free one could take.
    worker_pool_start_method="spawn",  # A fork hangs once a library has started threads.
    worker_proc_alive_timeout=60,  # A spawned child imports everything again.
    worker_lost_wait=1,
    worker_cancel_long_running_tasks_on_connection_loss=False,
)
signals.setup_logging.connect(log_as_json)

_log = logging.getLogger(__name__)
_health = Health()


@cache
def site() -> Site:
    return Site.open(Settings.read())


@app.task(name="assay.unit", bind=True, max_retries=None)  # type: ignore[untyped-decorator]
def unit_task(task: Task, unit_id: str) -> str | None:
    slot = replace(_slot(task.request.hostname), task=task.request.id)
    try:
        outcome = run_unit(site(), unit_id, slot)
    except RefusedError as refusal:
        _log.warning("%s", refusal, extra=ids(refusal.unit))
        if _another_can_take(refusal):
            time.sleep(_REFUSAL_SECONDS)
            raise task.retry(countdown=0) from None
    except ServiceError as error:
        _log.warning("%s", error, extra={"unit_id": unit_id})
    else:
        _health.note(outcome, slot, site().ledger.lease_seconds)
        return outcome
    return None


@app.task(name="assay.advance", bind=True, ignore_result=True)  # type: ignore[untyped-decorator]
def advance_task(task: Task, run_id: str) -> None:
    with suppress(RefusedError):  # Of the report, which the timer then sends to the others.
        advance(site(), run_id, send, _slot(task.request.hostname))


def send(run_id: str, messages: Sequence[Message]) -> None:
    header = [unit_task.si(one.unit_id).set(queue=one.pool, shadow=one.name) for one in messages]
    with _as_service_error():
        chord(header)(advance_task.si(run_id).set(shadow=f"advance {run_id}"))


def queue_lengths() -> dict[Pool, int]:
    with _as_service_error():
        return {pool: app.backend.client.llen(pool) for pool in get_args(Pool)}


def broker_info() -> dict[str, object]:
    with _as_service_error():
        return dict(app.backend.client.info())


def require_broker() -> None:
    if (app.conf.broker_url, app.conf.result_backend) != (_BROKER, _BACKEND):
        raise InputError(
            "Unset CELERY_BROKER_URL and CELERY_RESULT_BACKEND: they override Assay's."
        )
    with _as_service_error(), app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=1, interval_start=0)


@cache
def _slot(worker: str) -> Slot:
    """Celery gives a process that replaces a dead one its index, and so its GPUs."""
    index, devices = current_process().index, CPU
    if groups := os.environ.get(GPU_GROUPS):
        os.environ["CUDA_VISIBLE_DEVICES"] = own = groups.split()[index]
        devices = tuple(f"cuda:{number}" for number, _ in enumerate(own.split(",")))
    return Slot(f"{worker}/{index}", devices, free=lambda: os._exit(1))


def _another_can_take(refusal: RefusedError) -> bool:
    with site().ledger.transaction() as ledger:
        workers = [one for one in live_workers(ledger) if one.pool == refusal.unit.pool]
    return any(one.can_take(refusal.unit.run_id, refusal.code) for one in workers)


@contextmanager
def _as_service_error() -> Iterator[None]:
    try:
        yield
    except (OperationalError, RedisError) as error:
        raise ServiceError(f"Cannot reach Redis at ASSAY_BROKER_URL: {error}") from None
