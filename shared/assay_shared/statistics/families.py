"""Verdicts on effects that were tested together, within a run or between two."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from assay_shared.arrays import Floats
from assay_shared.results import Judgement, Need
from assay_shared.statistics.paired import ALPHA, Effect
from assay_shared.statistics.verdicts import MIN_SEEDS, common_ground, holm, judge
from assay_shared.suite import Metric


class Evidence(NamedTuple):
    metric: Metric
    seeds: int
    effect: Effect
    rivals: list[Effect]
    """On the test labels as each side has them, where it disputes any."""
    unheard: bool
    """A side's say on the test labels was due, but is missing."""


def judge_together(tests: Sequence[Evidence], margin: float) -> list[Judgement]:
    """Holm's correction is over the tests of one metric."""
    found = {}
    for metric in {test.metric for test in tests}:
        places = [place for place, test in enumerate(tests) if test.metric == metric]
        p_values = np.array([tests[place].effect.p_value for place in places])
        for member, (place, adjusted) in enumerate(zip(places, holm(p_values), strict=True)):
            found[place] = _judged(tests[place], adjusted, np.delete(p_values, member), margin)
    return [found[place] for place in sorted(found)]


def _judged(test: Evidence, p_adjusted: float, others: Floats, margin: float) -> Judgement:
    effect, seeds = test.effect, test.seeds
    on_given_labels = judge(effect, p_adjusted, seeds, margin)
    on_rival_labels = {
        judge(rival, holm(np.append(others, rival.p_value))[-1], seeds, margin)
        for rival in test.rivals
    }
    verdict = reduce(common_ground, on_rival_labels, on_given_labels)

    needs: Need | None = None
    if test.unheard:
        verdict = "inconclusive"
    elif verdict == "inconclusive" and on_rival_labels - {on_given_labels}:
        needs = "review"
    elif verdict == "inconclusive":
        from_seeds = seeds < MIN_SEEDS or effect.seed_variance > effect.row_variance
        needs = "seeds" if from_seeds else "test_rows"
    return Judgement(
        metric=test.metric,
        seeds=seeds,
        delta=effect.delta,
        ci_low=effect.interval[0],
        ci_high=effect.interval[1],
        p_value=effect.p_value,
        p_adjusted=p_adjusted,
        verdict=verdict,
        detectable=effect.detectable(ALPHA / (len(others) + 1)),
        needs=needs,
        delta_on_disputed_labels=test.rivals[0].delta if test.rivals else None,
    )
