"""The one function that runs a unit, on a local thread or in a Celery worker."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from assay_shared.errors import AssayError, InputError
from assay_shared.ledger import leases
from assay_shared.ledger.leases import Ending
from assay_shared.ledger.ledger import Terms, Transaction
from assay_shared.ledger.tables import REPORT_STAGE, AttemptOutcome, Unit
from assay_shared.records.run import RunStatus
from assay_shared.suite import Policy
from assay_workers.context import CPU, Context
from assay_workers.execution.endings import ending_for, ids
from assay_workers.execution.isolation import run_isolated
from assay_workers.execution.reporting import end_run, store_report
from assay_workers.execution.site import Site
from assay_workers.execution.timers import patiently, repeating
from assay_workers.fingerprint import SOURCE
from assay_workers.studies.study import study

NO_IMPORT_PATHS = (
    "A fleet runs only installed plug-ins, not import paths. Give the function an entry point and "
    "install it on every worker, or unset ASSAY_BROKER_URL to run here."
)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Slot:
    """A thread or a process that runs one unit at a time."""

    name: str
    devices: tuple[str, ...] = CPU
    free: Callable[[], object] = lambda: None
    """The last resort against work that goes on although it was abandoned."""
    task: str | None = None
    """Celery's id for the message that it has in hand."""

    @classmethod
    def local(cls, name: str, devices: tuple[str, ...] = CPU) -> Slot:
        return cls(f"{socket.gethostname()}:{os.getpid()}/{name}", devices)


class RefusedError(AssayError):
    """The unit is left for another worker."""

    def __init__(self, why: str, unit: Unit, code: str) -> None:
        super().__init__(f"Refused a unit, since this worker {why}.")
        self.unit, self.code = unit, code


def run_unit(
    site: Site, unit_id: str, slot: Slot, abandoned: threading.Event | None = None
) -> AttemptOutcome | None:
    """Claim, compute, commit. None if there was nothing to claim, or the lease was lost."""
    sees_store = not site.is_fleet or site.sees(unit_id.partition("/")[0])
    claimed = patiently(partial(_claim, unit_id, slot, sees_store), site.ledger)
    if claimed is None:
        return None
    unit, terms = claimed
    policy, start = Policy.model_validate(terms.policy), time.perf_counter()
    abandoned = abandoned or threading.Event()
    context = Context(site.store, site.ledger, unit, policy, slot.devices, abandoned)
    _log.info("Started %s.", unit.name, extra=ids(unit))
    ending, report = Ending("done"), None
    with repeating(partial(_heartbeat, context, slot), site.ledger):
        try:
            if unit.stage == REPORT_STAGE:
                report = store_report(site, unit.run_id)
            else:
                ending = _compute(site, terms, context)
        except Exception as error:
            ending = ending_for(error, unit)
    commit = partial(_commit, unit, ending, report)
    outcome = ending.outcome if not abandoned.is_set() and patiently(commit, site.ledger) else None
    facts = {"outcome": outcome or "abandoned", "seconds": round(time.perf_counter() - start, 3)}
    _log.info("Ended %s.", unit.name, extra=ids(unit) | facts)
    return outcome


def _claim(
    unit_id: str, slot: Slot, sees_store: bool, ledger: Transaction
) -> tuple[Unit, Terms] | None:
    """A refusal rolls the claim back."""
    unit = leases.claim(ledger, unit_id, slot.name, slot.task)
    if unit is None:
        return None
    terms = ledger.terms(unit.run_id)
    if terms.code != SOURCE:
        raise RefusedError("is on other code than its run", unit, terms.code)
    if not sees_store:
        raise RefusedError("cannot see its run's store (ASSAY_ARTIFACTS_URL)", unit, terms.code)
    return unit, terms


def _heartbeat(context: Context, slot: Slot) -> None:
    if context.abandoned.is_set():
        slot.free()
        return
    with context.ledger.transaction() as ledger:
        if not leases.renew(ledger, context.unit):
            context.abandoned.set()


def _compute(site: Site, terms: Terms, context: Context) -> Ending:
    work = study(terms.study).work_of(context.unit)
    origins = work.origins()
    if site.is_fleet and "import_path" in origins:
        raise InputError(NO_IMPORT_PATHS)
    if origins - {"built_in"} or context.policy.time_limit_seconds:
        return run_isolated(work, context)
    return Ending("done", records=work.run(context))


def _commit(
    unit: Unit, ending: Ending, report: tuple[RunStatus, dict[str, str]] | None, ledger: Transaction
) -> bool:
    if report is None:
        return leases.end(ledger, unit, ending)
    run = ledger.run(unit.run_id, lock=True)  # Before the unit, as `advance` does.
    if held := leases.end(ledger, unit, ending):
        status, run.report = report
        if run.stage == REPORT_STAGE:  # Or it is an early one, with audits still to come.
            end_run(ledger, run, status)
    return held
