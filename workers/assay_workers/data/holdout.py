"""A test set for a dataset that has none."""

import numpy as np
import polars as pl

from assay_shared.errors import InputError
from assay_workers.text.minhash import near_duplicate_groups

LEAKY_SIMILARITY = 0.85
"""Looser than for dropping duplicates: keeping two texts on one side costs nothing if wrong."""


def hold_out(rows: pl.DataFrame, share: float, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Training and test rows: the latest by `time`, whole groups, or a share of each class.

    In the last case equal and nearly equal texts stay on one side.
    """
    if "time" in rows.columns:
        held, kind = _latest(rows["time"], share), "times"
    elif "group" in rows.columns:
        held, kind = _whole_clusters(group_numbers(rows), pl.lit(0), share, seed), "groups"
    else:
        clusters = pl.Series(near_duplicate_groups(rows["text"], LEAKY_SIMILARITY))
        held, kind = _whole_clusters(clusters, pl.lit(rows["label"]), share, seed), "texts"
    if not held.any():
        raise InputError(f"There are too few different {kind} to hold out a test set. Give `test`.")
    train, test = rows.filter(~held), rows.filter(held)
    if set(test["label"].unique()).isdisjoint(train["label"].unique()):
        # Every model would score 0, and so any change would seem harmless.
        raise InputError(
            f"The {kind} that were held out have only classes that the other rows lack, such as "
            f"{test['label'][0]!r:.80}. Hold out by another column, or give `test`."
        )
    return train, test


def group_numbers(rows: pl.DataFrame) -> pl.Series:
    """A number for each value of `group`. A row without one stands alone."""
    first = pl.when(pl.col("group").is_not_null()).then(pl.col("number").first().over("group"))
    return rows.select(first.otherwise("number")).to_series()


def _latest(times: pl.Series, share: float) -> pl.Series:
    """Cut between two times, where that comes nearest to the share."""
    cuts = times.rename("time").value_counts().sort("time", descending=True).head(-1)
    if cuts.is_empty():
        return pl.repeat(False, len(times), eager=True)
    nearest = (cuts["count"].cum_sum() - share * len(times)).abs().arg_min()
    return times >= float(cuts["time"][nearest or 0])


def _whole_clusters(clusters: pl.Series, strata: pl.Expr, share: float, seed: int) -> pl.Series:
    """From each stratum take clusters at random until the share is reached, but never all."""
    rows = clusters.to_frame("cluster").with_columns(stratum=strata)
    sizes = rows.group_by("cluster", maintain_order=True).agg(
        pl.col("stratum").first(), size=pl.len()
    )
    size, wanted = pl.col("size"), share * pl.col("size").sum().over("stratum")
    shuffled = sizes[np.random.default_rng(seed).permutation(len(sizes))]
    # One that overshoots by itself goes last, or it could be the whole test set.
    queue = shuffled.sort(pl.when(size > wanted).then(size).otherwise(0), maintain_order=True)
    place = pl.int_range(pl.len()).over("stratum")
    fits = (place == 0) | (size.cum_sum().over("stratum") - size / 2 <= wanted)
    held = queue.filter(fits, place < pl.len().over("stratum") - 1)
    return clusters.is_in(held["cluster"].implode())
