"""Versions of a training file, which share one test set and must not have seen it."""

import numpy as np
import polars as pl

from assay_workers.data.holdout import LEAKY_SIMILARITY
from assay_workers.text.equality import TRIMMED
from assay_workers.text.minhash import near_duplicate_groups


def without_test_rows(
    versions: list[pl.DataFrame], test: pl.DataFrame, whole: pl.DataFrame | None
) -> list[pl.DataFrame]:
    """Each version less the test rows and their near-duplicates.

    `whole` is the file that the test rows were held out of, if they were. Then a rewritten test
    row is also known by its id, group or time, or by its place.
    """
    tables = [test, *versions]
    twins = near_duplicate_groups(pl.concat([rows["text"] for rows in tables]), LEAKY_SIMILARITY)
    of_test, of_first, *of_others = np.split(twins, np.cumsum([len(rows) for rows in tables])[:-1])
    remaining = []
    for rows, of_version in zip(versions, [of_first, *of_others], strict=True):
        seen = [pl.lit(pl.Series(np.isin(of_version, of_test)))]
        if whole is not None:
            seen += [
                pl.col(key).is_in(test[key].implode())
                for key in ("id", "group")
                if key in test.columns
            ]
            if "time" in test.columns:
                seen.append(pl.col("time") >= test["time"].min())
            if _in_same_places(rows, whole):
                is_new = pl.Series(~np.isin(of_version, of_first))
                seen.append(pl.col("number").is_in(test["number"].implode()) & is_new)
        remaining.append(rows.remove(pl.any_horizontal(seen)))
    return remaining


def labels_in(version: pl.DataFrame, test: pl.DataFrame, whole: pl.DataFrame) -> pl.Series:
    """The label that a version gives each test row, or the row's own if it lacks the row."""
    keys = [pl.col("id")] if "id" in test.columns else []
    keys += [TRIMMED, *([pl.col("number")] if _in_same_places(version, whole) else [])]
    found = []
    for key in keys:
        offered = version.group_by(key.alias("key")).agg(offered=pl.col("label").sort())
        matched = test.select("label", key=key).join(offered, "key", "left", maintain_order="left")
        agrees = pl.col("offered").list.contains(pl.col("label"))
        choice = pl.when(agrees).then("label").otherwise(pl.col("offered").list.first())
        found.append(matched.select(choice).to_series())
    return pl.select(pl.coalesce(*found, test["label"])).to_series()


def _in_same_places(version: pl.DataFrame, whole: pl.DataFrame) -> bool:
    """Whether a version looks like the file edited row by row, and in the same order."""
    if "id" in whole.columns or not version["number"].equals(whole["number"]):
        return False
    unchanged = (
        version.select(TRIMMED).to_series().is_in(whole.select(TRIMMED).to_series().implode())
    )
    in_place = version.select(TRIMMED).to_series() == whole.select(TRIMMED).to_series()
    same_labels = int((version["label"] == whole["label"]).sum())
    return bool((in_place | ~unchanged).all()) and same_labels > 0.75 * len(whole)
