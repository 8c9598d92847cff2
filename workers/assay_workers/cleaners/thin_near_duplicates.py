"""Step `thin_near_duplicates`: `near_duplicates`, held back where they are part of the data."""

import polars as pl

from assay_workers.cleaners.budget import within_budget
from assay_workers.cleaners.near_duplicates import near_duplicates

_WIDESPREAD_SHARE = 0.03
_CAUTIOUS_SHARE_OF_CLASS = 0.02


def thin_near_duplicates(rows: pl.DataFrame) -> pl.DataFrame:
    """Drop them all if they are widespread, and otherwise only the closest few of each class.

    People do write nearly the same thing twice, and a rare class cannot spare either row.
    """
    found = near_duplicates(rows)
    if found["drop"].sum() >= _WIDESPREAD_SHARE * len(rows):
        return found
    affordable = within_budget(pl.col("confidence"), _CAUTIOUS_SHARE_OF_CLASS)
    by_text = found.join(rows, on="row").sort("text", "row")
    return by_text.with_columns(drop=pl.col("drop") & affordable)
