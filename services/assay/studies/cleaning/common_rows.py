"""The test rows that two cleaning runs share, once it is certain that they are the same data."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from assay.comparing.sides import Sides, refusal
from assay.seals.identity import table_of_test_rows
from assay_shared.arrays import Ints
from assay_shared.records.cleaning import DatasetRecord
from assay_workers.data.labels import class_names, class_numbers

_OTHER_DATA = (
    "their test data differs. Give both the same `test:` file, or put the two training files in "
    "one suite as `versions`."
)


@dataclass(frozen=True)
class Alignment:
    """From one run's test rows and classes to those that the two have in common."""

    places: Ints
    classes: Ints

    def __call__(self, numbers: Ints) -> Ints:
        """Along the last axis. -1, for no label, stays."""
        aligned: Ints = np.append(self.classes, -1).take(numbers.take(self.places, axis=-1))
        return aligned


@dataclass(frozen=True)
class CommonRows:
    a: Alignment
    b: Alignment
    classes: int
    labels: Ints
    clusters: Ints
    coverage: float


def common_rows(sides: Sides, a: DatasetRecord, b: DatasetRecord) -> CommonRows:
    names = table_of_test_rows(sides.a, a), table_of_test_rows(sides.b, b)
    tests = list(map(sides.store.get_table, names))
    has_ids = all(
        "id" in test and test["id"].drop_nulls().n_unique() == len(test) for test in tests
    )
    keyed = (
        test.select(key=pl.col("id" if has_ids else "number").cast(pl.String)).with_row_index(side)
        for side, test in zip("ab", tests, strict=True)
    )
    places = next(keyed).join(next(keyed), on="key", maintain_order="left")
    rows_a, rows_b = (test[places[side]] for side, test in zip("ab", tests, strict=True))
    if a.test != b.test:
        _require_same_data(a, b, rows_a, rows_b)
    coverage = len(places) / max(map(len, tests))
    if coverage < 1:
        sides.warn(
            f"The runs sampled other test rows of {b.dataset}: {a.test_rows:,} in A and "
            f"{b.test_rows:,} in B. The {len(places):,} that both have are compared."
        )

    own_classes = [class_names(test["label"]) for test in tests]
    every = dict.fromkeys(name for names in own_classes for name in names)
    numbers = {name: number for number, name in enumerate(every)}
    from_a, from_b = (
        Alignment(places[side].to_numpy(), np.array([numbers[name] for name in names]))
        for side, names in zip("ab", own_classes, strict=True)
    )
    labels = from_a(class_numbers(tests[0]["label"]))
    return CommonRows(from_a, from_b, len(every), labels, rows_b["cluster"].to_numpy(), coverage)


def _require_same_data(
    a: DatasetRecord, b: DatasetRecord, rows_a: pl.DataFrame, rows_b: pl.DataFrame
) -> None:
    """Test rows with two hashes may still be two samples of the same data."""
    other_file = a.split != "given" and a.train.file != b.train.file
    if other_file or (a.split, a.test_available) != (b.split, b.test_available):
        raise refusal(b.dataset, _OTHER_DATA)
    # Two samples of one test set cannot have more rows between them than it has.
    if a.test_rows + b.test_rows - len(rows_a) > a.test_available:
        raise refusal(b.dataset, _OTHER_DATA)
    if rows_a.is_empty():
        raise refusal(b.dataset, "they have no test row in common. Give both the same `sample`.")
    if "text" not in rows_a or "text" not in rows_b:
        raise refusal(
            b.dataset,
            "their test rows have different hashes, and an imported run has no text to show that "
            "only the sample differs. Give both the same test data and `sample`.",
        )
    content = pl.col("text", "label").cast(pl.String)
    if not rows_a.select(content).equals(rows_b.select(content)):
        raise refusal(b.dataset, _OTHER_DATA)
