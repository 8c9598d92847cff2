"""Luck that is drawn from what a token or a text is and not from where it stands.

Two arms of one seed then start alike and meet their common rows in the same order, so most of that
luck cancels when they are compared.
"""

import numpy as np
from numpy.typing import NDArray

from assay_shared.arrays import Floats, Ints
from assay_workers.jit import kernel
from assay_workers.text.tokens import Tokens

Hashes = NDArray[np.uint64]


def normal_rows(hashes: Hashes, width: int, rng: np.random.Generator) -> Floats:
    """A row of N(0, 1) values for each hash, resampled from one pool of draws."""
    return _resample(hashes, width, rng.standard_normal(2**16, np.float32))


def shuffles(tokens: Tokens, count: int, rng: np.random.Generator) -> Ints:
    """Random orders of the texts. Taking a text out leaves the others in their order."""
    keys = _text_hashes(tokens.ids, tokens.starts, tokens.ends, tokens.lexicon.hashes)
    by_key = _order(keys)
    salts = rng.integers(2**63, size=count, dtype=np.uint64)
    return by_key[_order(_lots(keys[by_key], salts))]


def _order(hashes: Hashes) -> Ints:
    """A stable argsort by the high bits. With its place in the low ones, a plain sort does that."""
    low = np.uint64(2 ** hashes.shape[-1].bit_length() - 1)
    placed = hashes & ~low | np.arange(hashes.shape[-1], dtype=np.uint64)
    placed.sort()
    return (placed & low).astype(np.int64)


@kernel
def _scramble(state: np.uint64) -> np.uint64:
    """One step of the SplitMix64 generator."""
    state += np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@kernel
def _resample(hashes: Hashes, width: int, pool: Floats) -> Floats:
    rows = np.empty((len(hashes), width), np.float32)
    for row, start in enumerate(hashes):
        for column in range(width):
            rows[row, column] = pool[_scramble(start + np.uint64(column)) >> np.uint64(48)]
    return rows


@kernel
def _text_hashes(ids: Ints, starts: Ints, ends: Ints, hashes: Hashes) -> Hashes:
    keys = np.zeros(len(starts), np.uint64)
    for text in range(len(starts)):
        for token in ids[starts[text] : ends[text]]:
            keys[text] += hashes[token]
    return keys


@kernel
def _lots(sorted_keys: Hashes, salts: Hashes) -> Hashes:
    """A random number for each salt and text. Each copy of a text draws its own."""
    lots = np.empty((len(salts), len(sorted_keys)), np.uint64)
    own = np.uint64(0)
    for text, key in enumerate(sorted_keys):
        own = _scramble(own if text and key == sorted_keys[text - 1] else key)
        for epoch, salt in enumerate(salts):
            lots[epoch, text] = _scramble(own ^ salt)
    return lots
