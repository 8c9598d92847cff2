"""A metric over a suite's runs, as one small plot for each arm."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from assay.dashboard.reading import MeanScore, RunScores
from assay_workers.report.plots import Axis


class Point(NamedTuple):
    run: RunScores
    score: MeanScore
    left: str
    continues: bool
    """It was scored on the same test rows as the point before it, and both are valid."""


@dataclass(frozen=True)
class History:
    axis: Axis
    arms: dict[str, list[Point]]


def history(newest_first: list[RunScores]) -> History:
    """The runs' scores must be of one dataset and metric."""
    arms: dict[str, list[Point]] = defaultdict(list)
    for place, run in enumerate(reversed(newest_first)):
        left = f"{100 * (place + 0.5) / len(newest_first):.2f}%"
        for score in run.scores:
            points = arms[score.arm]
            last = points[-1].score if points else None
            alike = last and last.test_hash == score.test_hash and last.valid and score.valid
            points.append(Point(run, score, left, bool(alike)))
    means = [score.mean for run in newest_first for score in run.scores]
    return History(Axis.around(means or [0]), dict(sorted(arms.items())))
