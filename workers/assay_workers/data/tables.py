"""A dataset's tables, as they were read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import polars as pl

from assay_shared.errors import InputError, suggest
from assay_shared.suite import Dataset


@dataclass(frozen=True)
class Table:
    name: str
    """What messages call it. Never a URL, which may hold a key."""
    rows: pl.DataFrame


@dataclass(frozen=True)
class Tables:
    train: Table
    test: Table | None = None
    versions: dict[str, Table] = field(default_factory=dict)
    reviewed: Table | None = None
    class_order: Sequence[str] = ()
    """As the dataset declares it. Other classes follow, in the order of their names."""


def choose_splits(dataset: Dataset, available: Collection[str]) -> tuple[str, str | None]:
    """The training split, and the test split: the one named, else `test`, else `validation`."""
    train = dataset.split or "train"
    for split in filter(None, (train, dataset.test_split)):
        if split not in available:
            raise InputError(f"{dataset.name} has no split {split!r}. {suggest(split, available)}")
    if dataset.test_split == train:
        raise InputError(f"{dataset.name} cannot be both trained and tested on {train!r}.")
    if dataset.holdout or dataset.time or not dataset.label:
        return train, None
    wanted = (dataset.test_split, "test", "validation")
    return train, next((split for split in wanted if split in available and split != train), None)
