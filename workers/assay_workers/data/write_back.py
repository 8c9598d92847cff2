"""A cleaner's decisions, applied to the user's own table."""

import polars as pl

from assay_shared.errors import InputError
from assay_shared.suite import Dataset
from assay_workers.data.columns import column, select_rows
from assay_workers.data.draws import changes, make_account
from assay_workers.data.tables import Table


def write_back(
    table: Table, dataset: Dataset, labelled: pl.DataFrame, decided: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The kept rows with all their columns, and the changes. `decided` is about `labelled`."""
    labels = column(table, dataset.label, "label")
    typed = select_rows(table, dataset).with_columns(cell=labels)
    account = make_account(labelled, decided).with_columns(
        pl.col("label", "given_label").cast(pl.String)
    )
    kept = account.filter("kept").join(
        typed.select("number", "cell", typed_label="label"), "number", maintain_order="left"
    )

    # A class is written as its commonest cell, which also has the column's type.
    spellings = typed.group_by("label", "cell", maintain_order=True).len()
    cells = spellings.group_by("label").agg(usual=pl.col("cell").get(pl.col("len").arg_max()))
    kept = kept.join(cells, "label", maintain_order="left")
    rows = table.rows[kept["number"] - 1].with_columns(kept["usual"].alias(labels.name))
    if (rewritten := kept["text"] != kept["given_text"]).any():
        if len(dataset.text) > 1:
            raise InputError("This cleaner rewrites text, so it can be given only one text column.")
        texts = rows[column(table, dataset.text[0], "text").name].cast(pl.String)
        rows = rows.with_columns(
            pl.when(rewritten).then(kept["text"]).otherwise(texts).alias(texts.name)
        )

    respelled = kept.filter(pl.col("action").is_null(), pl.col("cell") != pl.col("usual"))
    unlabelled = typed.filter(pl.col("label").is_null())
    every_change = [
        changes(account),
        _changes_on_reading(unlabelled, "dropped", "missing_label"),
        _changes_on_reading(respelled, "relabelled", "label_spelling").with_columns(
            old_label=respelled["cell" if labels.dtype == pl.String else "typed_label"],
            new_label=respelled["label"],
        ),
    ]
    return rows, pl.concat(every_change, how="diagonal").sort("row")


def _changes_on_reading(rows: pl.DataFrame, action: str, reason: str) -> pl.DataFrame:
    return rows.select(pl.col("number").alias("row"), "^(id|text)$").with_columns(
        action=pl.lit(action), step=pl.lit("read"), reason=pl.lit(reason), confidence=1.0
    )
