"""The one function that runs a unit, on a local thread or in a Celery worker."""

import logging
import os
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from assay_shared.errors import AssayError, InputError, ServiceError, describe
from assay_shared.ledger.ledger import LEASE, Ledger
from assay_shared.ledger.tables import Unit
from assay_shared.records import Record
from assay_shared.suite import Policy
from assay_workers.context import Context
from assay_workers.execution.isolation import run_isolated
from assay_workers.execution.site import Site
from assay_workers.fingerprint import SOURCE
from assay_workers.studies.known import study

NO_IMPORT_PATHS = (
    "A fleet runs only installed plug-ins, not import paths. Give the function an entry point and "
    "install it on every worker, or unset ASSAY_BROKER_URL to run here."
)
_OTHER_CODE = (
    "The worker runs other code than the coordinator. Install the same Assay, and restart it."
)

_log = logging.getLogger(__name__)


def run_unit(site: Site, unit_id: str) -> None:
    """Claim, compute, commit. A second delivery finds nothing to claim, and does nothing."""
    with site.ledger.transaction() as ledger:
        unit = ledger.claim(unit_id, worker=f"{socket.gethostname()}:{os.getpid()}")
        if unit is None:
            return
        if ledger.code(unit.run_id) != SOURCE:
            ledger.end(unit, error=_OTHER_CODE)
            return
    records: Sequence[Record] = ()
    failure = None
    try:
        with _heartbeat(site.ledger, unit):
            records = _compute(site, unit)
    except Exception as error:
        failure = describe(error)
        if not isinstance(error, AssayError):
            _log.exception("Unit %s met an error that Assay did not foresee.", unit.id)
    with site.ledger.transaction() as ledger:
        ledger.end(unit, records, failure)


def _compute(site: Site, unit: Unit) -> Sequence[Record]:
    with site.ledger.transaction() as ledger:
        name = ledger.run(unit.run_id).study
    work = study(name).work_of(unit)
    origins = work.origins()
    if site.is_fleet and "import_path" in origins:
        raise InputError(NO_IMPORT_PATHS)
    context = Context(site.store, site.ledger, unit, Policy())
    return run_isolated(work, context) if origins - {"built_in"} else work.run(context)


@contextmanager
def _heartbeat(ledger: Ledger, unit: Unit) -> Iterator[None]:
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(LEASE.total_seconds() / 4):
            with suppress(ServiceError), ledger.transaction() as transaction:
                transaction.renew(unit)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
