"""Intervals for shares of right answers, of one fixed model or of two on the same questions."""

import math

from scipy import special

from assay_shared.statistics.paired import ALPHA

_Z = float(special.ndtri(1 - ALPHA / 2))


def wilson(right: float, asked: float) -> tuple[float, float]:
    def lower_end(hits: float) -> float:
        reach = _Z * math.sqrt(hits * (asked - hits) / asked + _Z**2 / 4)
        return (hits + _Z**2 / 2 - reach) / (asked + _Z**2) if hits else 0.0

    return lower_end(right), 1 - lower_end(asked - right)


def paired_difference(only_ours: int, only_theirs: int, pairs: int) -> tuple[float, float]:
    """Bonett and Price's interval, which adds a disagreement each way so that it is never empty."""
    ours, theirs = (only_ours + 1) / (pairs + 2), (only_theirs + 1) / (pairs + 2)
    reach = _Z * math.sqrt((ours + theirs - (ours - theirs) ** 2) / (pairs + 2))
    return max(ours - theirs - reach, -1.0), min(ours - theirs + reach, 1.0)
