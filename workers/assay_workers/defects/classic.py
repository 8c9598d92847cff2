"""The three kinds of defects in the classic protocol. Each rate is a share of the source rows."""

import numpy as np
import polars as pl

from assay_workers.defects.damage import added
from assay_workers.defects.labels import any_labels, other_labels
from assay_workers.options import Multiple, Share

_BLANK_TEXTS = (" ", "   ", "\t", "\n", " \n ")


def conflicts(rows: pl.DataFrame, *, rng: np.random.Generator, rate: Share = 0.4) -> pl.DataFrame:
    """Copies of distinct rows, each under a wrong label."""
    copies = rows[rng.choice(len(rows), round(rate * len(rows)), replace=False)]
    return added(copies.with_columns(label=other_labels(copies["label"], rows["label"], rng)))


def skew(rows: pl.DataFrame, *, rng: np.random.Generator, rate: Multiple = 0.4) -> pl.DataFrame:
    """Copies, drawn with replacement, of the largest class (the first, among equals)."""
    largest = rows.filter(pl.col("label") == rows["label"].mode().sort()[0])
    return added(largest[rng.integers(len(largest), size=round(rate * len(rows)))])


def blanks(rows: pl.DataFrame, *, rng: np.random.Generator, rate: Multiple = 0.1) -> pl.DataFrame:
    """Rows of white space with random labels."""
    count = round(rate * len(rows))
    texts = pl.Series(_BLANK_TEXTS).gather(rng.integers(len(_BLANK_TEXTS), size=count))
    return added(pl.DataFrame({"text": texts, "label": any_labels(rows["label"], count, rng)}))
