"""What is the same about a completed run where it ran and wherever it is imported."""

from collections.abc import Iterator
from typing import Any

from assay_shared.errors import InputError
from assay_shared.hashing import digest
from assay_shared.ledger.ledger import Transaction
from assay_shared.ledger.tables import Run
from assay_shared.records import Envelope
from assay_shared.records.cleaning import DatasetRecord
from assay_shared.records.run import SealRecord
from assay_shared.results import RESULTS
from assay_workers.studies.study import History

REBUILT = {"fit": "predictions", "dispute": "labels"}
"""By record type, the field that names a table which an importer builds, and so names, anew."""


def run_digest(ledger: Transaction, run_id: str) -> str:
    """A hash of a completed run's id, results and records."""
    run = ledger.run(run_id)
    records = [digest(line) for line in portable_records(ledger, run)]
    return digest(run.id, run.report[RESULTS], records)


def seal_record(ledger: Transaction, run_id: str) -> SealRecord | None:
    """None unless the run was imported."""
    found = ledger.records(run_id, "seal")
    return SealRecord.model_validate(found[0].body) if found else None


def table_of_test_rows(history: History, dataset: DatasetRecord) -> str:
    """The artifact to read test rows from. `dataset.test` is their hash, imported or not."""
    seals = history.of(SealRecord)
    return seals[0].test_tables[dataset.dataset] if seals else dataset.test


def portable_records(ledger: Transaction, run: Run) -> Iterator[dict[str, Any]]:
    """As lines of measurements.jsonl, less what an import changes or adds."""
    if run.status != "completed":
        raise InputError(
            f"Run {run.id} has not completed. `assay resume {run.id}` does what is left of it."
        )
    for record in ledger.records(run.id):
        if record.record_type != "seal":
            envelope = Envelope(
                schema_version=record.schema_version, run_id=run.id, tags=run.tags, time=record.time
            )
            field = REBUILT.get(record.record_type)
            yield envelope.model_dump(mode="json") | record.body | ({field: ""} if field else {})
