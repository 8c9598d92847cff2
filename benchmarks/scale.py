"""`assay clean`, `assay check` and a suite on large files, beside cleanlab and scikit-learn."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import assay
from benchmarks.data import scratch
from benchmarks.figures import Figure, timed
from benchmarks.processes import Usage, run_module, submit, write_suite
from benchmarks.shapes import noisy_file

_ROWS, _MILLION = 200_000, 1_000_000


def measure() -> Iterator[Figure]:
    tiny, small, large = (noisy_file(rows) for rows in (5_000, _ROWS // 10, _ROWS))
    name = f"{_ROWS:,} generated rows"
    yield Figure("assay --help", run_module("assay", "--help", repeats=3).seconds, "s", at_most=0.3)
    yield Figure(
        "assay check: 5,000 generated rows", _check(tiny, repeats=2).seconds, "s", at_most=5
    )

    ours, theirs = (_clean(large, cleaner) for cleaner in ("evidence", "cleanlab"))
    detail = f"{ours.seconds:.1f} s against {theirs.seconds:.1f} s"
    yield Figure(
        f"evidence against cleanlab: {name}", theirs.seconds / ours.seconds, "x", detail, at_least=2
    )
    yield Figure(f"evidence's memory: {name}", ours.gigabytes, "GB", at_most=3)
    less, more = (timed(partial(assay.clean, file), repeats=2)[0] for file in (small, large))
    yield Figure(
        "evidence: ten times the rows",
        more / less,
        "x",
        f"{less:.2f} s, then {more:.1f} s",
        at_most=13,
    )

    checked, folds = _check(large), run_module("benchmarks.plain_sklearn", large).seconds
    detail = f"{checked.seconds:.1f} s against {folds:.1f} s"
    yield Figure(
        f"assay check over one 5-fold regression: {name}",
        checked.seconds / folds,
        "x",
        detail,
        at_most=2,
    )
    yield Figure(f"assay check's memory: {name}", checked.gigabytes, "GB", at_most=4)

    rows = {"name": "rows", "train": str(noisy_file(_MILLION))}
    whole, _ = submit(write_suite(datasets=[rows], defects=["none", "classic"], seeds=2))
    name, detail = f"a suite's memory: {_MILLION:,} generated rows", f"{whole.seconds:.0f} s"
    yield Figure(name, whole.gigabytes, "GB", detail, at_most=6)


def _clean(file: Path, cleaner: str) -> Usage:
    return run_module(
        "assay", "clean", file, "--output", scratch() / "out.csv", "--cleaner", cleaner
    )


def _check(file: Path, repeats: int = 1) -> Usage:
    return run_module("assay", "check", file, "--output", scratch(), "--overwrite", repeats=repeats)
