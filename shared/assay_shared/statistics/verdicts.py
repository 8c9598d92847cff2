"""From effects to verdicts."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from assay_shared.results import Verdict
from assay_shared.statistics.paired import ALPHA, Effect
from assay_shared.suite import Metric

MIN_SEEDS = 5
"""With fewer, the test calls too many differences real."""
MIN_DATASETS = 6
"""With fewer, the signed-rank test cannot reach ALPHA."""


def holm(p_values: ArrayLike) -> list[float]:
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(scaled), 1)
    return list(map(float, adjusted[order.argsort()]))


def judge(effect: Effect, p_adjusted: float, seeds: int, margin: float) -> Verdict:
    if seeds < MIN_SEEDS:
        return "inconclusive"
    if p_adjusted < ALPHA:
        return "helped" if effect.delta > 0 else "harmed"
    return "no_harm" if effect.interval[0] >= -margin else "inconclusive"


def common_ground(one: Verdict, other: Verdict) -> Verdict:
    """What holds whichever of two sets of test labels is right."""
    if one == other:
        return one
    return "no_harm" if {one, other} == {"helped", "no_harm"} else "inconclusive"


def headline(verdicts: Iterable[tuple[Metric, Verdict]]) -> Verdict:
    """One verdict for a cleaner, from those of every probe and metric."""
    found = set(verdicts)
    for weakest in ("harmed", "inconclusive"):
        if any(verdict == weakest for _, verdict in found):
            return weakest
    return "helped" if ("macro_f1", "helped") in found else "no_harm"


def signed_rank(deltas: Sequence[float]) -> float | None:
    """Wilcoxon's p for one effect a dataset, if there are enough of them."""
    if len(deltas) < MIN_DATASETS:
        return None
    if not any(deltas):
        return 1.0

    from scipy.stats import wilcoxon

    return float(wilcoxon(deltas).pvalue)
