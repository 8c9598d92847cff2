"""What a worker does beside its units, so that runs need nobody to watch over them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from celery import signals
from celery.exceptions import WorkerLostError
from celery.worker.control import inspect_command

from assay_shared.errors import ServiceError
from assay_shared.ledger import leases, presence, runs
from assay_shared.ledger.tables import Worker
from assay_workers.execution.advance import advance
from assay_workers.execution.celery_app import queue_lengths, send, site, unit_task
from assay_workers.execution.timers import BEATS_PER_LEASE, repeating
from assay_workers.fingerprint import SOURCE

_log = logging.getLogger(__name__)


@contextmanager
def upkeep(worker: Worker) -> Iterator[None]:
    """In the worker's main process, which no unit keeps busy."""
    ledger, announce = site().ledger, partial(_announce, worker)
    look = partial(_look_at_store, worker)
    signals.task_failure.connect(_on_failure)
    announce()
    try:
        with repeating(announce, ledger), repeating(reconcile, ledger), repeating(look, ledger):
            yield
    finally:
        with suppress(ServiceError), ledger.transaction() as transaction:
            presence.leave(transaction, worker)


def reconcile() -> None:
    """Make up for lost workers, messages and chords."""
    with site().ledger.transaction() as ledger:
        # Under a beat, so that a lone worker takes its turn at every one.
        run_ids = runs.take_unreconciled(ledger, SOURCE, ledger.lease / (BEATS_PER_LEASE + 1))
    for run_id in run_ids:
        try:
            empty = [pool for pool, length in queue_lengths().items() if not length]
            with site().ledger.transaction() as ledger:
                leases.unsend_lost(ledger, run_id, empty)
            advance(site(), run_id, send)
        except Exception as error:  # The other runs are still to have their turn.
            unforeseen = not isinstance(error, ServiceError)
            _log.warning("%s", error, exc_info=unforeseen, extra={"run_id": run_id})


@inspect_command()  # type: ignore[untyped-decorator]
def can_read(_: object, artifact: str) -> bool:
    """By which `assay doctor` knows that this worker shares its broker and its store."""
    with suppress(ServiceError):
        return bool(site().store.get(artifact))
    return False


def _announce(worker: Worker) -> None:
    with site().ledger.transaction() as ledger:
        presence.announce(ledger, worker)


def _look_at_store(worker: Worker) -> None:
    """On a thread of its own, since a store that is down takes long to say so."""
    with site().ledger.transaction() as ledger:
        run_ids = ledger.execute(runs.ON_FLEET).scalars().all()
    worker.blind_to = [run_id for run_id in run_ids if not site().sees(run_id)]


def _on_failure(
    sender: object, task_id: str, exception: Exception, args: list[str], **_: object
) -> None:
    if sender == unit_task and isinstance(exception, WorkerLostError):
        with suppress(ServiceError), site().ledger.transaction() as ledger:
            leases.expire(ledger, args[0], task_id)
