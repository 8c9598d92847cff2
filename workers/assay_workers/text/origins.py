"""Which text was a rewritten one made from? Edits keep some of the rare words."""

import numpy as np
import polars as pl

from assay_shared.arrays import Floats, Ints
from assay_workers.jit import kernel
from assay_workers.text.tfidf import Sparse, count_tokens, inverse_frequencies, weigh
from assay_workers.text.tokens import tokenize

_LEAST_SHARED = 0.6
# Only a text's rarest tokens are looked up, which keeps the search linear in texts.
_MOST_LOOKED_UP = 3_000


def find_origins(edited: pl.Series, originals: pl.Series, least: float = _LEAST_SHARED) -> Ints:
    """For each edited text, the place of the most similar original, or -1.

    The share `least` of one must lie within the other, so cut and extended texts are both found.
    """
    from scipy.sparse import csr_array

    tokens = tokenize(pl.concat([originals, edited]))
    parts = np.split(np.arange(len(tokens)), [len(originals)])
    every_token = np.arange(len(tokens.lexicon))
    rarity = inverse_frequencies(count_tokens(tokens, every_token))
    theirs, ours = (weigh(count_tokens(tokens.take(part), every_token), rarity) for part in parts)
    shape = len(originals), theirs.width
    index = csr_array((theirs.values, theirs.columns, theirs.bounds), shape=shape).tocsc()
    return _search(ours, theirs, index.indptr, index.indices, index.data, least)


@kernel
def _search(
    ours: Sparse, theirs: Sparse, bounds: Ints, holders: Ints, values: Floats, least: float
) -> Ints:
    """Token `t` is in the originals `holders[bounds[t]:bounds[t + 1]]`."""
    origins = np.full(len(ours.bounds) - 1, -1, np.int64)
    scores, weights = np.zeros(len(theirs.bounds) - 1), np.zeros(ours.width)
    scored = np.empty(_MOST_LOOKED_UP, np.int64)
    for text in range(len(origins)):
        own = slice(ours.bounds[text], ours.bounds[text + 1])
        columns = ours.columns[own]
        weights[columns] = ours.values[own]
        count = 0
        for column in columns[np.argsort(bounds[columns + 1] - bounds[columns], kind="mergesort")]:
            start = bounds[column]
            for at in range(start, min(bounds[column + 1], start + _MOST_LOOKED_UP - count)):
                scores[holders[at]] += weights[column] * values[at]
                scored[count] = holders[at]
                count += 1
        if count:
            best = scored[scores[scored[:count]].argmax()]
            if _shared(weights, theirs, best) >= least:
                origins[text] = best
        scores[scored[:count]] = 0
        weights[columns] = 0
    return origins


@kernel
def _shared(weights: Floats, theirs: Sparse, original: int) -> float:
    """How much of either text's weight is on tokens that both have. Each has 1 in all."""
    of_ours = of_theirs = 0.0
    for at in range(theirs.bounds[original], theirs.bounds[original + 1]):
        weight = weights[theirs.columns[at]]
        if weight > 0:
            of_ours += weight**2
            of_theirs += theirs.values[at] ** 2
    return max(of_ours, of_theirs)
