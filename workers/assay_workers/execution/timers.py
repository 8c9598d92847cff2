"""Doing something again: regularly, or until the ledger is back."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from assay_shared.errors import ServiceError
from assay_shared.ledger.ledger import Ledger, Transaction

BEATS_PER_LEASE = 6

_LONGEST_PAUSE_SECONDS = 2


_log = logging.getLogger(__name__)


@contextmanager
def repeating(action: Callable[[], object], ledger: Ledger) -> Iterator[None]:
    """Several times in a lease, on a thread that outlasts any error."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(ledger.lease_seconds / BEATS_PER_LEASE):
            try:
                action()
            except Exception as error:
                _log.warning("%s", error, exc_info=not isinstance(error, ServiceError))

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def pause_after(start: float, at_least: float) -> float:
    """How long to wait between looks at a run, so that looking takes a small part of the time."""
    return max(min(20 * (time.monotonic() - start), _LONGEST_PAUSE_SECONDS), at_least)


def patiently[Result](action: Callable[[Transaction], Result], ledger: Ledger) -> Result:
    """In one transaction, tried for a lease's time: a restart of Postgres should cost nothing."""
    give_up_at = time.monotonic() + ledger.lease_seconds
    while True:
        try:
            with ledger.transaction() as transaction:
                return action(transaction)
        except ServiceError:
            if time.monotonic() > give_up_at:
                raise
            time.sleep(ledger.lease_seconds / 60)
