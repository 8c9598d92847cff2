"""Does a model favour some positions among the options, whatever they say?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from assay_shared.arrays import Floats, Ints

MIN_EXPECTED = 5
"""With fewer in a cell, the statistic does not follow the chi-square distribution."""


class ChiSquare(NamedTuple):
    statistic: float
    degrees_of_freedom: int
    p_value: float


def expected_choices(options: Ints, right: Ints, chosen: Ints) -> Floats:
    """How often each position would be chosen by a model that is as accurate, but has no bias.

    It follows where the right answers fell, or an accurate model would be blamed for the shuffle.
    """
    expected = np.zeros(options.max())
    for count in np.unique(options):
        alike = options == count
        accuracy = np.mean(chosen[alike] == right[alike])
        is_right = np.bincount(right[alike], minlength=count)
        is_wrong = alike.sum() - is_right
        expected[:count] += is_right * accuracy + is_wrong * (1 - accuracy) / (count - 1)
    return expected


def chi_square(observed: ArrayLike, expected: ArrayLike) -> ChiSquare | None:
    """Pearson's test, with sparse neighbours pooled. None if that leaves nothing to compare."""
    starts = _pools(np.asarray(expected))
    if len(starts) < 2:
        return None
    seen, due = np.add.reduceat(observed, starts), np.add.reduceat(expected, starts)
    statistic, freedom = float(((seen - due) ** 2 / due).sum()), len(starts) - 1
    return ChiSquare(statistic, freedom, float(special.chdtrc(freedom, statistic)))


def _pools(expected: Floats) -> list[int]:
    """Where each pool starts. What is left at the end joins the last one."""
    starts, filled = [0], 0.0
    for place, count in enumerate(expected):
        if (filled := filled + count) >= MIN_EXPECTED:
            starts.append(place + 1)
            filled = 0.0
    return starts[:-1]
