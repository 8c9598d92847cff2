"""Leak rate against accuracy: where each anonymizer's dot, interval and name go."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from assay_shared.cleaning.results import Comparison, Results
from assay_workers.report.plots import Axis
from assay_workers.studies.cleaning.report.naming import setting
from assay_workers.studies.cleaning.report.privacy_tables import accuracy_costs

_TICKS = (0, 1, 5, 10, 25, 50, 100)
_LINE_PIXELS, _LEAST_PIXELS = 17, 220
_LEADER = 0.04


class Mark(NamedTuple):
    """Places across are shares of the width. Places down are pixels."""

    cost: Comparison
    leak_rate: float
    x: float
    y: float
    low: float
    high: float
    name_x: float
    name_y: float


class Plot(NamedTuple):
    probe: str
    setting: str
    height: int
    baseline: float
    marks: list[Mark]
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, str]]


def privacy_plots(results: Results) -> Iterator[Plot]:
    groups = defaultdict(list)
    for one in results.privacy:
        for probe, cost in accuracy_costs(results, one).items():
            if one.leak_rate is not None:
                groups[one.dataset, one.defects, probe].append((cost, one.leak_rate))
    for arm in results.arms:
        if arm.cleaner == "none" and (own := groups.get((arm.dataset, arm.defects, arm.probe))):
            yield _plot(own, arm.accuracy.mean)


def _plot(costs: list[tuple[Comparison, float]], untouched: float) -> Plot:
    ends = (untouched + end for cost, _ in costs for end in (cost.ci_low, cost.ci_high))
    axis = Axis.around([untouched, *(min(max(end, 0), 1) for end in ends)])
    height = max(_LEAST_PIXELS, _LINE_PIXELS * (len(costs) + 1))

    def down(change: float) -> float:
        return height * min(max(1 - axis.share(untouched + change), 0), 1)

    marks, name_y = [], 0.0
    for place, (cost, rate) in enumerate(sorted(costs, key=lambda one: -one[0].delta)):
        # A line to each name, so that none hides another.
        lowest = height - _LINE_PIXELS * (len(costs) - place)
        name_y = min(max(down(cost.delta), name_y + _LINE_PIXELS), lowest)
        x, ys = _across(rate), map(down, (cost.delta, cost.ci_low, cost.ci_high))
        name_x = x + _LEADER if x < 0.6 else x - _LEADER
        marks.append(Mark(cost, rate, x, next(ys), next(ys), next(ys), name_x, name_y))
    return Plot(
        probe=costs[0][0].probe,
        setting=setting(costs[0][0]),
        height=height,
        baseline=down(0),
        marks=marks,
        x_ticks=[(_across(tick / 100), tick) for tick in _TICKS],
        y_ticks=[(down(tick - untouched), f"{100 * tick:.4g}") for tick in axis.round_values()],
    )


def _across(leak_rate: float) -> float:
    """By the square root, since the rates worth choosing between are all small."""
    return 0.02 + 0.96 * math.sqrt(leak_rate)
