"""Each page and API call, on 1,000 runs and a million records: copies of two real runs."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import partial
from statistics import median
from typing import Any
from urllib.request import urlopen

from sqlalchemy import func, insert, literal, select, text

from assay_shared.ledger.ledger import Ledger, Transaction
from assay_shared.ledger.tables import Attempt, Run, StoredRecord, Table, Unit
from benchmarks.data import scratch
from benchmarks.figures import Figure, timed
from benchmarks.generate import generate_rows
from benchmarks.processes import postgres, submit, write_suite

_UNITS, _WORKERS = 10_000, 16
_REPEATS = 5


def measure(runs: int = 1_000) -> Iterator[Figure]:
    artifacts = str(scratch())
    with postgres() as server:
        for name, url in (("Postgres", server), ("SQLite", f"sqlite:///{scratch()}/ledger")):
            settings = {"ASSAY_DATABASE_URL": url, "ASSAY_ARTIFACTS_URL": artifacts}
            a, b = (_real_run(rows, settings) for rows in (200, 300))
            records = _fill(url, a, b, runs)
            with _dashboard(settings) as address:
                for what, path in _paths(a, b, runs).items():
                    first, *later = (
                        timed(partial(_get, address + path))[0] for _ in range(1 + _REPEATS)
                    )
                    detail = f"{first:.2f} s at first; {runs:,} runs, {records:,} records"
                    yield Figure(f"{what}, {name}", median(later), "s", detail, at_most=0.3)


def _paths(a: str, b: str, runs: int) -> dict[str, str]:
    return {
        "page of runs": "/",
        "search of runs": f"/?search=nightly&page={runs // 50}",
        "page of a run": f"/runs/{b}",
        "report": f"/runs/{b}/report",
        f"timeline of {_UNITS:,} units": "/runs/long/timeline",
        "history": "/history",
        "page that compares": f"/compare?a={a}&b={b}",
        "/api/runs": "/api/runs",
        "/api/summary": "/api/summary",
        "/api/compare": f"/api/compare?a={a}&b={b}",
    }


def _real_run(rows: int, settings: dict[str, str]) -> str:
    """Of about 1,000 records: 672 fits, each scored on 1,000 test rows."""
    folder = scratch()
    for seed in range(2):
        generate_rows(5_000, seed=seed).write_csv(folder / f"{seed}.csv")
    suite = write_suite(
        datasets=[{"name": f"set{seed}", "train": str(folder / f"{seed}.csv")} for seed in (0, 1)],
        sample={"train_rows": rows},
        seeds=21,
        defects=["none", "classic"],
        cleaners=["keep_first", "majority", "drop_conflicts"],
        tags={"branch": "nightly"},
    )
    return submit(suite, 1, **settings)[1].run_id


def _fill(url: str, a: str, b: str, runs: int) -> int:
    """Returns the number of records."""
    with closing(Ledger(url)) as ledger:
        for number in range(runs - 3):
            with ledger.transaction() as one:
                _copy(one, (a, b)[number % 2], f"copy-{number:04}", timedelta(hours=number + 1))
        with ledger.transaction() as one:
            _add_long_run(one, a)
            one.execute(text("ANALYZE"))
            return int(one.execute(select(func.count()).select_from(StoredRecord)).scalar_one())


def _copy(ledger: Transaction, source: str, copy: str, age: timedelta) -> None:
    run = ledger.run(source, plan=True)
    ledger.add([Run.model_validate(run, update={"id": copy, "created_at": run.created_at - age})])
    for name in ("units", "attempts", "records", "scores"):
        table = Table.metadata.tables[name]
        columns: dict[str, Any] = dict(table.c.items()) | {"run_id": literal(copy)}
        if name in ("records", "scores"):
            del columns["id"]
        for key in columns.keys() & {"id", "unit_id"}:
            columns[key] = func.replace(table.c[key], source, copy)
        rows = select(*columns.values()).where(table.c.run_id == source)
        ledger.execute(insert(table).from_select(list(columns), rows))


def _add_long_run(ledger: Transaction, like: str) -> None:
    run = ledger.run(like, plan=True)
    ledger.add([Run.model_validate(run, update={"id": "long"})])
    units, attempts = [], []
    for number in range(_UNITS):
        start = run.created_at + timedelta(seconds=number / _WORKERS)
        own = {"run_id": "long", "sent_at": run.created_at}
        unit = {"id": f"long/fit/{number}", "name": f"fit {number}", "stage": "fit", "kind": "Fit"}
        units.append(own | unit | {"pool": "cpu", "inputs": {}, "state": "done"})
        times = {"started_at": start, "ended_at": start + timedelta(seconds=0.9)}
        who = {"unit_id": unit["id"], "number": 1, "worker": f"host-{number % _WORKERS:02}"}
        attempts.append(own | times | who | {"outcome": "done"})
    ledger.execute(insert(Unit), units)
    ledger.execute(insert(Attempt), attempts)


def _get(address: str) -> None:
    with urlopen(address) as response:
        response.read()


@contextmanager
def _dashboard(settings: dict[str, str]) -> Iterator[str]:
    command = [sys.executable, "-m", "assay", "serve", "--port=0"]
    environment = os.environ | settings | {"ASSAY_DASHBOARD_TOKEN": ""}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()
