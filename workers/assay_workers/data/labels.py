"""Labels of any type as named classes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assay_shared.arrays import Ints
from assay_shared.errors import InputError
from assay_workers.data.multi_label import ESCAPE, find_list, multi_label_error
from assay_workers.files.columns import folded

MAX_CLASSES = 20_000


def label_names(labels: pl.Series, single_label: bool = False) -> pl.Series:
    """Each label as it was typed, less the space around it. A blank one is null."""
    name = labels.name
    if isinstance(labels.dtype, pl.List | pl.Array):
        lists = labels.cast(pl.List(labels.dtype.inner))
        if (lists.list.len() > 1).any():
            raise multi_label_error(name, lists.filter(lists.list.len() > 1)[0].to_list())
        labels = lists.list.first()
    if labels.dtype.is_nested() or labels.dtype == pl.Binary:
        raise InputError(f"The column {name!r} holds {labels.dtype}, which cannot be labels.")
    if labels.dtype.is_float():
        # pandas turns whole numbers into floats as soon as one is missing.
        labels = labels.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    names = labels.cast(pl.String).str.strip_chars().replace("", None)
    if not single_label and (example := find_list(names.drop_nulls().unique().sort())):
        raise multi_label_error(name, example, ESCAPE)
    return names


@dataclass(frozen=True)
class Classes:
    """Labels that differ only by case or spacing are one class, under its commonest spelling."""

    type: pl.Enum
    respelled: dict[str, str]

    @classmethod
    def of(cls, columns: list[pl.Series], order: Sequence[str]) -> Classes:
        counts: Counter[str] = Counter()
        for labels in columns:
            counts.update(dict(labels.drop_nulls().rename("label").value_counts().iter_rows()))
        if len(counts) > MAX_CLASSES:
            raise InputError(
                f"There are {len(counts):,} different labels, and the limit is {MAX_CLASSES:,}. "
                "Is this the label column?"
            )
        spelling: dict[str, str] = {}
        for name in sorted(counts, key=lambda name: (-counts[name], name)):
            spelling.setdefault(folded(name), name)
        place = {name: place for place, name in enumerate(order)}
        names = sorted(
            spelling.values(), key=lambda name: (place.get(name, len(place)), _natural(name))
        )
        chosen = {name: spelling[folded(name)] for name in sorted(counts)}
        return cls(pl.Enum(names), {name: new for name, new in chosen.items() if new != name})

    def apply(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(pl.col("label").replace(self.respelled).cast(self.type))


def _natural(name: str) -> tuple[float, str]:
    """Sorts 2 before 10."""
    return (float(name) if re.fullmatch(r"-?\d+(\.\d+)?", name, re.ASCII) else float("inf"), name)


def class_names(labels: pl.Series) -> list[str]:
    assert isinstance(labels.dtype, pl.Enum)
    return labels.dtype.categories.to_list()


def class_numbers(labels: pl.Series) -> Ints:
    """Each label's place in `class_names`, or -1 for a null."""
    return labels.to_physical().cast(pl.Int32).fill_null(-1).to_numpy(writable=True)
