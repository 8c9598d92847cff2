"""From a user's columns to Assay's: `number`, `text`, `label`, and `id`, `group` and `time`."""

import polars as pl

from assay_shared.errors import InputError, SuiteError, under
from assay_shared.suite import Dataset
from assay_workers.data.labels import label_names
from assay_workers.data.tables import Table
from assay_workers.files.read import find_column
from assay_workers.files.storage import IS_PERSONAL

UNLABELLED = "unlabelled"
"""The one class of a dataset without labels."""

_ISO_TIME = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?$"


def select_rows(
    table: Table, dataset: Dataset, optional: frozenset[str] = frozenset()
) -> pl.DataFrame:
    """`number` counts the table's data rows from 1. Keys in `optional` may lack their column."""
    texts = [column(table, name, "text") for name in dataset.text]
    unlabelled = pl.repeat(UNLABELLED, len(table.rows), eager=True).alias("")
    labels = column(table, dataset.label, "label") if dataset.label else unlabelled
    if labels.name in (text.name for text in texts):
        raise SuiteError(
            f"{table.name}: the column {labels.name!r} cannot be both text and label. "
            "Name another for one of them.",
            "label",
        )
    with under("label"):
        selected = {"text": _join(texts, table), "label": label_names(labels, dataset.single_label)}
    for key, name in (("id", dataset.id), ("group", dataset.group), ("time", dataset.time)):
        try:
            values = column(table, name, key) if name else None
        except InputError:
            if key in optional:
                continue
            raise
        if values is not None:
            selected[key] = _times(values, table) if key == "time" else _as_text(values, table, key)
    return pl.DataFrame(selected).with_row_index("number", offset=1)


def column(table: Table, name: str, key: str) -> pl.Series:
    try:
        return table.rows.get_column(find_column(table.rows.columns, name))
    except InputError as error:
        raise SuiteError(f"{table.name}: {error}", key) from None


def _join(columns: list[pl.Series], table: Table) -> pl.Series:
    """Several columns are trimmed and joined by a blank line."""
    texts = [_as_text(values, table, "text") for values in columns]
    if len(texts) == 1:
        return texts[0].fill_null("")
    parts = [text.str.strip_chars().replace("", None) for text in texts]
    return pl.select(pl.concat_str(parts, separator="\n\n", ignore_nulls=True)).to_series()


def _as_text(values: pl.Series, table: Table, key: str) -> pl.Series:
    try:
        return values.cast(pl.String)
    except pl.exceptions.PolarsError:
        problem = (
            f"{table.name}: the column {values.name!r} holds {values.dtype}, not plain values."
        )
        raise SuiteError(problem, key) from None


def _times(values: pl.Series, table: Table) -> pl.Series:
    """Numbers that sort as the times do."""
    times = values
    if values.dtype == pl.String:
        spelled = values.str.strip_chars()
        times = spelled.cast(pl.Float64, strict=False)
        if times.null_count() == len(times):
            times = _parse_iso(spelled)
    elif values.dtype.is_temporal():
        times = values.cast(pl.Datetime("us")).to_physical()
    times = times.cast(pl.Float64, strict=False).fill_nan(None)
    if times.has_nulls():
        place = times.is_null().arg_true()[0]
        row = f"{table.name}: Row {place + 1}"
        if values[place] is None:
            raise SuiteError(f"{row} has no time in {values.name!r}. Fill it in.", "time")
        value = "an unreadable time" if IS_PERSONAL.get() else f"{values[place]!r:.40}"
        raise SuiteError(
            f"{row} has {value} in the column {values.name!r}. "
            "Times must be numbers or ISO dates such as 2024-02-01, "
            "since 01/02/2024 could be either of two days.",
            "time",
        )
    return times


def _parse_iso(spelled: pl.Series) -> pl.Series:
    time = pl.when(pl.first().str.contains(_ISO_TIME)).then(pl.first().str.replace(" ", "T"))
    layouts = ("%FT%T%.f%#z", "%FT%R%#z", "%FT%T%.f", "%FT%R", "%F")
    parsed = [
        time.str.to_datetime(layout, time_unit="us", strict=False).dt.epoch("us")
        for layout in layouts
    ]
    return spelled.to_frame().select(pl.coalesce(parsed)).to_series()
