"""Pairs of arms with no true difference, to count how often the verdict finds one."""

from dataclasses import dataclass

import numpy as np

from assay_shared.arrays import Floats, Ints
from assay_shared.statistics.paired import two_way_t
from assay_shared.statistics.verdicts import judge
from assay_shared.suite import Metric


@dataclass(frozen=True)
class World:
    """A model gets a row right if its skill, plus luck, is above the row's difficulty."""

    seed_spread: float
    """How much a model's skill varies from seed to seed."""
    row_spread: float
    """How much each arm has rows of its own that it finds easy or hard, whatever the seed."""
    classes: int = 4
    longest_to_rarest: float = 1
    rows: int = 1000


WORLDS = {
    "seeds dominate": World(seed_spread=0.25, row_spread=0.0),
    "rows dominate": World(seed_spread=0.0, row_spread=1.5),
    "rows dominate, long tail": World(0.0, 1.5, classes=40, longest_to_rarest=100, rows=500),
}


def false_alarm_rate(world: World, metric: Metric, seeds: int, trials: int) -> float:
    rng = np.random.default_rng([seeds, world.classes, round(100 * world.row_spread)])
    shares = np.geomspace(world.longest_to_rarest, 1, world.classes)
    alarms = 0
    for _ in range(trials):
        labels = rng.choice(world.classes, world.rows, p=shares / shares.sum())
        ease = rng.normal(1.5, 1, world.rows)
        ours, theirs = (_predict(world, labels, ease, seeds, rng) for _ in range(2))
        effect = two_way_t(metric, labels, ours, theirs, np.arange(world.rows))
        alarms += judge(effect, effect.p_value, seeds, margin=0.01) in ("helped", "harmed")
    return alarms / trials


def _predict(
    world: World, labels: Ints, ease: Floats, seeds: int, rng: np.random.Generator
) -> Ints:
    skill = rng.normal(0, world.seed_spread, (seeds, 1)) + rng.normal(
        0, world.row_spread, world.rows
    )
    right = skill + ease + rng.normal(0, 0.3, skill.shape) > 0
    mistakes = (labels + rng.integers(1, world.classes, world.rows)) % world.classes
    return np.where(right, labels, mistakes)
