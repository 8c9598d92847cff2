"""The one function that moves a run on. It believes only the ledger, so any call is harmless."""

from collections.abc import Callable, Sequence

from assay_shared.ledger import runs
from assay_shared.ledger.leases import Message, take_due
from assay_shared.ledger.ledger import Census, Transaction
from assay_shared.ledger.tables import REPORT_STAGE, UNFINISHED, Run
from assay_shared.results import FAILED_FAST
from assay_shared.suite import Policy
from assay_workers.execution.reporting import add_report_unit, end_run
from assay_workers.execution.run_unit import Slot, run_unit
from assay_workers.execution.site import Site
from assay_workers.execution.staging import next_stage, start_next_stage
from assay_workers.fingerprint import SOURCE

Send = Callable[[str, Sequence[Message]], None]
"""Has a run's units executed, and `advance` called when they have been."""


def advance(site: Site, run_id: str, send: Send, slot: Slot | None = None) -> None:
    """Send what is due, and start each next stage whose turn has come.

    The last is the report. A caller that brings a slot builds it there, instead of sending it.
    """
    while True:
        with site.ledger.transaction() as ledger:
            run = ledger.run(run_id, lock=True)
            if run.status or run.code != SOURCE:
                return
            due, stage_is_over = _review(ledger, run)
        if slot and [message.stage for message in due] == [REPORT_STAGE]:
            run_unit(site, due[0].unit_id, slot)
        elif due:
            send(run_id, due)
        if not stage_is_over:
            return
        start_next_stage(site, run)


def _review(ledger: Transaction, run: Run) -> tuple[list[Message], bool]:
    """The units to send, and whether the next stage is to be started."""
    due, census = take_due(ledger, run), ledger.census(run.id)
    failed = census.of("failed") - census.of("failed", stage=REPORT_STAGE)
    if failed and Policy.model_validate(run.policy).fail_fast and not run.halt:
        runs.halt(ledger, run, FAILED_FAST)
        due, census = [one for one in due if one.stage == REPORT_STAGE], ledger.census(run.id)
    if run.stage is None:
        return due, True
    if any(census.of(*UNFINISHED, stage=stage) for stage in (run.stage, REPORT_STAGE)):
        if _verdicts_can_go_ahead(run, census):
            add_report_unit(ledger, run)
            due += take_due(ledger, run)
        return due, False
    if run.stage == REPORT_STAGE:  # Or its unit would have ended the run.
        error = ledger.units(run.id, stage=REPORT_STAGE)[-1].error
        end_run(ledger, run, "failed", f"Building the report failed: {error}")
    return due, not run.status


def _verdicts_can_go_ahead(run: Run, census: Census) -> bool:
    """A provider may take a day over a batch."""
    only_audits_left = census.of(*UNFINISHED) == census.of(*UNFINISHED, pool="audit")
    tried = run.report or census.of("failed", stage=REPORT_STAGE)
    waiting = only_audits_left and census.of("waiting") and not tried
    return bool(waiting) and next_stage(run) == REPORT_STAGE
