"""Intervals for any statistic of clustered rows, by leaving out some clusters at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from assay_shared.arrays import Bools, Floats, Ints
from assay_shared.statistics.paired import ALPHA, Effect
from assay_shared.statistics.shares import wilson

_MOST_FOLDS = 100


@dataclass(frozen=True)
class Estimate:
    value: float
    without_fold: Floats
    rows: int

    def interval(self, least: float) -> tuple[float, float]:
        """For a statistic from `least` to 1: Wilson's, for a share that is known as precisely."""
        span, folds = 1 - least, len(self.without_fold)
        share, variance = (self.value - least) / span, _variance(self.without_fold) / span**2
        # Where all folds agree, each is taken for one observation.
        size = min(share * (1 - share) / variance, 1e12) if variance and 0 < share < 1 else folds
        size *= float(special.ndtri(ALPHA / 2) / special.stdtrit(folds - 1, ALPHA / 2)) ** 2
        low, high = wilson(share * size, size)
        return least + span * low, least + span * high

    def minus(self, other: Estimate) -> Effect:
        """Both must come from the same folds."""
        # Half a disagreement is added each way, as in `two_way_t`.
        variance = _variance(self.without_fold - other.without_fold) + 1 / self.rows**2
        return Effect(self.value - other.value, 0.0, variance, len(self.without_fold) - 1)


def deal(clusters: Ints, seed: int) -> Ints:
    """A fold for each row. Clusters stay whole, and share a fold only where there are many."""
    distinct, cluster = np.unique(clusters, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(distinct))[cluster] % _MOST_FOLDS


def jackknife(statistic: Callable[[Bools], float], folds: Ints) -> Estimate:
    """`statistic` is told which rows to use. There must be two folds."""
    without_fold = np.array([statistic(folds != fold) for fold in range(folds.max() + 1)])
    return Estimate(statistic(np.ones(len(folds), bool)), without_fold, len(folds))


def _variance(without_fold: Floats) -> float:
    return float((without_fold - without_fold[0]).var()) * (len(without_fold) - 1)
