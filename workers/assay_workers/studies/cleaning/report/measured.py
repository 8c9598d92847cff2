"""A run's records by what they measure, in the order of its plan."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import attrgetter

import numpy as np

from assay_shared.arrays import Ints
from assay_shared.artifacts import ArtifactStore
from assay_shared.records.cleaning import (
    Arm,
    DatasetRecord,
    DisputeRecord,
    FitRecord,
    HygieneRecord,
    NoiseRecord,
)
from assay_shared.statistics.paired import Effect, no_effect, two_way_t
from assay_shared.suite import Metric
from assay_workers.data.labels import class_numbers
from assay_workers.studies.cleaning.plan import Plan
from assay_workers.studies.study import History

METRICS: tuple[Metric, ...] = ("accuracy", "macro_f1")

_SIZEABLE_CLASS = 20
_ROWS = attrgetter("sample", "kept", "transformed_test")


class Measured:
    def __init__(self, history: History, store: ArtifactStore) -> None:
        self.plan = Plan.model_validate(history.run.plan)
        self.store = store
        prepared = {record.dataset: record for record in history.of(DatasetRecord)}
        self.datasets = {name: prepared[name] for name in self.plan.datasets if name in prepared}
        self.noise = {record.dataset: record.label_noise for record in history.of(NoiseRecord)}
        self.disputes = {(one.dataset, one.cleaner): one for one in history.of(DisputeRecord)}

        cleaned = {record.draw: record for record in history.of(HygieneRecord)}
        self.draws: dict[Arm, dict[int, HygieneRecord]] = defaultdict(dict)
        for draw in filter(cleaned.__contains__, self.plan.draws()):
            self.draws[draw.arm][draw.seed] = cleaned[draw]

        fitted = {(record.draw, record.probe): record for record in history.of(FitRecord)}
        self.fits: dict[tuple[Arm, str], dict[int, FitRecord]] = defaultdict(dict)
        for draw, probe in filter(fitted.__contains__, self.plan.fits()):
            self.fits[draw.arm, probe][draw.seed] = fitted[draw, probe]

        self.test = cache(lambda dataset: store.get_table(self.datasets[dataset].test))
        self._predicted = lru_cache(maxsize=256)(
            lambda name: class_numbers(store.get_table(name)["predicted"])
        )

    def common_seeds(self, probe: str, *arms: Arm) -> list[int]:
        first, *others = (self.fits.get((arm, probe), {}) for arm in arms)
        return [seed for seed in first if all(seed in fits for fits in others)]

    def mean(self, arm: Arm, probe: str, field: str, seeds: Sequence[int]) -> float:
        return float(np.mean([getattr(self.fits[arm, probe][seed], field) for seed in seeds]))

    def predictions(self, arm: Arm, probe: str, seeds: Sequence[int]) -> Ints:
        """Seeds by test rows."""
        return np.stack(
            [self._predicted(self.fits[arm, probe][seed].predictions) for seed in seeds]
        )

    def labels(self, dataset: str) -> Ints:
        return class_numbers(self.test(dataset)["label"])

    def same_rows(self, arm: Arm, other: Arm) -> bool:
        ours, theirs = self.draws[arm], self.draws[other]
        return all(_ROWS(ours[seed]) == _ROWS(theirs[seed]) for seed in ours.keys() & theirs.keys())

    def effect(self, arm: Arm, other: Arm, probe: str, metric: Metric, labels: Ints) -> Effect:
        """Of `arm` less `other`."""
        if self.same_rows(arm, other):
            return no_effect()
        seeds = self.common_seeds(probe, arm, other)
        ours, theirs = (self.predictions(side, probe, seeds) for side in (arm, other))
        return effect_on(metric, labels, ours, theirs, self.test(arm.dataset)["cluster"].to_numpy())

    def rival_labels(self, arm: Arm, other: Arm) -> list[Ints]:
        """The test labels as each side has them, if it disputes any and can be taken seriously."""
        disputes = (self.disputes.get((side.dataset, side.cleaner)) for side in (arm, other))
        names = [dispute.labels for dispute in disputes if dispute and dispute.disputed_rows]
        rivals = (class_numbers(self.store.get_table(name)["label"]) for name in names)
        return [rival for rival in rivals if is_credible(rival, self.labels(arm.dataset))]


def effect_on(metric: Metric, labels: Ints, ours: Ints, theirs: Ints, clusters: Ints) -> Effect:
    """Rows labelled -1 are left out."""
    scored = labels >= 0
    numbers = np.unique(clusters[scored], return_inverse=True)[1]
    ours, theirs = (side.compress(scored, axis=1) for side in (ours, theirs))
    return two_way_t(metric, labels[scored], ours, theirs, numbers)


def is_credible(rival: Ints, labels: Ints) -> bool:
    """Or a cleaner could escape the verdict `harmed` by wrecking the labels, or a whole class."""
    sizeable = np.flatnonzero(np.bincount(labels) >= _SIZEABLE_CLASS)
    return bool(np.mean(rival == labels) >= 0.5 and np.isin(sizeable, rival).all())
