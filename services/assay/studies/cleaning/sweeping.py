"""What a cleaning run enters in a sweep: each arm, by each probe."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from statistics import fmean
from typing import Self

from scipy.special import stdtrit

from assay.sweeps.ranking import Entrant, Sweeper
from assay.sweeps.results import Difference
from assay_shared.arrays import Ints
from assay_shared.artifacts import ArtifactStore
from assay_shared.hashing import hash_of
from assay_shared.records.cleaning import Arm
from assay_shared.statistics.paired import ALPHA, Effect, no_effect
from assay_shared.statistics.verdicts import common_ground, judge
from assay_shared.suite import Dataset, Metric
from assay_workers.registry import CLEANERS, DEFECTS, PROBES
from assay_workers.studies.cleaning.plan import BASELINE, Plan
from assay_workers.studies.cleaning.report.measured import Measured, effect_on
from assay_workers.studies.cleaning.report.naming import setting
from assay_workers.studies.cleaning.report.privacy import privacy_results
from assay_workers.studies.study import History


def _says_it_all(plan: Plan) -> bool:
    """Not so if it names rows or weights on the Hub, others' code or a secret: those can change."""
    families = ((DEFECTS, plan.defects), (CLEANERS, plan.cleaners), (PROBES, plan.probes))
    on_hub = any(isinstance(one.prepare.source, Dataset) for one in plan.datasets.values())
    return not (on_hub or plan.first_anonymizer) and all(
        family.origin(step.name) == "built_in" and step.name not in family.pins
        for family, recipes in families
        for recipe in recipes.values()
        for step in recipe.steps
    )


@dataclass(kw_only=True)
class Fitted(Entrant):
    measured: Measured
    arm: Arm
    probe: str
    metric: Metric

    def against(self, other: Self, tests: int) -> Difference | None:
        theirs = other.measured.common_seeds(other.probe, other.arm)
        seeds = [
            seed for seed in self.measured.common_seeds(self.probe, self.arm) if seed in theirs
        ]
        if not seeds:
            return None
        disputed = [
            labels
            for side in (self, other)
            for labels in side.measured.rival_labels(side.arm, side.arm._replace(cleaner=BASELINE))
        ]
        given = self.measured.labels(self.arm.dataset)
        effects = [self._effect(other, seeds, labels) for labels in (given, *disputed)]
        adjusted = [min(effect.p_value * tests, 1) for effect in effects]
        margin = self.measured.plan.margin
        verdicts = (
            judge(effect, p, len(seeds), margin - _luck(effect, tests))
            for effect, p in zip(effects, adjusted, strict=True)
        )
        return Difference(
            delta=effects[0].delta,
            ci_low=effects[0].interval[0],
            ci_high=effects[0].interval[1],
            p_value=effects[0].p_value,
            p_adjusted=adjusted[0],
            verdict=reduce(common_ground, verdicts),
        )

    def _effect(self, other: Self, seeds: list[int], labels: Ints) -> Effect:
        if self.measured is other.measured and self.measured.same_rows(self.arm, other.arm):
            return no_effect()
        ours, theirs = (
            one.measured.predictions(one.arm, one.probe, seeds) for one in (self, other)
        )
        clusters = self.measured.test(self.arm.dataset)["cluster"].to_numpy()
        return effect_on(self.metric, labels, ours, theirs, clusters)


def _luck(effect: Effect, tests: int) -> float:
    """How much further an interval reaches as one of so many. The luckiest also looks safest."""
    plain, corrected = stdtrit(effect.degrees_of_freedom, [1 - ALPHA / 2, 1 - ALPHA / 2 / tests])
    return float(corrected - plain) * effect.error


def _entrants(history: History, store: ArtifactStore, metric: Metric) -> Iterator[Entrant | str]:
    measured = Measured(history, store)
    leaked = {
        Arm(one.dataset, one.defects, cleaner): rate
        for one in privacy_results(measured, history)
        if one.leak_rate is not None
        for cleaner, rate in ((one.cleaner, one.leak_rate), (BASELINE, 1))
    }
    fitted = {key: _fitted(measured, *key, metric, leaked.get(key[0])) for key in measured.fits}
    for (arm, probe), one in fitted.items():
        if arm.cleaner != BASELINE:
            one.baseline = fitted.get((arm._replace(cleaner=BASELINE), probe))
        yield one
    for name in (name for name, facts in measured.datasets.items() if not facts.classes):
        yield f"{name} has no labels, so it is not ranked. Each setting's report has its leaks."


def _fitted(
    measured: Measured, arm: Arm, probe: str, metric: Metric, leaked: float | None
) -> Fitted:
    fits, draws = measured.fits[arm, probe].values(), measured.draws[arm]
    dispute = measured.disputes.get((arm.dataset, arm.cleaner))
    return Fitted(
        title=f"{setting(arm)}, by {probe}",
        test_hash=hash_of(measured.datasets[arm.dataset].test),
        name=arm.cleaner,
        identity=(
            tuple((fit.seed, draws[fit.seed].kept, fit.predictions) for fit in fits),
            dispute and dispute.labels,
            leaked,
        ),
        score=fmean(getattr(fit, metric) for fit in fits),
        costs={
            "rows kept": fmean(fit.rows for fit in fits),
            "seconds": fmean(draws[fit.seed].seconds + fit.train_seconds for fit in fits),
            **({} if leaked is None else {"% leaked": 100 * leaked}),
        },
        measured=measured,
        arm=arm,
        probe=probe,
        metric=metric,
    )


SWEEPER = Sweeper(_entrants, _says_it_all, metrics=("macro_f1", "accuracy"))
