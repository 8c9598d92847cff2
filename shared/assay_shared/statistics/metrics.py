"""Accuracy and macro-F1, and how much each test row adds to a difference in them."""

from dataclasses import dataclass

import numpy as np

from assay_shared.arrays import Floats, Ints
from assay_shared.suite import Metric


@dataclass(frozen=True)
class Tally:
    """One fit's counts by class."""

    actual: Ints
    predicted: Ints
    right: Ints

    @classmethod
    def of(cls, labels: Ints, predictions: Ints, classes: int) -> Tally:
        counted = (labels, predictions, labels[labels == predictions])
        return cls(*(np.bincount(values, minlength=classes) for values in counted))

    @property
    def recall(self) -> Floats:
        return self.right / np.maximum(self.actual, 1)

    @property
    def f1(self) -> Floats:
        f1: Floats = 2 * self.right / np.maximum(self.actual + self.predicted, 1)
        return f1

    def score(self, metric: Metric) -> float:
        """Macro-F1 is over the classes that the test rows have, so it is the same set for all."""
        if metric == "accuracy":
            return float(self.right.sum() / self.actual.sum())
        return float(self.f1[self.actual > 0].mean())


def difference(
    metric: Metric, labels: Ints, ours: Ints, theirs: Ints, classes: int
) -> tuple[float, Floats]:
    """Our score less theirs, and each row's part in that, to first order."""
    our_tally, their_tally = (Tally.of(labels, side, classes) for side in (ours, theirs))
    delta = our_tally.score(metric) - their_tally.score(metric)
    if metric == "accuracy":
        return delta, ((ours == labels).astype(float) - (theirs == labels)) / len(labels)

    # A row's part is what swapping its two predictions would move, so both sides are linearised
    # at their mean. At its own point, a rare class that one side gets all right has no variance.
    present = our_tally.actual > 0
    size = np.maximum(our_tally.actual + (our_tally.predicted + their_tally.predicted) / 2, 1)
    weight = present / size / present.sum()
    f1 = (our_tally.f1 + their_tally.f1) / 2
    ours_earned, theirs_earned = (
        weight[side] * (2.0 * (side == labels) - f1[side]) for side in (ours, theirs)
    )
    return delta, ours_earned - theirs_earned
