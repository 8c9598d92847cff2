"""What a run's calls to models leave for people: batch files, the trace, and open jobs."""

import json
from collections.abc import Iterable

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import listed
from assay_shared.ledger.ledger import Transaction
from assay_shared.ledger.model_calls import open_chunks
from assay_shared.records import Record
from assay_shared.records.usage import BatchRecord, UsageRecord

_BATCH_FILES = {"prepared": "requests", "collected": "output"}
_TRACED = {"purpose", "subject", "endpoint", "unit", "request", "status", "error", "reused"}


def batch_files(records: Iterable[Record], store: ArtifactStore) -> dict[str, bytes]:
    """Prepared chunks and raw output, by path in the output folder. They hold users' text."""
    return {
        f"batches/{record.provider}-{record.chunk[:16]}.{_BATCH_FILES[record.event]}.jsonl": (
            store.get(record.artifact)
        )
        for record in records
        if isinstance(record, BatchRecord) and record.artifact
    }


def trace(records: Iterable[Record], store: ArtifactStore) -> bytes:
    """For its owner's eyes alone, and for no export. It is empty unless the run was traced."""
    lines = [
        record.model_dump(include=_TRACED) | {"messages": json.loads(store.get(record.trace))}
        for record in records
        if isinstance(record, UsageRecord) and record.trace
    ]
    text = "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines)
    return text.encode(errors="replace")


def open_jobs_notice(ledger: Transaction, run_id: str) -> str | None:
    """For a run that has ended or is being cancelled."""
    jobs = [f"{c.job or 'one of unknown id'} ({c.model})" for c in open_chunks(ledger, run_id)]
    if not jobs:
        return None
    return (
        f"These batch jobs were not collected, and are billed all the same: {listed(jobs, 100)}. "
        f"`assay resume {run_id}` collects them; to stop them, use the provider's console."
    )
