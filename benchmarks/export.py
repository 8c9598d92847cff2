"""`assay export` on a million records, and what its tables add to a small run."""

import json
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path
from typing import Any

from sqlalchemy import insert

from assay_shared.ledger.ledger import Ledger
from assay_shared.ledger.tables import Run, StoredRecord
from assay_shared.records import Envelope
from benchmarks.data import scratch
from benchmarks.figures import Figure
from benchmarks.generate import generate_rows
from benchmarks.processes import postgres, run_module, write_suite

_AT_ONCE = 10_000
_ANSWER = {"dataset": "quiz", "model": "m", "mode": "plain", "status": "answered", "score": 1.0}
_CALL = {"purpose": "answer", "subject": "quiz", "endpoint": "m", "provider": "openai"}

Line = dict[str, Any]


def measure(records: int = 1_000_000) -> Iterator[Figure]:
    generate_rows(600, classes=3).write_csv(train := scratch() / "train.csv")
    suite = write_suite(datasets=[{"name": "small", "train": str(train)}], seeds=5)
    submit = ("submit", suite, "--output", output := scratch(), "--overwrite")
    without = run_module("assay", *submit, "--no-tables", repeats=5).seconds
    added = run_module("assay", *submit, repeats=5).seconds - without
    yield Figure(
        "tables' cost to a small run", 1000 * added, "ms", f"on {without:.2f} s", None, 100
    )

    real = [json.loads(line) for line in (output / "measurements.jsonl").read_text().splitlines()]
    file = scratch() / "measurements.jsonl"
    studies = {"cleaning": partial(_draws, real), "mcq": partial(_answers, real[0])}
    for name, lines in studies.items():
        with file.open("w") as opened:
            opened.writelines(f"{json.dumps(line)}\n" for line in islice(lines(), records))
        yield from _export(f"{name} records in a file", file, records)

    with postgres() as server:
        ledgers = {"SQLite": f"sqlite:///{scratch() / 'ledger.sqlite'}", "Postgres": server}
        for (name, url), (study, lines) in product(ledgers.items(), studies.items()):
            _fill(url, study, islice(lines(), records))
            yield from _export(f"{study} records in {name}", study, records, ASSAY_DATABASE_URL=url)


def _export(name: str, source: Path | str, records: int, **settings: str) -> Iterator[Figure]:
    usage = run_module("assay", "export", source, "--output", scratch(), repeats=1, **settings)
    detail = f"{records:,} in {usage.seconds:.1f} s, the whole command"
    yield Figure(f"export of {name}", records / usage.seconds, "a second", detail, at_least=100_000)
    yield Figure("its peak memory", usage.gigabytes, "GB", at_most=1)


def _draws(real: list[Line]) -> Iterator[Line]:
    """A real run's hygiene and fit records, again and again under new seeds."""
    own = [line for line in real if line["record_type"] in ("hygiene", "fit")]
    for number, line in enumerate(cycle(own)):
        yield line | {"seed": line["seed"] + 10 * (number // len(own))}


def _answers(real: Line) -> Iterator[Line]:
    """Each with the record of the call that gave it."""
    envelope = {name: real[name] for name in Envelope.model_fields}
    for row in range(2**63):
        yield (
            envelope
            | _CALL
            | {
                "record_type": "usage",
                "model": "m",
                "unit": f"{real['run_id']}/answer/000001",
                "request": f"{row:040x}",
                "reply_key": f"{row:040x}",
                "status": "ok",
                "tokens": {"input": 100 + row % 50, "output": 20},
                "cost_usd": row % 97 / 1e5,
                "latency_seconds": row % 89 / 50,
            }
        )
        yield envelope | _ANSWER | {"record_type": "answer", "row": row, "reasoned": False}


def _fill(url: str, run_id: str, lines: Iterator[Line]) -> None:
    with closing(Ledger(url)) as ledger, ledger.transaction() as transaction:
        now = transaction.now
        run = Run(id=run_id, suite="large", study="mcq", code="", tags={}, plan={}, created_at=now)
        transaction.add([run])
        common = {"run_id": run_id, "schema_version": 1, "time": now}
        while batch := list(islice(lines, _AT_ONCE)):
            bodies = (
                {k: v for k, v in one.items() if k not in Envelope.model_fields} for one in batch
            )
            rows = [common | {"record_type": one["record_type"], "body": one} for one in bodies]
            transaction.execute(insert(StoredRecord), rows)
