"""Near-duplicates in any script: MinHash proposes pairs, and `similarity` judges them.

Texts are taken shortest first. Each joins the most similar of the originals before it, or becomes
an original. So every text is similar to its group's original itself, chains of small changes do
not merge, and the order of the rows plays no part.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assay_shared.arrays import Floats, Ints
from assay_workers.jit import kernel
from assay_workers.text.folding import fold_unsigned
from assay_workers.text.similarity import Utf8, similarity

DEFAULT_THRESHOLD = 0.95

# Five bytes are five Latin letters, about three Arabic or Cyrillic ones, or two Chinese.
_SHINGLE_MASK = np.uint64(2**40 - 1)
_BANDS, _BAND_SIZE = 32, 4
_HASHES = _BANDS * _BAND_SIZE
# A template puts thousands of texts in one bucket. Copies also meet in emptier ones.
_CANDIDATES_PER_BAND = 2
_LEAST_SHARED_HASHES = _HASHES // 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.random.PCG64(0).random_raw(_HASHES).astype(np.uint32) | np.uint32(1)


def near_duplicate_groups(texts: pl.Series, threshold: float = DEFAULT_THRESHOLD) -> Ints:
    """A number for each text, shared by its near-duplicates, whatever the order of the texts."""
    return find_near_duplicates(texts, np.zeros(len(texts), np.int64), threshold)[
        "group"
    ].to_numpy()


def find_near_duplicates(texts: pl.Series, parts: Ints, threshold: float) -> pl.DataFrame:
    """For each text, its `group` and its `similarity` to the group's original, which is 1 only
    for the original and its equals. No group spans two parts.
    """
    ordered = (
        pl.DataFrame({"folded": fold_unsigned(texts), "part": parts.astype(np.int64)})
        .with_row_index("place")
        .with_columns(size=pl.col("folded").str.len_bytes().cast(pl.Int64))
        .sort("part", "size", "folded")
    )
    is_new = ordered.select(
        pl.any_horizontal(pl.col("part", "folded").ne_missing(pl.col("part", "folded").shift()))
    ).to_series()
    distinct = ordered.filter(is_new)
    data = np.frombuffer(b"".join(distinct["folded"].cast(pl.Binary)), np.uint8)
    bounds = np.concatenate([[0], distinct["size"].cum_sum().to_numpy()])
    part = distinct["part"].to_numpy(writable=True)

    sketches, buckets = _sketch(data, bounds, _MULTIPLIERS)
    for band in buckets:
        _link(band, part)
    originals, similarities = _assign(data, bounds, sketches, buckets, threshold)

    of_text = np.empty(len(texts), np.int64)
    of_text[ordered["place"].to_numpy()] = is_new.to_numpy().cumsum() - 1
    return pl.DataFrame({"group": originals[of_text], "similarity": similarities[of_text]})


@kernel
def _sketch(data: Utf8, bounds: Ints, multipliers: Ints) -> tuple[NDArray[np.uint8], Ints]:
    """A byte of each of a text's least hashes, and its bucket in each band."""
    count = len(bounds) - 1
    sketches = np.empty((count, _HASHES), np.uint8)
    buckets = np.empty((_BANDS, count), np.int32)
    least = np.empty(_HASHES, np.uint32)
    for text in range(count):
        least[:] = 2**32 - 1
        shingle = np.uint64(0)
        for byte in data[bounds[text] : bounds[text + 1]]:
            shingle = (shingle << np.uint64(8) | np.uint64(byte)) & _SHINGLE_MASK
            hashed = np.uint32(_mix(shingle) >> np.uint64(32))
            for lane in range(len(multipliers)):
                least[lane] = min(least[lane], np.uint32(hashed * multipliers[lane]))
        for band in range(_BANDS):
            bucket = np.uint64(0)
            for lane in range(band * _BAND_SIZE, (band + 1) * _BAND_SIZE):
                bucket = (bucket + least[lane]) * _MIXER
                sketches[text, lane] = least[lane] >> 1
            buckets[band, text] = bucket >> np.uint64(33)
    return sketches, buckets


@kernel
def _mix(value: np.uint64) -> np.uint64:
    value *= _MIXER
    return (value ^ value >> np.uint64(32)) * _MIXER


@kernel
def _link(band: Ints, parts: Ints) -> None:
    """Replace each text's bucket by the text before it in that bucket and part, or by -1."""
    mask = 1
    while mask < 2 * len(band):
        mask = 2 * mask + 1
    buckets = np.full(mask + 1, -1, np.int32)
    latest = np.full(mask + 1, -1, np.int32)
    first_of_part = 0
    for text in range(len(band)):
        if parts[text] != parts[first_of_part]:
            first_of_part = text
        slot = band[text] & mask
        while buckets[slot] >= 0 and buckets[slot] != band[text]:
            slot = (slot + 1) & mask
        buckets[slot] = band[text]
        band[text] = latest[slot] if latest[slot] >= first_of_part else -1
        latest[slot] = text


@kernel
def _assign(
    data: Utf8, bounds: Ints, sketches: NDArray[np.uint8], previous: Ints, threshold: float
) -> tuple[Ints, Floats]:
    """Each text's original, and its similarity to it."""
    count = len(sketches)
    originals = np.arange(count)
    similarities = np.ones(count)
    last_tried_by = np.full(count, -1, np.int32)
    for text in range(count):
        best = 0.0
        for band in range(_BANDS):
            neighbour = text
            for _ in range(_CANDIDATES_PER_BAND):
                neighbour = previous[band, neighbour]
                if neighbour < 0:
                    break
                original = originals[neighbour]
                if last_tried_by[original] == text:
                    continue
                last_tried_by[original] = text
                shared = 0
                for lane in range(_HASHES):
                    shared += sketches[text, lane] == sketches[original, lane]
                if shared < _LEAST_SHARED_HASHES:
                    continue
                score = similarity(
                    data[bounds[original] : bounds[original + 1]],
                    data[bounds[text] : bounds[text + 1]],
                    threshold,
                )
                if score > best:
                    best, originals[text], similarities[text] = score, original, score
    return originals, similarities
