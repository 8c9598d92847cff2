"""Cross-validation in one sweep: each lane of a `Vector` is one class's model for one fold.

Reading a sparse row costs more than the arithmetic on it, so 64 one-against-the-rest models train
for little more than the price of one. A lane never learns from the rows of its own fold.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from assay_shared.arrays import Bools, Floats, Ints
from assay_workers.jit import kernel
from assay_workers.simd import LANES, Vector, load, maximum, multiply_add, splat, store, table
from assay_workers.text.tfidf import Sparse

_PASSES = 3
# Strong, as a model that could fit every label would fit the wrong ones too.
_PENALTY = 2.0
# More folds show each model more of the rows, but put fewer classes in a sweep.
_FOLDS, _FEWEST_FOLDS = 16, 4
_AFFORDABLE_READS = 10_000_000


class _ByRow(NamedTuple):
    """Row `i` has `vectors[kinds[i]]`. A vector of its own would outweigh a short text."""

    kinds: Ints
    vectors: Floats


@dataclass(frozen=True)
class Sweep:
    """Some classes in every fold."""

    classes: slice
    learns: _ByRow
    """1 in the lanes that may learn from the row, else 0."""
    members: _ByRow
    """1 in the lanes of the row's class, else 0."""
    shares: Floats
    """The share of the rows that each lane's class has."""
    own_lanes: Ints
    """For each row and class of the sweep, the lane that did not learn from the row."""

    def held_out(self, rows: Sparse, weights: Floats) -> Floats:
        """Each row's score for each class of the sweep."""
        return np.take_along_axis(_multiply(rows, weights), self.own_lanes, axis=1)


def sweeps(labels: Ints, groups: Ints, trusted: Bools, entries: int) -> Iterator[Sweep]:
    """Cover classes 0 to `labels.max()`. A group shares a fold; only trusted rows teach."""
    shares = np.bincount(labels, weights=trusted) + 1
    shares = (shares / shares.sum()).astype(np.float32)
    affordable_folds = _AFFORDABLE_READS * LANES // (len(shares) * max(entries, 1))
    width = min(len(shares), LANES // int(np.clip(affordable_folds, _FEWEST_FOLDS, _FOLDS)))
    fold_of_lane, place_of_lane = np.divmod(np.arange(LANES), width)
    fold_count = LANES // width
    folds = groups % fold_count
    teaches = np.vstack([np.arange(fold_count)[:, None] != fold_of_lane, np.zeros(LANES)])
    learns = _ByRow(np.where(trusted, folds, fold_count), teaches.astype(np.float32))
    for first in range(0, len(shares), width):
        count = min(width, len(shares) - first)
        class_of_lane = first + place_of_lane % count
        yield Sweep(
            slice(first, first + count),
            learns,
            _ByRow(labels, (np.arange(len(shares))[:, None] == class_of_lane).astype(np.float32)),
            shares[class_of_lane],
            folds[:, None] * width + np.arange(count),
        )


def naive_bayes(rows: Sparse, sweep: Sweep) -> Floats:
    """For each term, the log of how much commoner it is in the class than outside it."""
    occurrence = np.float32(rows.values.mean() if len(rows.values) else 1)
    inside, outside = table(rows.width), table(rows.width)
    others = sweep.members._replace(vectors=1 - sweep.members.vectors)
    for sums, members, shares in (
        (inside, sweep.members, sweep.shares),
        (outside, others, 1 - sweep.shares),
    ):
        sums += 2 * occurrence * shares  # Two imagined occurrences, shared as the rows are.
        _add_rows(rows, members, sweep.learns, sums)
        sums /= sums.sum(axis=0)
    inside /= outside
    return np.log(inside, out=inside)


def support_vectors(rows: Sparse, sweep: Sweep, scales: Floats | None = None) -> Floats:
    """The weights of a linear SVM with squared hinge loss, by dual coordinate descent.

    With `scales`, each lane sees each term multiplied by its own factor.
    """
    squares = None
    if scales is not None:
        squares = np.square(scales, out=table(rows.width))
        length = _multiply(rows._replace(values=rows.values**2), squares).mean(axis=0)
        squares /= length.clip(min=1e-9)  # The penalty is for rows of unit length.
    weights = table(rows.width)
    # Targets that sum to zero need no bias.
    targets = sweep.members._replace(vectors=sweep.members.vectors - sweep.shares)
    _descend(rows, targets, sweep.learns, squares, weights)
    return weights


@kernel
def _load(lanes: _ByRow, row: int) -> Vector:
    return load(lanes.vectors, lanes.kinds[row])


@kernel
def _descend(
    rows: Sparse, targets: _ByRow, learns: _ByRow, squares: Floats | None, weights: Floats
) -> None:
    duals = np.zeros((len(targets.kinds), LANES), np.float32)
    for _ in range(_PASSES):
        for row in range(len(duals)):
            entries = range(rows.bounds[row], rows.bounds[row + 1])
            score, length = splat(0.0), splat(1.0 if squares is None else 0.0)
            for at in entries:
                column, value = rows.columns[at], rows.values[at]
                score = multiply_add(load(weights, column), value, score)
                if squares is not None:
                    length = multiply_add(load(squares, column), value * value, length)
            target, old = _load(targets, row), load(duals, row)
            new = old + _load(learns, row) * (target - score - old * _PENALTY) / (length + _PENALTY)
            new = maximum(new * target, 0.0) / target  # A score beyond its target costs nothing.
            store(duals, row, new)
            for at in entries:
                column, step = rows.columns[at], new - old
                if squares is not None:
                    step = step * load(squares, column)
                store(weights, column, multiply_add(step, rows.values[at], load(weights, column)))


@kernel
def _multiply(rows: Sparse, weights: Floats) -> Floats:
    """`rows @ weights`."""
    scores = np.empty((len(rows.bounds) - 1, LANES), np.float32)
    for row in range(len(scores)):
        score = splat(0.0)
        for at in range(rows.bounds[row], rows.bounds[row + 1]):
            score = multiply_add(load(weights, rows.columns[at]), rows.values[at], score)
        store(scores, row, score)
    return scores


@kernel
def _add_rows(rows: Sparse, members: _ByRow, learns: _ByRow, sums: Floats) -> None:
    """`sums += rows.T @ (members * learns)`."""
    for row in range(len(members.kinds)):
        factor = _load(members, row) * _load(learns, row)
        for at in range(rows.bounds[row], rows.bounds[row + 1]):
            column = rows.columns[at]
            store(sums, column, multiply_add(factor, rows.values[at], load(sums, column)))
