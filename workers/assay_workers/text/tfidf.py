"""Texts as sparse rows of sublinear TF-IDF."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from assay_shared.arrays import Floats, Ints
from assay_workers.jit import kernel
from assay_workers.text.tokens import Tokens


class Sparse(NamedTuple):
    """Row `i` has `values[bounds[i]:bounds[i + 1]]`, in those places of `columns`."""

    bounds: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    values: NDArray[np.float32]
    width: int

    @property
    def height(self) -> int:
        return len(self.bounds) - 1


def count_tokens(tokens: Tokens, known: Ints) -> Sparse:
    """How often each text has each of the `known` tokens. Others are left out."""
    return count_terms(tokens.ids, tokens.starts, tokens.ends, known, len(tokens.lexicon))


@kernel
def inverse_frequencies(counts: Sparse) -> Floats:
    """Smoothed as in scikit-learn: as if one more text held every term."""
    texts_with, weights = np.ones(counts.width), np.empty(counts.width)
    for column in counts.columns:
        texts_with[column] += 1
    for column in range(counts.width):
        weights[column] = 1 + np.log(len(counts.bounds) / texts_with[column])
    return weights


@kernel
def weigh(counts: Sparse, weights: Floats) -> Sparse:
    """Rows of unit length, in proportion to `(1 + log(count)) * weight`."""
    values = np.empty_like(counts.values)
    for row in range(len(counts.bounds) - 1):
        start, end = counts.bounds[row], counts.bounds[row + 1]
        square = 0.0
        for at in range(start, end):
            count = counts.values[at]
            value = weights[counts.columns[at]] * (1 + np.log(count) if count > 1 else 1.0)
            values[at] = value
            square += value * value
        for at in range(start, end):
            values[at] /= np.sqrt(square)
    return Sparse(counts.bounds, counts.columns, values, counts.width)


@kernel
def count_terms(ids: Ints, starts: Ints, ends: Ints, known: Ints, terms: int) -> Sparse:
    """Count the `known` terms in each `ids[start:end]`. Ids are under `terms`."""
    column_of, width = np.full(terms, -1, np.int32), len(known)
    for column in range(width):
        column_of[known[column]] = column
    most = 0
    for text in range(len(starts)):
        most += ends[text] - starts[text]
    bounds = np.zeros(len(starts) + 1, np.uint64)
    columns, values = np.empty(most, np.uint32), np.zeros(most, np.float32)
    latest = np.full(width, -1)  # Where each column was last written.
    used = 0
    for text in range(len(starts)):
        first = used
        for term in ids[starts[text] : ends[text]]:
            column = column_of[term]
            if column < 0:
                continue
            if latest[column] < first:
                latest[column], columns[used] = used, column
                used += 1
            values[latest[column]] += 1
        bounds[text + 1] = used
    return Sparse(bounds, columns[:used], values[:used], width)
