"""The one function that moves a run on. It believes only the ledger, so any call is harmless."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

from assay_shared.errors import describe
from assay_shared.ledger.ledger import LEASE, Transaction, storable
from assay_shared.ledger.tables import Run, Unit
from assay_shared.records import parse_record
from assay_shared.records.run import RunRecord, RunStatus, StageRecord
from assay_workers.execution.site import Site
from assay_workers.fingerprint import versions
from assay_workers.studies.known import study
from assay_workers.studies.study import History, Planned, Skipped, merge_identical

REPORT_STAGE = "report"

Send = Callable[[str, Sequence[Unit]], None]
"""Has a run's units executed, and `advance` called when they have been."""

_log = logging.getLogger(__name__)


def advance(site: Site, run_id: str, send: Send) -> None:
    """Send what is due, plan the next stage if this one has ended, and at last build the report."""
    with site.ledger.transaction() as ledger:
        run = ledger.run(run_id, lock=True)
        if run.status or _report_is_being_built(ledger, run):
            return
        due = ledger.take_due(run_id)
        while not (due or run.status or run.stage == REPORT_STAGE) and _end_stage(ledger, run):
            _start_next_stage(ledger, run)
            due = ledger.take_due(run_id)
    if due:
        send(run_id, due)
    elif run.stage == REPORT_STAGE and not run.status:
        _report(site, run)


def read_history(ledger: Transaction, run: Run) -> History:
    records = [parse_record(stored.body) for stored in ledger.records(run.id)]
    return History(run, records, ledger.units(run.id, "failed", "skipped"))


def _report_is_being_built(ledger: Transaction, run: Run) -> bool:
    """The report stage's start serves as a lease. Once that has ended, this caller takes it."""
    if run.stage != REPORT_STAGE or run.stage_started_at is None:
        return False
    if ledger.now < run.stage_started_at + LEASE:
        return True
    run.stage_started_at = ledger.now
    return False


def _end_stage(ledger: Transaction, run: Run) -> bool:
    """Record the current stage's end, if it has come."""
    counts = ledger.count_units(run.id, run.stage)
    if counts["pending"] or counts["running"]:
        return False
    if run.stage and run.stage_started_at and counts:
        seconds = (ledger.now - run.stage_started_at).total_seconds()
        ended = {state: counts[state] for state in ("done", "failed", "skipped")}
        ledger.write(run.id, [StageRecord(stage=run.stage, seconds=seconds, **ended)])
    return True


def _start_next_stage(ledger: Transaction, run: Run) -> None:
    stages = study(run.study).stages
    order = [*stages, REPORT_STAGE]
    stage = order[order.index(run.stage) + 1] if run.stage else order[0]
    run.stage, run.stage_started_at = stage, ledger.now
    if stage == REPORT_STAGE:
        return
    history = read_history(ledger, run)
    try:
        planned = study(run.study).pack(history, merge_identical(stages[stage](history)))
    except Exception as error:
        _log.exception("Run %s could not be planned.", run.id)
        _end_run(ledger, run, "failed", f"Planning the stage {stage} failed: {describe(error)}")
        return
    ledger.add(_as_unit(run, stage, place, one) for place, one in enumerate(planned))


def _as_unit(run: Run, stage: str, place: int, planned: Planned) -> Unit:
    name, work = planned
    unit = partial(
        Unit, id=f"{run.id}/{stage}/{place:06}", run_id=run.id, stage=stage, name=storable(name)
    )
    if isinstance(work, Skipped):
        return unit(kind="", pool="cpu", inputs={}, state="skipped", error=storable(work.reason))
    inputs = work.model_dump(mode="json")
    return unit(kind=type(work).__name__, pool=work.pool(), inputs=inputs, state="pending")


def _report(site: Site, run: Run) -> None:
    """Built outside any lock. If two callers race, they build the same files and one is kept."""
    with site.ledger.transaction() as ledger:
        history = read_history(ledger, run)
    failure = None
    try:
        status, files = study(run.study).report(history, site.store)
        names = {
            name: site.store.put(content, name.rpartition(".")[2])
            for name, content in files.items()
        }
    except Exception as error:
        _log.exception("The report of run %s could not be built.", run.id)
        status, names, failure = "failed", {}, f"Building the report failed: {describe(error)}"
    with site.ledger.transaction() as ledger:
        run = ledger.run(run.id, lock=True)
        if not run.status:
            run.report = names
            _end_run(ledger, run, status, failure)


def _end_run(ledger: Transaction, run: Run, status: RunStatus, failure: str | None) -> None:
    run.status, run.error = status, failure and storable(failure)
    seconds = (ledger.now - run.created_at).total_seconds()
    record = RunRecord(suite=run.suite, status=status, seconds=seconds, versions=versions())
    ledger.write(run.id, [record])
