"""Cross-validation in one sweep: each lane of a `Vector` is one class's model for one fold.

Reading a sparse row costs more than the arithmetic on it, so 64 one-against-the-rest models train
for little more than the price of one. A lane never learns from the rows of its own fold.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from assay_shared.arrays import Bools, Floats, Ints
from assay_workers.jit import kernel
from assay_workers.simd import LANES, load, maximum, multiply_add, splat, store, table
from assay_workers.text.tfidf import Sparse

_PASSES = 3
# Strong, as a model that could fit every label would fit the wrong ones too.
_PENALTY = 2.0
# More folds show each model more of the rows, but put fewer classes in a sweep.
_FOLDS, _FEWEST_FOLDS = 16, 4
_AFFORDABLE_READS = 10_000_000


@dataclass(frozen=True)
class Sweep:
    """Some classes in every fold. Its tables have a row for each row of data."""

    classes: slice
    learns: Floats
    """1 in the lanes that may learn from the row, else 0."""
    members: Floats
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
    folds = groups[:, None] % (LANES // width)
    learns = ((folds != fold_of_lane) & trusted[:, None]).astype(np.float32)
    for first in range(0, len(shares), width):
        count = min(width, len(shares) - first)
        class_of_lane = first + place_of_lane % count
        yield Sweep(
            slice(first, first + count),
            learns,
            (labels[:, None] == class_of_lane).astype(np.float32),
            shares[class_of_lane],
            folds * width + np.arange(count),
        )


def naive_bayes(rows: Sparse, sweep: Sweep) -> Floats:
    """For each term, the log of how much commoner it is in the class than outside it."""
    occurrence = np.float32(rows.values.mean() if len(rows.values) else 1)
    inside, outside = table(rows.width), table(rows.width)
    for sums, members, shares in (
        (inside, sweep.members, sweep.shares),
        (outside, 1 - sweep.members, 1 - sweep.shares),
    ):
        sums += 2 * occurrence * shares  # Two imagined occurrences, shared as the rows are.
        _add_rows(rows, members * sweep.learns, sums)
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
        lengths = _multiply(rows._replace(values=rows.values**2), squares)
        squares /= lengths.mean(axis=0).clip(min=1e-9)  # The penalty is for rows of unit length.
    weights = table(rows.width)
    # Targets that sum to zero need no bias.
    _descend(rows, sweep.members - sweep.shares, sweep.learns, squares, weights)
    return weights


@kernel
def _descend(
    rows: Sparse, targets: Floats, learns: Floats, squares: Floats | None, weights: Floats
) -> None:
    duals = np.zeros_like(targets)
    for _ in range(_PASSES):
        for row in range(len(targets)):
            entries = range(rows.bounds[row], rows.bounds[row + 1])
            score, length = splat(0.0), splat(1.0 if squares is None else 0.0)
            for at in entries:
                column, value = rows.columns[at], rows.values[at]
                score = multiply_add(load(weights, column), value, score)
                if squares is not None:
                    length = multiply_add(load(squares, column), value * value, length)
            target, old = load(targets, row), load(duals, row)
            new = old + load(learns, row) * (target - score - old * _PENALTY) / (length + _PENALTY)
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
def _add_rows(rows: Sparse, factors: Floats, sums: Floats) -> None:
    """`sums += rows.T @ factors`."""
    for row in range(len(factors)):
        factor = load(factors, row)
        for at in range(rows.bounds[row], rows.bounds[row + 1]):
            column = rows.columns[at]
            store(sums, column, multiply_add(factor, rows.values[at], load(sums, column)))
