"""The tokens that a model knows."""

import numpy as np

from assay_shared.arrays import Ints
from assay_workers.jit import kernel
from assay_workers.text.tokens import Tokens


def most_frequent(tokens: Tokens, limit: int) -> Ints:
    """The ids of up to `limit` tokens, commonest first.

    Ties go by hash, which depends neither on the order of the texts nor on the alphabet.
    """
    counts = _count(tokens.ids, tokens.starts, tokens.ends, len(tokens.lexicon))
    by_hash = tokens.lexicon.by_hash
    seen = by_hash[counts[by_hash] > 0]
    return seen[np.argsort(-counts[seen], kind="stable")[:limit]]


@kernel
def _count(ids: Ints, starts: Ints, ends: Ints, size: int) -> Ints:
    counts = np.zeros(size, np.int64)
    for text in range(len(starts)):
        for token in ids[starts[text] : ends[text]]:
            counts[token] += 1
    return counts
