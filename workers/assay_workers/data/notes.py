"""What is odd about a table, but no reason to refuse it."""

from collections.abc import Iterator

import polars as pl

from assay_shared.errors import listed
from assay_shared.suite import Dataset
from assay_workers.data.columns import column
from assay_workers.data.tables import Table


def oddities(table: Table, rows: pl.DataFrame, dataset: Dataset) -> Iterator[str]:
    """`rows` are those that were selected from `table`."""
    if not dataset.label:
        yield f"{table.name} is read without labels, so no probe is trained. `label` names them."
    if len(numbers := _spilled(table, dataset)):
        yield (
            f"{table.name}: {len(numbers):,} rows spill into columns without a name, so their text "
            f"may be cut short (row {listed(numbers)}). Those cells are kept, but not read as text."
        )
    labels = set(rows["label"].drop_nulls().unique())
    if {"-1", "2"} <= labels and "-2" not in labels:
        yield f"{table.name}: the label -1 is taken for a class. If it means unlabelled, blank it."


def twins_of_label(table: Table, dataset: Dataset) -> list[str]:
    """Other columns that say just what the label says, such as its name beside its number."""
    labels = column(table, dataset.label, "label")
    classes = labels.n_unique()
    return [
        values.name
        for values in table.rows
        if values.name != labels.name
        and values.dtype != pl.Object
        and values.head(10_000).n_unique() <= classes
        and values.n_unique() == classes == pl.DataFrame({"a": labels, "b": values}).n_unique()
    ]


def _spilled(table: Table, dataset: Dataset) -> pl.Series:
    """A few cells in unnamed columns are most often text that was cut at a separator."""
    unnamed = table.rows.select(pl.col(r"^column_\d+$").exclude(*dataset.text, dataset.label))
    sparse = [cells.is_not_null() for cells in unnamed if cells.count() < len(cells) / 4]
    return pl.select(pl.any_horizontal(False, *sparse)).to_series().arg_true() + 1
