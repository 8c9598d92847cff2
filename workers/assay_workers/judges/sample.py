"""The rows of a draw that an audit sees."""

from typing import get_args

import numpy as np
import polars as pl

from assay_shared.cleaning.suite import MAX_ROWS_PER_REQUEST
from assay_shared.records.audit import Group

# Changed rows are few, and a proportional sample would say nothing about them.
_SHARES: dict[Group, int] = {"kept": 2, "relabelled": 1, "dropped": 1}
_CONTENTLESS_DEFECTS = ["blanks", "junk"]


def describe_rows(account: pl.DataFrame, source: pl.DataFrame) -> pl.DataFrame:
    """Each row of an expanded account as the cleaner left it, with what the model is not told.

    So a relabelled row has its new label, and its score says whether the repair was right.
    """
    truth = source.select(pl.col("text", "label").gather(account["origin"]))
    group = (
        pl.when(~pl.col("kept"))
        .then(pl.lit("dropped"))
        .when(pl.col("label") != pl.col("given_label"))
        .then(pl.lit("relabelled"))
        .otherwise(pl.lit("kept"))
    )
    defect = pl.col("defect")
    is_a_copy = pl.col("added") & pl.col("origin").is_not_null()
    spoiled = (
        pl.when(defect.is_in(_CONTENTLESS_DEFECTS) | (pl.col("label") != truth["label"]))
        .then(True)
        .when(defect.is_null() | is_a_copy | (pl.col("text") == truth["text"]))
        .then(False)
    )
    return account.select(
        "row",
        "number",
        "text",
        "label",
        group=group.cast(pl.Enum(get_args(Group))),
        spoiled=pl.when(defect.is_not_null().any()).then(spoiled),
    )


def audit_sample(rows: pl.DataFrame, size: int, seed: int) -> pl.DataFrame:
    """Up to `size` rows, in an order that hides their groups. A larger sample holds a smaller.

    Groups take turns by their shares. Within one, classes are in proportion, and every row is as
    likely as any other.
    """
    rng = np.random.default_rng(seed)
    shuffled = rows[rng.permutation(len(rows))].with_columns(luck=rng.random(len(rows)))
    place = pl.int_range(pl.len())
    spaced_evenly = ((place + pl.col("luck").first()) / pl.len()).over("group", "label")
    turn = place.over("group") / pl.col("group").replace_strict(_SHARES)
    chosen = shuffled.sort(spaced_evenly).sort(turn, "group").head(size)
    # Mixed within each request only, so that asking for more rows reuses the replies so far.
    mixed = chosen.with_columns(luck=rng.random(len(chosen)))
    return mixed.sort(place // MAX_ROWS_PER_REQUEST, "luck").drop("luck")
