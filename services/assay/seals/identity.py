"""What is the same about a completed run where it ran and wherever it is imported."""

from collections.abc import Iterator
from typing import Any

from assay_shared.errors import InputError
from assay_shared.hashing import digest
from assay_shared.ledger.ledger import Transaction
from assay_shared.ledger.tables import Run
from assay_shared.records import Envelope

ROWS_FIELD = {"dataset": "test", "fit": "predictions", "dispute": "labels"}
"""By record type, the field that names a table which a seal carries and its importer rebuilds."""


def run_digest(ledger: Transaction, run_id: str) -> str:
    """A hash of a completed run's id, results and records."""
    run = ledger.run(run_id, plan=False)
    records = [digest(line) for line in portable_records(ledger, run)]
    return digest(run.id, run.report["results.json"], records)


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
            field = ROWS_FIELD.get(record.record_type)
            yield envelope.model_dump(mode="json") | record.body | ({field: ""} if field else {})
