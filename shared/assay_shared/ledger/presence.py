"""Which workers are alive. Each says so several times in a lease."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import delete
from sqlmodel import col, select

from assay_shared.ledger.ledger import Transaction
from assay_shared.ledger.tables import Worker

_FORGOTTEN_AFTER = timedelta(days=1)


def announce(ledger: Transaction, worker: Worker) -> None:
    ledger.session.merge(worker).seen_at = ledger.now


def leave(ledger: Transaction, worker: Worker) -> None:
    """Also clears away the workers that were killed before they could."""
    long_gone = col(Worker.seen_at) < ledger.now - _FORGOTTEN_AFTER
    ledger.execute(delete(Worker).where((col(Worker.name) == worker.name) | long_gone))


def live_workers(ledger: Transaction) -> Sequence[Worker]:
    seen = select(Worker).where(col(Worker.seen_at) > ledger.now - ledger.lease)
    return ledger.session.exec(seen.order_by(Worker.pool, Worker.name)).all()
