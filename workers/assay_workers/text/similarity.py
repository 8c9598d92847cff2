"""How alike two texts are, as a copy and its original: by the edits between them.

Shared n-grams cannot tell a copy with two typos from another sentence with one word changed, and
short texts on one topic are full of those. Counting edits can.
"""

import numpy as np
from numpy.typing import NDArray

from assay_shared.arrays import Ints
from assay_workers.jit import kernel

type Utf8 = NDArray[np.uint8]

# Another amount, date or order number is another fact, however few digits it takes.
_OTHER_NUMBERS_EDITS = 10
# The search takes the square of this in steps.
_MOST_EDITS = 2000


@kernel
def similarity(shorter: Utf8, longer: Utf8, threshold: float) -> float:
    """One less the edits per byte of the shorter folded text, or 0 if that is under `threshold`.

    An edit adds, removes or replaces a character, or swaps two. Counting against bytes lets a
    Chinese sentence, which has a third as many characters, hold as many typos as an English one.
    """
    size = len(shorter)
    allowed = min(int((1 - threshold) * size + 1e-9), _MOST_EDITS)
    if allowed == 0 or len(longer) - size > 4 * allowed:
        return 0.0
    penalty = _OTHER_NUMBERS_EDITS * (_hash_digits(shorter) != _hash_digits(longer))
    edits = penalty + _count_edits(_characters(shorter), _characters(longer), allowed - penalty)
    return 1 - edits / size if edits <= allowed else 0.0


@kernel
def _characters(text: Utf8) -> Ints:
    """Each character's bytes as one number."""
    characters = np.empty(len(text), np.int64)
    count = 0
    for byte in text:
        if byte & 0xC0 == 0x80:
            characters[count - 1] = characters[count - 1] << 8 | byte
        else:
            characters[count] = byte
            count += 1
    return characters[:count]


@kernel
def _count_edits(first: Ints, second: Ints, limit: int) -> int:
    """The fewest edits that make one text the other, or `limit + 1` if it takes more.

    Ukkonen's method: `reached[middle + shift]` is how much of `first` the edits so far can match,
    with `second` ahead by `shift`.
    """
    if abs(len(first) - len(second)) > limit:
        return limit + 1
    middle = limit + 1
    reached = np.full(2 * middle + 1, -1, np.int64)
    for edits in range(limit + 1):
        behind = -1
        for shift in range(-min(edits, len(first)), min(edits, len(second)) + 1):
            before, ahead = reached[middle + shift], reached[middle + shift + 1]
            stop = min(len(first), len(second) - shift)
            swapped = (
                max(0, -shift) <= before < stop - 1
                and first[before] == second[before + shift + 1]
                and first[before + 1] == second[before + shift]
            )
            at = min(max(behind, before + 1 + swapped, ahead + 1), stop)
            while at < stop and first[at] == second[at + shift]:
                at += 1
            if at == len(first) and at + shift == len(second):
                return edits
            behind, reached[middle + shift] = before, at
    return limit + 1


@kernel
def _hash_digits(text: Utf8) -> int:
    digits = 0
    for byte in text:
        if 0x30 <= byte <= 0x39:
            digits = digits * 1_000_003 + byte
    return digits
