"""From one stage of a run to the next."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import insert

from assay_shared.errors import describe
from assay_shared.hashing import digest
from assay_shared.ledger.ledger import Row, Transaction, storable
from assay_shared.ledger.tables import REPORT_STAGE, Run, Unit
from assay_shared.records.run import StageRecord
from assay_workers.execution.reporting import add_report_unit, end_run, read_history
from assay_workers.execution.site import Site
from assay_workers.studies.study import Planned, Skipped, merge_identical, study

_log = logging.getLogger(__name__)


def next_stage(run: Run) -> str:
    order = [None, *study(run.study).stages, REPORT_STAGE, ""]
    return str(order[order.index(run.stage) + 1])


def start_next_stage(site: Site, run: Run) -> None:
    """Planning can be slow, so it holds no lock. Of two callers that race, the first counts."""
    stage, failure = next_stage(run), None
    units: list[Row] = []
    if stage != REPORT_STAGE:
        with site.ledger.transaction() as ledger:
            earlier = ledger.units(run.id, stage=stage)
        history = replace(read_history(site, run.id), earlier=earlier)
        try:
            unserved = _unserved(study(run.study).plan(stage, history), earlier)
            planned = study(run.study).pack(history, merge_identical(unserved))
            first = int(earlier[-1].id.rpartition("/")[2]) + 1 if earlier else 0
            units = [_as_unit(run, stage, *one) for one in enumerate(planned, first)]
        except Exception as error:
            _log.exception("A stage could not be planned.", extra={"run_id": run.id})
            failure = f"Planning the stage {stage} failed: {describe(error)}"
    with site.ledger.transaction() as ledger:
        current = ledger.run(run.id, lock=True)
        if current.status or current.stage_started_at != run.stage_started_at:
            return
        _record_stage(ledger, current)
        current.stage, current.stage_started_at = stage, ledger.now
        if failure:
            end_run(ledger, current, "failed", failure)
        elif stage == REPORT_STAGE:
            add_report_unit(ledger, current)
        elif units:
            halted = {"state": "skipped", "error": current.halt} if current.halt else {}
            ledger.execute(insert(Unit), [{**unit, **halted} for unit in units])


def _unserved(planned: Iterable[Planned], earlier: Sequence[Unit]) -> Iterable[Planned]:
    """A run that is resumed plans each stage again, and adds only what it does not have."""
    if not earlier:
        return planned
    served = {digest(one) for unit in earlier for one in unit.inputs.get("serves", ())}
    return (
        one
        for one in planned
        if isinstance(one.work, Skipped)
        or served.isdisjoint(map(digest, one.work.model_dump(mode="json")["serves"]))
    )


def _as_unit(run: Run, stage: str, place: int, planned: Planned) -> Row:
    name, work = planned
    unit = {"id": f"{run.id}/{stage}/{place:06}", "run_id": run.id, "stage": stage}
    unit |= {"name": storable(name)}
    if isinstance(work, Skipped):
        nothing = {"kind": "", "pool": "cpu", "inputs": {}}
        why = storable(f"It needs: {work.needs}.")
        return {**unit, **nothing, "state": "skipped", "error": why}
    job = {"kind": type(work).__name__, "pool": work.pool(), "inputs": work.model_dump(mode="json")}
    return {**unit, **job, "state": "pending", "error": None}


def _record_stage(ledger: Transaction, run: Run) -> None:
    """One record for each stage that had units, however often the run passed through it."""
    census = ledger.census(run.id)
    if not (run.stage and run.stage_started_at and census.of(stage=run.stage)):
        return
    seconds = (ledger.now - run.stage_started_at).total_seconds()
    for stored in ledger.records(run.id, "stage"):
        if stored.body["stage"] == run.stage:
            seconds += stored.body["seconds"]
            ledger.session.delete(stored)
    record = StageRecord(
        stage=run.stage,
        done=census.of("done", stage=run.stage),
        failed=census.of("failed", stage=run.stage),
        skipped=census.of("skipped", stage=run.stage),
        seconds=seconds,
    )
    ledger.write(run.id, [record])
