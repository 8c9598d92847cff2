"""Each ended run's mean scores, kept so that a history need not read the records of every run."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from sqlalchemy import delete, insert
from sqlmodel import col, select

from assay_shared.hashing import hash_of
from assay_shared.ledger.ledger import Transaction
from assay_shared.ledger.tables import Score, StoredRecord

_TYPES = ("dataset", "fit", "questions", "answer", "benchmark")


def index_run(ledger: Transaction, run_id: str) -> None:
    """Call it once a run has all its records. A second call replaces what the first wrote."""
    ledger.execute(delete(Score).where(col(Score.run_id) == run_id))
    if rows := list(_scores(ledger, run_id)):
        ledger.execute(insert(Score), rows)


def _scores(ledger: Transaction, run_id: str) -> Iterator[dict[str, Any]]:
    chosen = select(StoredRecord.body).where(
        StoredRecord.run_id == run_id, col(StoredRecord.record_type).in_(_TYPES)
    )
    datasets: dict[str, dict[str, Any]] = {}
    values: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for body in ledger.execute(chosen).scalars():
        dataset = body["dataset"]
        if body["record_type"] == "benchmark":
            yield from _figures(body, run_id)
        elif body["record_type"] == "fit":
            arm = f"{body['defects']}/{body['cleaner']} {body['probe']}".removeprefix("none/")
            for metric in ("accuracy", "macro_f1"):
                values[dataset, arm, metric].append(body[metric])
        elif body["record_type"] != "answer":
            datasets[dataset] = body
        elif body["score"] is not None:
            arm = f"{body['model']} {body['mode']}".removesuffix(" default")
            values[dataset, arm, "score"].append(body["score"])
    for (dataset, arm, metric), own in values.items():
        facts = datasets.get(dataset, {})
        yield {
            "run_id": run_id,
            "dataset": dataset,
            "arm": arm,
            "metric": metric,
            "mean": fmean(own),
            "count": len(own),
            "unscored": facts.get("questions", len(own)) - len(own),
            "test_hash": hash_of(facts.get("test", facts.get("table", ""))),
        }


def _figures(benchmark: dict[str, Any], run_id: str) -> Iterator[dict[str, Any]]:
    """A row without a score has counted against its scorer already."""
    for figure in benchmark["figures"]:
        yield {
            "run_id": run_id,
            "dataset": f"{benchmark['panel']}: {benchmark['dataset']}",
            "arm": figure["scorer"],
            "metric": figure["metric"],
            "mean": figure["value"],
            "count": benchmark["rows"],
            "unscored": 0,
            "test_hash": benchmark["hash"],
        }
