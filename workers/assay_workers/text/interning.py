"""Giving equal spans of bytes equal numbers.

A span is read eight bytes at a time, down a trie whose edges are such blocks. Most words fit in
one block, so they cost one look-up in a hash table and no loop over their bytes.
"""

from itertools import count

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assay_shared.arrays import Ints
from assay_workers.jit import kernel
from assay_workers.text.scan import Bytes

_BLOCK = 8
PADDING = b" " * _BLOCK
"""What the bytes must end in, so that a block can be read from any span."""

_ROOT = 0
_CACHED_SLOT_BITS = 19
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def intern(data: Bytes, starts: Ints, ends: Ints) -> tuple[NDArray[np.int32], pl.Series]:
    """Each span's place among the distinct spans, and those, sorted. None holds NUL or a space."""
    # A view in which item `i` is the block that starts at byte `i`.
    blocks = np.ndarray(len(data) - _BLOCK + 1, "<u8", data, strides=1)
    # Words repeat, so a table that fits the processor's cache is nearly always enough.
    for slot_bits in count(min(len(data).bit_length() + 1, _CACHED_SLOT_BITS), 3):
        nodes, span_at = _walk(blocks, starts, ends, slot_bits)
        if len(nodes) == len(starts):
            break
    used = np.flatnonzero(span_at >= 0)
    spelled = _spell(data, starts[span_at[used]], ends[span_at[used]])
    words = pl.Series([spelled.tobytes().decode()]).str.split(" ").explode().head(len(used))
    order = words.arg_sort().to_numpy()
    place_of = np.empty(len(span_at), np.int32)
    place_of[used[order]] = np.arange(len(words))
    return place_of.take(nodes), words.gather(order)


@kernel
def _walk(
    blocks: NDArray[np.uint64], starts: Ints, ends: Ints, slot_bits: int
) -> tuple[Ints, Ints]:
    """The node that each span leads to, and for each node a span that leads to it, or -1.

    It stops at the span that would fill more than half of the slots.
    """
    most_nodes = 1 << slot_bits - 1
    slots = np.full(1 << slot_bits, _ROOT, np.uint32)
    block_of, parent_of = np.empty(most_nodes + 1, np.uint64), np.empty(most_nodes + 1, np.uint32)
    span_at = np.empty(most_nodes + 1, np.int32)
    span_at[_ROOT] = -1
    nodes = np.empty(len(starts), np.uint32)
    made = 1
    for span in range(len(starts)):
        node, end = np.uint32(_ROOT), np.int64(ends[span])
        for place in range(np.int64(starts[span]), end, _BLOCK):
            beyond_end = max(int(place + _BLOCK - end), 0)
            block, parent = blocks[place] << np.uint64(8 * beyond_end), node
            slot = _hash(block, parent) >> np.uint64(64 - slot_bits)
            node = slots[slot]
            while node != _ROOT and (block_of[node] != block or parent_of[node] != parent):
                slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
                node = slots[slot]
            if node == _ROOT:
                if made > most_nodes:
                    return nodes[:span], span_at[:made]
                node = slots[slot] = np.uint32(made)
                block_of[node], parent_of[node], span_at[node] = block, parent, -1
                made += 1
        nodes[span], span_at[node] = node, span
    return nodes, span_at[:made]


@kernel
def _hash(block: np.uint64, parent: np.uint32) -> np.uint64:
    """Fibonacci hashing: use the top bits. A short word has only high bits, so fold those down."""
    return ((block ^ block >> np.uint64(32)) + parent) * _GOLDEN_RATIO


@kernel
def _spell(data: Bytes, starts: Ints, ends: Ints) -> Bytes:
    """The spans in turn, each followed by a space."""
    spelled = np.full(np.int64(np.sum(ends - starts)) + len(starts), ord(" "), np.uint8)
    place = 0
    for span in range(len(starts)):
        for byte in data[starts[span] : ends[span]]:
            spelled[place] = byte
            place += 1
        place += 1
    return spelled
