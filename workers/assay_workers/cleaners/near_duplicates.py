"""Step `near_duplicates`: drop copies that differ by case, spacing, typos or a signature."""

import numpy as np
import polars as pl

from assay_shared.arrays import Floats, Ints
from assay_workers.cleaners.duplicates import keep_one_of_each, label_parts
from assay_workers.jit import kernel
from assay_workers.options import Share
from assay_workers.text.minhash import DEFAULT_THRESHOLD, find_near_duplicates
from assay_workers.text.tokens import tokenize


def near_duplicates(
    rows: pl.DataFrame, *, threshold: Share = DEFAULT_THRESHOLD, across_labels: bool = False
) -> pl.DataFrame:
    """Keep the best-written row of each group.

    A small edit can change the label, so labels must agree unless `across_labels`.
    """
    found = find_near_duplicates(rows["text"], label_parts(rows, across_labels), threshold)
    tokens = tokenize(rows["text"])
    rarity = _rarity(tokens.ids, tokens.starts, tokens.ends, np.bincount(tokens.ids))
    text = pl.col("text")
    return keep_one_of_each(
        rows.hstack(found).with_columns(rarity=rarity),
        pl.col("rarity"),
        text.str.len_bytes(),
        (text == text.str.to_uppercase()) | (text == text.str.to_lowercase()),
        text.str.count_matches(r"\p{Lu}"),
        reason="near_duplicate",
    )


@kernel
def _rarity(ids: Ints, starts: Ints, ends: Ints, counts: Ints) -> Floats:
    """A sum over each text's tokens that a typo, a lost space and a signature all raise."""
    rarity = np.zeros(len(starts))
    for text in range(len(starts)):
        for token in ids[starts[text] : ends[text]]:
            rarity[text] += 1 / counts[token] ** 2
    return rarity
