"""Defects `leakage`: test rows in the training data, which inflate the score."""

import numpy as np
import polars as pl

from assay_workers.defects.damage import added
from assay_workers.options import Share


def leakage(
    rows: pl.DataFrame, *, rng: np.random.Generator, test: pl.DataFrame, rate: Share = 0.2
) -> pl.DataFrame:
    """Distinct test rows under their own labels. The rate is a share of the test rows."""
    return added(test[rng.choice(len(test), round(rate * len(test)), replace=False)])
