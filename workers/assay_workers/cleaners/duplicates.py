"""What the steps that drop inexact duplicates share."""

import numpy as np
import polars as pl

from assay_shared.arrays import Ints


def label_parts(rows: pl.DataFrame, across_labels: bool) -> Ints:
    """A number for each row. Only rows that share it may be merged."""
    if across_labels:
        return np.zeros(len(rows), np.int64)
    return rows["label"].to_physical().cast(pl.Int64).fill_null(-1).to_numpy()


def keep_one_of_each(grouped: pl.DataFrame, *least: pl.Expr, reason: str) -> pl.DataFrame:
    """Keep the row of each `group` that sorts first by `least`.

    Row order decides only between rows that are the same in text and label. The confidence is a
    row's `similarity` to its group's centre, or the kept row's if that is less.
    """
    ranked = grouped.filter(pl.col("group").is_duplicated()).sort(*least, "text", "label", "row")
    copies = ranked.select(
        "row",
        duplicate_of=pl.col("row").first().over("group"),
        confidence=pl.min_horizontal("similarity", pl.col("similarity").first().over("group")),
    ).filter(pl.col("row") != pl.col("duplicate_of"))
    return drop_copies(grouped, copies, reason=reason)


def drop_copies(rows: pl.DataFrame, copies: pl.DataFrame, *, reason: str) -> pl.DataFrame:
    """A step's result, from the `row`, `duplicate_of` and `confidence` of the rows to drop."""
    return (
        rows.select("row")
        .join(copies, on="row", how="left", maintain_order="left")
        .with_columns(drop=pl.col("duplicate_of").is_not_null(), reason=pl.lit(reason))
    )
