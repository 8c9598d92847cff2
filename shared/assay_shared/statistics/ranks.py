"""How well scores order texts, and how scorers rank over datasets. NaN stands for no score."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from assay_shared.arrays import Floats


def spearman(ratings: Floats, scores: Floats) -> float:
    if _is_constant(ratings) or _is_constant(scores):
        return 0.0
    return float(np.corrcoef(stats.rankdata(ratings), stats.rankdata(scores))[0, 1])


def kendall(ratings: Floats, scores: Floats) -> float:
    """Tau-b, which allows for ties on either side."""
    if _is_constant(ratings) or _is_constant(scores):
        return 0.0
    return float(stats.kendalltau(ratings, scores).statistic)


def unscored_at_the_wrong_end(ratings: Floats, scores: Floats) -> Floats:
    """Ranks of the scores. A text without one is last if it is rated well, and first otherwise.

    Always putting it last would reward a scorer that fails on bad texts.
    """
    ranks = stats.rankdata(scores, nan_policy="omit") if np.isfinite(scores).any() else scores
    above_middle = stats.rankdata(ratings) - (len(ratings) + 1) / 2
    wrong_end = np.where(above_middle > 0, 0, len(scores) + 1) - above_middle
    return np.where(np.isnan(scores), wrong_end, ranks)


def wins(chosen: Floats, rejected: Floats, tie: float) -> Floats:
    """What each pair is worth. One that lacks a score is lost."""
    worth: Floats = (chosen > rejected) + tie * (chosen == rejected)
    return worth


def mean_ranks(values: Floats, weights: Sequence[float]) -> list[float]:
    """Of scorers, from their values by dataset. The highest has rank 1; ties share their ranks."""
    return list(map(float, np.average(stats.rankdata(-values, axis=0), axis=1, weights=weights)))


def _is_constant(values: Floats) -> bool:
    return bool((values == values[0]).all())
