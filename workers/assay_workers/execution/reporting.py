"""A run's report. Building it is a unit, so it has a lease and is tried again like any other."""

from sqlmodel import col, select

from assay_shared.ledger.ledger import Transaction, storable
from assay_shared.ledger.scores import index_run
from assay_shared.ledger.tables import REPORT_STAGE, UNFINISHED, Run, StoredRecord, Unit
from assay_shared.records import parse_record
from assay_shared.records.run import RunRecord, RunStatus
from assay_workers.execution.site import Site
from assay_workers.fingerprint import versions
from assay_workers.studies.study import History, study


def add_report_unit(ledger: Transaction, run: Run) -> None:
    place = ledger.census(run.id).of(stage=REPORT_STAGE)
    unit = Unit(
        id=f"{run.id}/{REPORT_STAGE}/{place:06}",
        run_id=run.id,
        stage=REPORT_STAGE,
        name=f"report {run.suite}",
        kind="Report",
        pool="cpu",
        inputs={},
        state="pending",
    )
    ledger.add([unit])


def read_history(site: Site, run_id: str) -> History:
    with site.ledger.transaction() as ledger:
        run = ledger.run(run_id, plan=True)
        # Units first: one that ends meanwhile is then not missing from both.
        undone = ledger.units(run_id, "failed", "skipped", *UNFINISHED)
        chosen = select(StoredRecord.body).where(StoredRecord.run_id == run_id)
        bodies = ledger.execute(chosen.order_by(col(StoredRecord.id))).scalars().all()
    undone = [unit for unit in undone if unit.stage != REPORT_STAGE]
    return History(
        run,
        list(map(parse_record, bodies)),
        failures=[unit for unit in undone if unit.state not in UNFINISHED],
        unfinished=[unit for unit in undone if unit.state in UNFINISHED],
    )


def store_report(site: Site, run_id: str) -> tuple[RunStatus, dict[str, str]]:
    """The run's status, and the artifact behind each of the report's files."""
    history = read_history(site, run_id)
    status, files = study(history.run.study).report(history, site.store)
    return status, {
        name: file if isinstance(file, str) else site.store.put(file, name.rpartition(".")[2])
        for name, file in files.items()
    }


def end_run(ledger: Transaction, run: Run, status: RunStatus, failure: str | None = None) -> None:
    run.status, run.error = status, failure and storable(failure)
    seconds = (ledger.now - run.created_at).total_seconds()
    record = RunRecord(suite=run.suite, status=status, seconds=seconds, versions=versions())
    ledger.write(run.id, [record])
    index_run(ledger, run.id)
