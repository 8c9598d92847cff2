"""Pairs of a more fluent text and a less fluent one: the one in the lower layer is chosen."""

import numpy as np
import polars as pl

from assay_shared.fluency.building import Pairs
from assay_workers.fluency.candidates import luck


def paired(rows: pl.DataFrame, policy: Pairs, seed: int) -> pl.DataFrame:
    """`chosen_id` and `rejected_id`, for the rows of one split. A parent need not be among them."""
    edited = rows.filter(pl.col("layer") > 0)
    if policy == "layers":
        both = rows.select("source", "id", "layer").join(edited, on="source", suffix="_rejected")
        unequal = both.filter(pl.col("layer") < pl.col("layer_rejected"))
        return unequal.select(chosen_id="id", rejected_id="id_rejected")
    if policy == "across_sources":
        layers = edited.partition_by("layer") or [edited]
        return pl.concat(_across_sources(layer, rows, seed) for layer in layers)
    return edited.select(chosen_id="parent" if policy == "parent" else "source", rejected_id="id")


def _across_sources(rejected: pl.DataFrame, rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """One partner for each candidate of a layer, from a lower layer of any other source."""
    pool = rows.filter(pl.col("layer") < (rejected["layer"].first() or 0)).sort("source", "id")
    if pool["source"].n_unique() < 2:
        return rejected.clear().select(chosen_id="id", rejected_id="id")
    start, stop = (
        pool["source"].search_sorted(rejected["source"], side).to_numpy().astype(np.uint64)
        for side in ("left", "right")
    )
    places = luck(rejected["id"], seed, "partner").to_numpy() % (len(pool) - (stop - start))
    places += (places >= start) * (stop - start)  # Step over the candidate's own source.
    return rejected.select(chosen_id=pool["id"].gather(places), rejected_id="id")
