"""Is a difference between two arms real? Seeds and test rows are both sources of error."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from assay_shared.arrays import Ints
from assay_shared.statistics.metrics import difference
from assay_shared.suite import Metric

ALPHA = 0.05
POWER = 0.8


@dataclass(frozen=True)
class Effect:
    """A mean difference over seeds, with its variance from each source."""

    delta: float
    seed_variance: float
    row_variance: float
    degrees_of_freedom: float

    @property
    def error(self) -> float:
        return float(np.sqrt(self.seed_variance + self.row_variance))

    @property
    def p_value(self) -> float:
        if not self.delta:
            return 1.0
        return float(2 * special.stdtr(self.degrees_of_freedom, -abs(self.delta) / self.error))

    @property
    def interval(self) -> tuple[float, float]:
        reach = self._quantile(1 - ALPHA / 2) * self.error
        return self.delta - reach, self.delta + reach

    def detectable(self, alpha: float) -> float:
        """The least true difference that a test at this level would find four times in five."""
        return (self._quantile(1 - alpha / 2) + self._quantile(POWER)) * self.error

    def _quantile(self, share: float) -> float:
        return float(special.stdtrit(self.degrees_of_freedom, share))


def two_way_t(metric: Metric, labels: Ints, ours: Ints, theirs: Ints, clusters: Ints) -> Effect:
    """Compare predictions, seeds by rows. Rows with one number in `clusters` count as one."""
    classes = int(max(labels.max(), ours.max(), theirs.max())) + 1
    by_seed, by_row = np.zeros(len(ours)), np.zeros(len(labels))
    for seed, sides in enumerate(zip(ours, theirs, strict=True)):
        by_seed[seed], parts = difference(metric, labels, *sides, classes)
        by_row += parts / len(ours)

    by_cluster = np.bincount(clusters, by_row - by_row.mean())[np.bincount(clusters) > 0]
    seed_freedom, row_freedom = max(len(by_seed) - 1, 1), max(len(by_cluster) - 1, 1)
    seed_variance = float(np.square(by_seed - by_seed.mean()).sum()) / seed_freedom / len(by_seed)
    # Half a disagreement is added each way: that a few rows show none does not prove there is none.
    unseen = 1 / len(by_cluster) ** 2
    row_variance = float(np.square(by_cluster).sum()) * len(by_cluster) / row_freedom + unseen
    satterthwaite = (seed_variance + row_variance) ** 2 / (
        seed_variance**2 / seed_freedom + row_variance**2 / row_freedom
    )
    return Effect(float(by_seed.mean()), seed_variance, row_variance, satterthwaite)


def no_effect() -> Effect:
    """Between arms that have the very same training rows, on any test set."""
    return Effect(0.0, 0.0, 0.0, 1.0)


def mcnemar(only_ours: int, only_theirs: int) -> float:
    """The exact two-sided p for two fixed models, from the rows that only one of them got right."""
    return min(
        1.0, 2 * float(special.bdtr(min(only_ours, only_theirs), only_ours + only_theirs, 0.5))
    )
