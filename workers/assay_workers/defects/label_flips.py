"""Defects `label_flips`: wrong labels in place, with no copy that holds the right one."""

from typing import Literal

import numpy as np
import polars as pl

from assay_shared.arrays import Floats, Ints
from assay_workers.defects.damage import replaced
from assay_workers.defects.labels import other_labels
from assay_workers.options import Share


def label_flips(
    rows: pl.DataFrame,
    *,
    rng: np.random.Generator,
    rate: Share = 0.2,
    to: Literal["uniform", "confusable"] = "uniform",
) -> pl.DataFrame:
    """Move a share of the rows to any other class, or to the one that reads most like theirs."""
    flipped = rows[rng.choice(len(rows), round(rate * len(rows)), replace=False)]
    if to == "uniform":
        labels = other_labels(flipped["label"], rows["label"], rng)
    else:
        labels = _confusable_labels(rows).gather(flipped["row"])
    return replaced(flipped.with_columns(label=labels))


def _confusable_labels(rows: pl.DataFrame) -> pl.Series:
    """For each row, the class whose tokens are most like those of its own."""
    classes = rows["label"].unique().sort()
    class_of = rows["label"].rank("dense").to_numpy() - 1
    similarity = _class_similarity(rows["text"], class_of, len(classes))
    np.fill_diagonal(similarity, -np.inf)
    return classes.gather(similarity.argmax(axis=1)[class_of])


def _class_similarity(texts: pl.Series, class_of: Ints, classes: int) -> Floats:
    """The cosine between each two classes' token counts, with rare tokens weighing more."""
    from scipy import sparse

    from assay_workers.text.tokens import tokenize

    tokens = tokenize(texts)
    places = (class_of.repeat(tokens.ends - tokens.starts), tokens.ids)
    shape = (classes, len(tokens.lexicon))
    counts = sparse.csr_array((np.ones(len(tokens.ids)), places), shape=shape)
    rarity = np.log(1 + len(texts) / counts.sum(axis=0))
    # The root keeps a class's few commonest tokens from deciding alone.
    profiles = counts.sqrt() * rarity
    products = (profiles @ profiles.T).toarray()
    norms = np.sqrt(products.diagonal()).clip(min=1e-9)  # A class may have no tokens.
    return np.asarray(products / np.outer(norms, norms))
