"""From a dataset's table to its cases."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from assay_shared.errors import InputError, SuiteError
from assay_shared.fluency.panels import MAX_PANEL_ROWS, PanelDataset
from assay_shared.hashing import digest
from assay_workers.data.columns import column
from assay_workers.data.tables import Table
from assay_workers.fluency.candidates import tidied
from assay_workers.fluency.cases import sides
from assay_workers.fluency.panels.spacing import detokenised
from assay_workers.text.folding import fold


def pinned_rows(
    table: Table, spec: PanelDataset, classes: Sequence[str]
) -> tuple[pl.DataFrame, str]:
    """The sampled rows that have text, and their checksum.

    Both depend on the named columns' content, and not on the file's format or order.
    """
    rows = _rated(table, spec, classes) if spec.kind == "rated" else _pairs(table, spec)
    if spec.group:
        rows = rows.with_columns(group=_flat(table, spec.group, "group").gather(rows["row"]))
    rows = rows.drop("row")
    if spec.sample is None and len(rows) > MAX_PANEL_ROWS:
        problem = f"There are {len(rows):,} rows, and the limit is {MAX_PANEL_ROWS:,}."
        raise InputError(f"{problem} Give a `sample`.")
    if spec.skip >= len(rows):
        problem = f"{table.name} has {len(rows):,} rows with text"
        raise InputError(f"{problem}. {'Lower `skip`.' if rows.height else 'Check its columns.'}")
    lots = pl.Series([digest(spec.seed, row) for row in rows.iter_rows()])
    rows = rows[lots.arg_sort()].slice(spec.skip, spec.sample)
    return rows, digest(sorted(map(digest, rows.iter_rows())))


def as_cases(rows: pl.DataFrame, spec: PanelDataset) -> pl.DataFrame:
    """Of pairs, each distinct one whose sides differ."""
    if spec.tokenised:
        rows = rows.with_columns(detokenised(pl.col(side.name for side in sides(rows))))
    if spec.kind == "pairs":
        rows = rows.filter(pl.col("chosen") != pl.col("rejected"))
        rows = rows.unique(["chosen", "rejected"], keep="first", maintain_order=True)
    if rows.is_empty():
        raise SuiteError("In every pair the two sides are the same. Name other columns.", "chosen")
    if spec.kind == "rated" and rows["rating"].n_unique() < 2:
        raise SuiteError("All the ratings are equal. Name another column.", "rating")
    return rows.drop("group", strict=False).with_columns(cluster=_clusters(rows))


def _rated(table: Table, spec: PanelDataset, classes: Sequence[str]) -> pl.DataFrame:
    given = _flat(table, spec.rating, "rating")
    ratings = given.replace({name: str(place) for place, name in enumerate(classes)})
    rows = pl.DataFrame(
        {"text": _flat(table, spec.text, "text"), "rating": ratings.cast(pl.Float64, strict=False)}
    )
    rows = rows.with_row_index("row").filter(pl.col("text") != "")
    unrated = rows.filter(pl.col("rating").is_finite().ne_missing(True))["row"]
    if len(unrated):
        problem = f"{table.name}: row {unrated[0] + 1:,} has no number in {given.name!r}."
        raise SuiteError(f"{problem} Write one like 3.5, or delete the row.", "rating")
    return rows


def _pairs(table: Table, spec: PanelDataset) -> pl.DataFrame:
    """One side may hold lists, and then each text of a list makes a pair."""
    named = {"chosen": spec.chosen, "rejected": spec.rejected}
    rows = pl.DataFrame({side: column(table, str(name), side) for side, name in named.items()})
    lists = [side for side in named if rows.schema[side] == pl.List]
    rows = rows.with_row_index("row")
    if lists:
        rows = rows.explode(lists[0])
    rows = rows.with_columns(_as_text(rows[side], table, side) for side in named)
    rows = rows.filter(pl.col("chosen") != "", pl.col("rejected") != "")

    if spec.answer:
        answers = _flat(table, spec.answer, "answer").gather(rows["row"]).cast(float, strict=False)
        if len(wrong := rows["row"].filter(answers.is_in([1.0, 2.0]).ne_missing(True))):
            problem = f"{table.name}: row {wrong[0] + 1:,} has neither 1 nor 2 in {answers.name!r}."
            raise SuiteError(f"{problem} Give 1 where `chosen` is the better side.", "answer")
        rows = rows.with_columns(
            chosen=pl.when(answers == 1).then("chosen").otherwise("rejected"),
            rejected=pl.when(answers == 1).then("rejected").otherwise("chosen"),
        )
    context = [_flat(table, name, "context").gather(rows["row"]) for name in spec.context or ()]
    whole = rows.select(pl.concat_str(*context, side, separator=" ").alias(side) for side in named)
    return rows.with_columns(tidied(side) for side in whole)


def _flat(table: Table, name: str | None, key: str) -> pl.Series:
    return _as_text(column(table, str(name), key), table, key)


def _as_text(values: pl.Series, table: Table, key: str) -> pl.Series:
    if values.dtype.is_nested() or values.dtype == pl.Binary:
        problem = f"{table.name}: the column holds {values.dtype}, not plain values."
        raise SuiteError(f"{problem} Name another, or flatten it.", key)
    if values.dtype == pl.Boolean and key == "rating":
        values = values.cast(pl.Int8)
    return tidied(values.cast(pl.String).fill_null(""))


def _clusters(rows: pl.DataFrame) -> pl.Series:
    """Rows are joined by any text that they share, and by their group."""
    keys = [fold(side) for side in sides(rows)]
    if "group" in rows.columns:
        # No folded text has a space. A row without a group is joined by its text alone.
        keys.append((" " + rows["group"]).zip_with(rows["group"] != "", keys[0]))
    nodes = pl.concat(keys).rank("dense").to_numpy().reshape(len(keys), -1)
    firsts, size = np.tile(nodes[0], len(keys)), nodes.max() + 1
    links = coo_array((np.ones(nodes.size), (firsts, nodes.ravel())), shape=(size, size))
    return pl.Series(connected_components(links, directed=False)[1][nodes[0]])
