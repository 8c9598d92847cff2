"""A fleet on this machine, with Flower watching: its overhead, its scaling, and its limits."""

import json
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from sqlalchemy import insert

from assay import submit
from assay.fleet.processes import Processes
from assay_shared.ledger.tables import Run, Unit
from assay_shared.settings import Settings
from assay_workers.execution.advance import advance
from assay_workers.execution.site import Site
from benchmarks.data import folder_of, scratch, title
from benchmarks.figures import Figure, timed
from benchmarks.processes import local_fleet, run_here, write_suite

UNITS = 10_000

_PAIRS = 3


def measure() -> Iterator[Figure]:
    folder = scratch()
    try:
        with local_fleet(folder, workers=2):
            yield from _trivial_units(folder)
        # In turn and several times, since a machine's speed can drift by more than is at stake.
        pairs = [(_real_fits(folder, 1), _real_fits(folder, 2)) for _ in range(_PAIRS)]
    finally:
        shutil.rmtree((folder / "postgres").resolve())
    name = f"two workers against one, 80 fits of 20,000 rows of {title('ag_news')}"
    for part, target in (("the fits", 1.7), ("the whole command", None)):
        ratio = median(one[part] / two[part] for one, two in pairs)
        detail = ", ".join(f"{two[part]:.1f} s against {one[part]:.1f} s" for one, two in pairs)
        yield Figure(f"{name}: {part}", ratio, "x", detail, at_least=target)


def _suite(rows: int, seeds: list[int]) -> Path:
    files = {split: str(folder_of("ag_news") / f"{split}.jsonl.gz") for split in ("train", "test")}
    return write_suite(
        datasets=[{"name": "news", **files}],
        sample={"train_rows": rows, "test_rows": 1000},
        seeds=seeds,
        defects=["classic"],
        cleaners=["keep_first"],
    )


def _real_fits(folder: Path, workers: int) -> dict[str, float]:
    """Seconds, from an empty store, on workers that have already loaded their code."""
    with local_fleet(folder, workers):
        _submit(_suite(300, list(range(8))))
        shutil.rmtree(folder / "artifacts")
        return _submit(_suite(20_000, list(range(20))))


def _submit(suite: Path) -> dict[str, float]:
    output = scratch()
    whole = run_here("submit", suite, "--output", output)
    records = map(json.loads, (output / "measurements.jsonl").read_text().splitlines())
    [fits] = [record["seconds"] for record in records if record.get("stage") == "fit"]
    return {"the fits": fits, "the whole command": whole}


def _trivial_units(folder: Path) -> Iterator[Figure]:
    """Copies of a fit that is done. Each is claimed, finds its result stored, and records it."""
    from assay_workers.execution.celery_app import send

    model = submit(_suite(300, list(range(8))), output=scratch()).results.run_id
    with Site.opened(Settings.read()) as site:
        site.store.mark("trivial")
        before, start = _processor_seconds(folder), time.perf_counter()
        with site.ledger.transaction() as ledger:
            run, fit = ledger.run(model, plan=True), ledger.units(model, stage="fit")[0]
            fresh: dict[str, Any] = {"id": "trivial", "stage": "fit", "status": None, "report": {}}
            ledger.add([Run(**run.model_dump() | fresh)])
            unit = fit.model_dump(include={"stage", "name", "kind", "pool", "inputs"})
            unit |= {"run_id": "trivial", "state": "pending"}
            ledger.execute(insert(Unit), [unit | {"id": f"trivial/{n}"} for n in range(UNITS)])
        sending, _ = timed(lambda: advance(site, "trivial", send))
        while _stage(site) == "fit":
            time.sleep(0.2)
        seconds, after = time.perf_counter() - start, _processor_seconds(folder)
        with site.ledger.transaction() as ledger:
            assert len(ledger.records("trivial", "fit")) == UNITS * len(fit.inputs["serves"])

    name = f"{UNITS:,} trivial units through the fleet"
    yield Figure(name, UNITS / seconds, "units/s", f"{seconds:.1f} s", at_least=200)
    yield Figure("one process sends, while they run", UNITS / sending, "units/s")
    for part in before:
        each = (after[part] - before[part]) / UNITS
        yield Figure(f"processor time a unit: {part}", each * 1000, "ms")


def _stage(site: Site) -> str | None:
    with site.ledger.transaction() as ledger:
        return ledger.run("trivial").stage


def _processor_seconds(folder: Path) -> dict[str, float]:
    def of(*names: str) -> float:
        parents = [psutil.Process(Processes(folder).pid(name)) for name in names]
        family = [one for parent in parents for one in (parent, *parent.children())]
        return sum(sum(one.cpu_times()[:4]) for one in family)

    parts = {name: of(name) for name in ("postgres", "redis", "flower")}
    return parts | {"worker": of("cpu-1", "cpu-2")}
