"""Token sequences laid out so that a beginning which several have in common is read once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq

_PAIRS_PER_TOKEN = 3_000
"""Attention over this many pairs of tokens takes about as long as the rest of one token's work."""
_MOST_NODES = 2_048


@dataclass
class Tree:
    """Its nodes are in depth-first order, so a node's descendants follow it without a gap."""

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    """For each node, the place after its last descendant."""
    paths: dict[int, list[int]] = field(default_factory=dict)
    """The nodes of each sequence that it holds, by the sequence's place."""


def grow_trees(sequences: Sequence[list[int]]) -> list[Tree]:
    trees: list[Tree] = []
    previous: list[int] = []
    path: list[int] = []
    for place in sorted(range(len(sequences)), key=sequences.__getitem__):
        sequence = sequences[place]
        shared = sum(takewhile(bool, map(eq, previous, sequence, strict=False)))
        if not (trees and _is_cheaper_inside(len(trees[-1].tokens), len(sequence), shared)):
            trees.append(Tree())
            shared = 0
        tree, start = trees[-1], len(trees[-1].tokens)
        tree.tokens += sequence[shared:]
        tree.depths += range(shared, len(sequence))
        end = len(tree.tokens)
        for node in path[:shared]:
            tree.ends[node] = end
        tree.ends += [end] * (end - start)
        path = tree.paths[place] = [*path[:shared], *range(start, end)]
        previous = sequence
    return trees


def _is_cheaper_inside(nodes: int, length: int, shared: int) -> bool:
    """Attention is paid for between all of a tree's nodes, even those that it masks."""
    grown = nodes + length - shared
    more_pairs = grown**2 - nodes**2 - length**2
    return grown <= _MOST_NODES and more_pairs < shared * _PAIRS_PER_TOKEN
