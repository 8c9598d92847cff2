"""Richer features than single tokens: also pairs of tokens, and pieces of them."""

import numpy as np
import polars as pl

from assay_shared.arrays import Floats, Ints
from assay_workers.jit import kernel
from assay_workers.text.tfidf import Sparse, count_terms, inverse_frequencies, weigh
from assay_workers.text.tokens import tokenize

_PIECE_CHARACTERS = 4
# Pieces let "refunds" learn from "refunded". They triple the work, and in more tokens than this
# the words that matter are common enough to do without.
_MOST_TOKENS_FOR_PIECES = 500_000
_MOST_TERMS = 2**17
_MOST_PAIR_BUCKETS = 2**22
# A token has several pieces, which together should weigh about as much as it does.
_TOKEN_WEIGHT, _PIECE_WEIGHT, _PAIR_WEIGHT = 1.0, 0.6, 0.7


def ngram_features(texts: pl.Series) -> Sparse:
    """TF-IDF rows of the commonest terms. A term that occurs once links no two texts."""
    counts, weights = _count(texts)
    return weigh(counts, weights * inverse_frequencies(counts))


def _count(texts: pl.Series) -> tuple[Sparse, Floats]:
    """Also each term's weight, by its kind. On return, the stream of terms is freed."""
    tokens = tokenize(texts)
    words = tokens.lexicon.words
    piece_bounds, pieces = _pieces(words, wanted=len(tokens.ids) <= _MOST_TOKENS_FOR_PIECES)
    first_pair = len(words) + int(pieces.max(initial=0)) + 1
    terms = first_pair + min(16 * (len(tokens.ids) + len(texts)), _MOST_PAIR_BUCKETS)
    ids, bounds = _terms(
        tokens.ids, tokens.starts, tokens.ends, piece_bounds, pieces + len(words), first_pair, terms
    )

    occurrences = np.zeros(terms, np.int32)
    np.add.at(occurrences, ids, np.int32(1))
    repeated = np.flatnonzero(occurrences > 1)
    known = repeated[np.argsort(-occurrences[repeated], kind="stable")[:_MOST_TERMS]]
    counts = count_terms(ids, bounds[:-1], bounds[1:], known, terms)
    return counts, np.select(
        [known < len(words), known < first_pair], [_TOKEN_WEIGHT, _PIECE_WEIGHT], _PAIR_WEIGHT
    )


def _pieces(words: pl.Series, *, wanted: bool) -> tuple[Ints, Ints]:
    """Word `i` has the pieces numbered `pieces[bounds[i]:bounds[i + 1]]`."""
    padded = " " + words + " "
    counts = (padded.str.len_chars().to_numpy().astype(np.int64) - _PIECE_CHARACTERS + 1).clip(1)
    counts *= wanted
    bounds = np.insert(counts.cumsum(), 0, 0)
    word_of = np.arange(len(words)).repeat(counts)
    offsets = pl.Series(np.arange(len(word_of)) - bounds[word_of])
    pieces = padded.gather(word_of).str.slice(offsets, _PIECE_CHARACTERS)
    return bounds, pieces.rank("dense").to_numpy().astype(np.int64)


@kernel
def _terms(
    ids: Ints,
    starts: Ints,
    ends: Ints,
    piece_bounds: Ints,
    pieces: Ints,
    first_pair: int,
    terms: int,
) -> tuple[Ints, Ints]:
    """Each text's tokens, pieces and pairs. Its start and its end pair with a token too."""
    bounds = np.zeros(len(starts) + 1, np.int64)
    for text in range(len(starts)):
        size = 1
        for token in ids[starts[text] : ends[text]]:
            size += 2 + piece_bounds[token + 1] - piece_bounds[token]
        bounds[text + 1] = bounds[text] + size
    stream = np.empty(bounds[-1], np.int32)
    for text in range(len(starts)):
        at, previous = bounds[text], -1
        for token in ids[starts[text] : ends[text]]:
            stream[at], stream[at + 1] = token, _pair(previous, token, first_pair, terms)
            at, previous = at + 2, token
            for piece in pieces[piece_bounds[token] : piece_bounds[token + 1]]:
                stream[at] = piece
                at += 1
        stream[at] = _pair(previous, -1, first_pair, terms)
    return stream, bounds


@kernel
def _pair(left: int, right: int, lowest: int, limit: int) -> int:
    """Fibonacci hashing, scaled from 32 bits to the range."""
    mixed = np.uint64((left + 1 << 32) + right + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return lowest + (int(np.int64(mixed >> np.uint64(32))) * (limit - lowest) >> 32)
