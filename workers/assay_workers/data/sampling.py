"""Samples of rows, without replacement."""

import numpy as np
import polars as pl

from assay_shared.arrays import Ints
from assay_shared.suite import Sampling
from assay_workers.text.luck import shuffles
from assay_workers.text.tokens import Tokens


def sample(
    rows: pl.DataFrame, size: int | None, sampling: Sampling, seed: int, keys: Tokens | None = None
) -> pl.DataFrame:
    """Up to `size` rows. If that is all of them, it is `rows` itself, whatever the seed.

    With `keys`, a row's chance follows its key and not its place, so that tables which share rows
    share most of their samples.
    """
    if size is None:
        return rows
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(rows)) if keys is None else shuffles(keys, 1, rng)[0]
    if sampling == "random":
        chosen = order[:size]
    else:
        labels = rows["label"].to_physical().to_numpy()[order]
        counts = np.bincount(labels)
        quotas = (_equal if sampling == "balanced" else _proportional)(counts, size)
        rank = pl.DataFrame({"label": labels}).select(pl.int_range(pl.len()).over("label"))
        chosen = order[rank.to_series().to_numpy() < quotas[labels]]
    return rows if len(chosen) == len(rows) else rows[np.sort(chosen)]


def _equal(counts: Ints, size: int) -> Ints:
    """The remainder goes to the first classes, and the smallest class caps them all."""
    present = counts > 0
    each, remainder = divmod(size, int(present.sum()))
    if each >= counts[present].min():
        each, remainder = int(counts[present].min()), 0
    quotas: Ints = present * (each + (present.cumsum() <= remainder))
    return quotas


def _proportional(counts: Ints, size: int) -> Ints:
    """One row of every class, then the rest in proportion, by largest remainder."""
    quotas: Ints = np.minimum(counts, 1)
    spare, rest = size - quotas.sum(), counts - quotas
    if spare >= rest.sum():
        return counts
    if spare > 0:
        whole, remainders = np.divmod(rest * spare, rest.sum())
        whole[np.argsort(-remainders, kind="stable")[: spare - whole.sum()]] += 1
        quotas += whole
    return quotas
