"""`assay clean` and `assay check` on large files, beside cleanlab and scikit-learn."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import assay
from benchmarks.data import scratch
from benchmarks.figures import Figure, timed
from benchmarks.generate import generate_rows
from benchmarks.processes import Usage, run_module

_ROWS, _CLASSES = 200_000, 8


def measure() -> Iterator[Figure]:
    tiny, small, large = (_noisy_file(rows) for rows in (5_000, _ROWS // 10, _ROWS))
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

    checked, (folds, _) = _check(large), timed(lambda: _five_folds(large))
    detail = f"{checked.seconds:.1f} s against {folds:.1f} s"
    yield Figure(
        f"assay check over one 5-fold regression: {name}",
        checked.seconds / folds,
        "x",
        detail,
        at_most=2,
    )
    yield Figure(f"assay check's memory: {name}", checked.gigabytes, "GB", at_most=4)


def _noisy_file(count: int) -> Path:
    """A sixth of the labels are moved to other rows, and one row in twenty is repeated."""
    rows = generate_rows(count - count // 20, _CLASSES)
    moved = pl.when(pl.int_range(pl.len()) % 6 == 0).then(pl.col("label").reverse())
    path = scratch() / "rows.csv"
    pl.concat([rows, rows.head(count // 20)]).with_columns(moved.otherwise("label")).write_csv(path)
    return path


def _clean(file: Path, cleaner: str) -> Usage:
    return run_module(
        "assay", "clean", file, "--output", scratch() / "out.csv", "--cleaner", cleaner
    )


def _check(file: Path, repeats: int = 1) -> Usage:
    return run_module("assay", "check", file, "--output", scratch(), "--overwrite", repeats=repeats)


def _five_folds(file: Path) -> None:
    """The least that this can mean: default settings, and the texts vectorised only once."""
    rows = pl.read_csv(file)
    features = TfidfVectorizer(sublinear_tf=True).fit_transform(rows["text"].to_list())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        cross_val_predict(LogisticRegression(), features, rows["label"].to_list(), cv=5)
