"""The commands and calls that train, on each shape of data, at its usual size and ten times it."""

import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import polars as pl

import assay
from benchmarks.data import scratch
from benchmarks.figures import Figure, faster, timed
from benchmarks.processes import local_fleet, run_here, run_module, write_suite
from benchmarks.shapes import SHAPES, Shape, noisy_file


def measure() -> Iterator[Figure]:
    """Both sides are whole processes, but for Assay's calls, which find their libraries loaded."""
    assay.check(noisy_file(500), output=scratch())
    suites = {}
    for (name, shape), times in product(SHAPES.items(), (1, 10)):
        file = noisy_file(times * shape.usual_rows, shape)
        data = f"{name}, {times * shape.usual_rows:,} rows"
        analyzer = "char" if shape.chinese else "word"
        plain = run_module("benchmarks.plain_sklearn", file, analyzer).seconds
        suites[data] = _five_fits(file), plain
        yield from _embedded(data, file, *suites[data])

    folder = scratch()
    with local_fleet(folder, workers=2):
        run_here("submit", _five_fits(noisy_file(500, Shape(500))), "--output", scratch())
        for data, (suite, plain) in suites.items():
            ours = run_here("submit", suite, "--output", scratch())
            yield faster(f"assay submit on a fleet, against scikit-learn: {data}", ours, plain)
    shutil.rmtree((folder / "postgres").resolve())


def _embedded(data: str, file: Path, suite: Path, plain: float) -> Iterator[Figure]:
    def command(*words: object, output: str = "out") -> float:
        return run_module("assay", *words, "--output", scratch() / output).seconds

    def call(function: Callable[[], object]) -> float:
        with patch.dict(os.environ, ASSAY_HOME=str(scratch())):
            return timed(function)[0]

    frame, clean = pl.read_csv(file), partial(command, "clean", file, output="out.csv")
    cleanlab = clean("--cleaner", "cleanlab")
    by_hand = cleanlab + 2 * plain  # Clean, then score the rows before and after.
    for name, ours, peer, theirs in (
        ("assay submit", command("submit", suite), "scikit-learn", plain),
        (
            "assay.submit",
            call(lambda: assay.submit(suite, output=scratch())),
            "scikit-learn",
            plain,
        ),
        ("assay clean", clean(), "cleanlab", cleanlab),
        ("assay.clean", call(lambda: assay.clean(frame)), "cleanlab", cleanlab),
        ("assay check", command("check", file), "both", by_hand),
        ("assay.check", call(lambda: assay.check(frame, output=scratch())), "both", by_hand),
    ):
        yield faster(f"{name}, against {peer}: {data}", ours, theirs)


def _five_fits(file: Path) -> Path:
    """The defects make each seed's rows its own, or Assay would fit only once."""
    return write_suite(
        datasets=[{"name": "rows", "train": str(file)}],
        defects=[{"name": "label_flips", "rate": 0.05}],
        cleaners=["none"],
        probes=["linear"],
        seeds=5,
    )
