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

from assay_shared.errors import ServiceError
from assay_shared.ledger.tables import Unit
from assay_shared.settings import Settings
from assay_workers.execution.advance import advance
from assay_workers.execution.run_unit import run_unit
from assay_workers.execution.site import Site

_TICK_SECONDS = 0.05
_NUDGE_SECONDS = 10
_REDIS_TIMEOUT_SECONDS = 10
_WEEK_SECONDS = 7 * 24 * 3600

app = Celery("assay")


def _configuration() -> dict[str, object]:
    broker = Settings.read().broker()
    timeouts = {
        "socket_timeout": _REDIS_TIMEOUT_SECONDS,
        "socket_connect_timeout": _REDIS_TIMEOUT_SECONDS,
    }
    return {
        "broker_url": broker,
        "broker_transport_options": timeouts,
        "result_backend": broker,
        "result_expires": _WEEK_SECONDS,
        "result_backend_transport_options": {"retry_policy": {"max_retries": 3}},
        **{f"redis_{name}": seconds for name, seconds in timeouts.items()},
        "task_default_queue": "cpu",
        "task_send_sent_event": True,
        "worker_send_task_events": True,
        "worker_prefetch_multiplier": 1,
        "worker_pool_start_method": "spawn",  # A fork hangs once a library has started threads.
        "worker_proc_alive_timeout": 60,  # A spawned child imports everything again.
    }


app.add_defaults(_configuration)


@cache
def _site() -> Site:
    return Site.open(Settings.read())


@app.task(name="assay.unit")
def unit_task(unit_id: str) -> None:
    run_unit(_site(), unit_id)


@app.task(name="assay.advance", ignore_result=True)
def advance_task(run_id: str) -> None:
    advance(_site(), run_id, send)


def send(run_id: str, units: Sequence[Unit]) -> None:
    header = [unit_task.si(unit.id).set(queue=unit.pool, shadow=unit.name) for unit in units]
    chord(header)(advance_task.si(run_id))


def require_broker() -> None:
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
