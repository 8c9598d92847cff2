"""Running on a fleet: each stage is one flat chord, whose callback is `advance`.

Celery only delivers. The ledger decides what has been done, so a message may come twice or never.
"""

import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import cache

from celery import Celery, chord
from kombu.exceptions import OperationalError
from redis import RedisError

from assay_shared.errors import InputError, ServiceError
from assay_shared.ledger.tables import Unit
from assay_shared.settings import Settings
from assay_workers.execution.advance import advance
from assay_workers.execution.run_unit import run_unit
from assay_workers.execution.site import Site

_TICK_SECONDS = 0.05
_NUDGE_SECONDS = 10
_REDIS_TIMEOUT_SECONDS = 10
_WEEK_SECONDS = 7 * 24 * 3600

_BROKER = Settings.read().broker()

app = Celery("assay")
# Messages are JSON and acknowledged early, as by default: leases, not Redis, recover lost work.
app.conf.update(
    broker_url=_BROKER,
    broker_transport_options={
        "socket_timeout": _REDIS_TIMEOUT_SECONDS,
        "socket_connect_timeout": _REDIS_TIMEOUT_SECONDS,
    },
    result_backend=_BROKER,
    result_expires=_WEEK_SECONDS,  # A chord hangs if its first results expire before its last.
    redis_socket_timeout=_REDIS_TIMEOUT_SECONDS,
    redis_socket_connect_timeout=_REDIS_TIMEOUT_SECONDS,
    task_default_queue="cpu",
    worker_send_task_events=True,
    worker_prefetch_multiplier=1,
    worker_pool_start_method="spawn",  # A fork hangs once a library has started threads.
    worker_proc_alive_timeout=60,  # A spawned child imports everything again.
)


@cache
def _site() -> Site:
    return Site.open(Settings.read())


@app.task(name="assay.unit")  # type: ignore[untyped-decorator]
def unit_task(unit_id: str) -> None:
    run_unit(_site(), unit_id)


@app.task(name="assay.advance", ignore_result=True)  # type: ignore[untyped-decorator]
def advance_task(run_id: str) -> None:
    advance(_site(), run_id, send)


def send(run_id: str, units: Sequence[Unit]) -> None:
    header = [unit_task.si(unit.id).set(queue=unit.pool, shadow=unit.name) for unit in units]
    chord(header)(advance_task.si(run_id))


def require_broker() -> None:
    if {app.conf.broker_url, app.conf.result_backend} != {_BROKER}:
        raise InputError(
            "Unset CELERY_BROKER_URL and CELERY_RESULT_BACKEND: they override Assay's."
        )
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=1, interval_start=0)
    except (OperationalError, RedisError) as error:
        raise ServiceError(f"Cannot reach Redis at ASSAY_BROKER_URL: {error}") from None


def drive(run_id: str) -> Generator[None, None, None]:
    """Start a run. While this is iterated, also ask now and then whether anything was lost."""
    while True:
        with suppress(OperationalError, RedisError):
            advance_task.delay(run_id)
        for _ in range(round(_NUDGE_SECONDS / _TICK_SECONDS)):
            yield
            time.sleep(_TICK_SECONDS)
