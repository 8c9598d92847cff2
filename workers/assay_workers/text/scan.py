"""Finding the tokens in UTF-8 bytes.

A regular expression would build a string for every token. These kernels only note where each one
lies. An unsigned index spares numba a check for a negative one, which counts at every byte.
"""

import sys

import numpy as np
from numpy.typing import NDArray

from assay_shared.arrays import Bools, Ints
from assay_workers.jit import kernel

Bytes = NDArray[np.uint8]

# What a character does.
GAP = 0
WORD = 1
"""A run of these is one token."""
SYMBOL = 2
"""A token by itself."""
UNSPACED = 3
"""A token by itself, and another together with one just before it."""

CODE_POINTS = sys.maxunicode + 1


@kernel
def characters_in(data: Bytes) -> Bools:
    """Whether each code point may occur. ASCII is assumed to."""
    present = np.zeros(CODE_POINTS, np.bool_)
    present[:0x80] = True
    for place, byte in enumerate(data):
        if byte >= 0xC0:
            present[_decode(data, place)[0]] = True
    return present


@kernel
def find_spans(data: Bytes, roles: Bytes) -> tuple[Ints, Ints]:
    """The first byte of each token, and the byte after its last. `data` must end in a gap."""
    # There are fewer tokens than bytes, and pages that are never written cost nothing.
    starts, ends = np.empty(len(data), np.uint32), np.empty(len(data), np.uint32)
    count = place = start = 0
    previous = GAP
    while place < len(data):
        code, size = np.int64(data[np.uint64(place)]), 1
        if code >= 0x80:
            code, size = _decode(data, place)
        role = roles[np.uint64(code)]
        # The processor cannot predict where words end. So always write, and count if one did.
        starts[np.uint64(count)], ends[np.uint64(count)] = start, place
        count += (previous == WORD) & (role != WORD)
        if role >= SYMBOL:
            starts[count], ends[count] = place, place + size
            count += 1
            if role == previous == UNSPACED:
                starts[count], ends[count] = start, place + size
                count += 1
        start = start if (previous == WORD) & (role == WORD) else place
        place, previous = place + size, role
    return starts[:count], ends[:count]


@kernel
def _decode(data: Bytes, place: int) -> tuple[np.int64, int]:
    """The code point beyond ASCII that starts here, and its size in bytes."""
    lead = np.int64(data[place])
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code = lead & (0x7F >> size)
    for offset in range(1, size):
        code = code << 6 | data[place + offset] & 0x3F
    return code, size
