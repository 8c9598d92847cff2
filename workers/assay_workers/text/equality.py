"""When two texts count as equal."""

import numpy as np
import polars as pl
import xxhash
from numpy.typing import NDArray

TRIMMED = pl.col("text").str.strip_chars()
"""Texts are exact duplicates if this is equal, and empty if this is."""


def stable_hashes(texts: pl.Series) -> NDArray[np.uint64]:
    """The same on any machine and in any version, which polars' own hashes are not."""
    encoded = texts.cast(pl.Binary).to_list()
    return np.fromiter(map(xxhash.xxh3_64_intdigest, encoded), np.uint64, len(encoded))
