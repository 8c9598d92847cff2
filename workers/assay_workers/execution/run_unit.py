"""The one function that runs a unit, on a local thread or in a Celery worker."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from assay_shared.errors import AssayError, InputError
from assay_shared.ledger import leases
from assay_shared.ledger.leases import Ending
from assay_shared.ledger.ledger import Terms, Transaction
from assay_shared.ledger.tables import REPORT_STAGE, Unit, UnitState
from assay_shared.records.run import RunStatus
from assay_shared.suite import Policy
from assay_workers.context import CPU, Context
from assay_workers.execution.endings import ending_for, ids
from assay_workers.execution.isolation import run_isolated
from assay_workers.execution.reporting import end_run, store_report
from assay_workers.execution.site import Site
from assay_workers.execution.timers import patiently, repeating
from assay_workers.fingerprint import SOURCE
from assay_workers.studies.known import study

NO_IMPORT_PATHS = (
    "A fleet runs only installed plug-ins, not import paths. Give the function an entry point and "
    "install it on every worker, or unset ASSAY_BROKER_URL to run here."
)

Commit = Callable[[Transaction], UnitState | None]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Slot:
    """A thread or a process that runs one unit at a time."""

    name: str
    devices: tuple[str, ...] = CPU
    free: Callable[[], object] = lambda: None
    """The last resort against work that goes on although it was abandoned."""


class OtherCodeError(AssayError):
    """The unit is left for a worker on the run's code."""

    def __init__(self, unit: Unit, code: str) -> None:
        super().__init__("Refused a unit, because this worker is on other code than its run.")
        self.unit, self.code = unit, code


def run_unit(
    site: Site, unit_id: str, slot: Slot, abandoned: threading.Event | None = None
) -> UnitState | None:
    """Claim, compute, commit. A second delivery finds nothing to claim, and returns None."""
    claimed = patiently(partial(_claim, unit_id, slot), site.ledger)
    if claimed is None:
        return None
    unit, terms = claimed
    policy, start = Policy.model_validate(terms.policy), time.perf_counter()
    abandoned = abandoned or threading.Event()
    context = Context(site.store, site.ledger, unit, policy, slot.devices, abandoned)
    _log.info("Started %s.", unit.name, extra=ids(unit))
    with repeating(partial(_heartbeat, context, slot), site.ledger):
        try:
            commit = _compute(site, terms, context)
        except Exception as error:
            commit = partial(leases.end, unit=unit, ending=ending_for(error, unit))
    state = None if abandoned.is_set() else patiently(commit, site.ledger)
    facts = {"state": state or "abandoned", "seconds": round(time.perf_counter() - start, 3)}
    _log.info("Ended %s.", unit.name, extra=ids(unit) | facts)
    return state


def _claim(unit_id: str, slot: Slot, ledger: Transaction) -> tuple[Unit, Terms] | None:
    unit = leases.claim(ledger, unit_id, slot.name)
    if unit is None:
        return None
    terms = ledger.terms(unit.run_id)
    if terms.code != SOURCE:
        raise OtherCodeError(unit, terms.code)  # Which rolls the claim back.
    return unit, terms


def _heartbeat(context: Context, slot: Slot) -> None:
    if context.abandoned.is_set():
        slot.free()
        return
    with context.ledger.transaction() as ledger:
        if not leases.renew(ledger, context.unit):
            context.abandoned.set()


def _compute(site: Site, terms: Terms, context: Context) -> Commit:
    unit = context.unit
    if unit.stage == REPORT_STAGE:
        return partial(_publish, unit, *store_report(site, unit.run_id))
    work = study(terms.study).work_of(unit)
    origins = work.origins()
    if site.is_fleet and "import_path" in origins:
        raise InputError(NO_IMPORT_PATHS)
    if origins - {"built_in"} or context.policy.time_limit_seconds:
        ending = run_isolated(work, context)
    else:
        ending = Ending("done", records=work.run(context))
    return partial(leases.end, unit=unit, ending=ending)


def _publish(
    unit: Unit, status: RunStatus, files: dict[str, str], ledger: Transaction
) -> UnitState | None:
    run = ledger.run(unit.run_id, lock=True)
    if state := leases.end(ledger, unit, Ending("done")):
        run.report = files
        if run.stage == REPORT_STAGE:  # Or it is an early one, with audits still to come.
            end_run(ledger, run, status)
    return state
