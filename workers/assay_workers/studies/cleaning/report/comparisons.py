"""Each pair of arms, for each probe and metric, with its verdict."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from assay_shared.cleaning.results import Comparison, Inflation, McNemar
from assay_shared.records.cleaning import Arm
from assay_shared.statistics.families import Evidence, judge_together
from assay_shared.statistics.paired import mcnemar
from assay_shared.suite import Metric
from assay_workers.studies.cleaning.plan import BASELINE, without_leakage
from assay_workers.studies.cleaning.report.measured import METRICS, Measured


@dataclass(frozen=True)
class _Test:
    arm: Arm
    baseline: Arm
    probe: str
    metric: Metric
    seeds: list[int]


def compare(measured: Measured) -> list[Comparison]:
    tests = [
        _Test(arm, baseline, probe, metric, seeds)
        for arm, baseline in measured.plan.pairs()
        for probe in measured.plan.probes
        if (seeds := measured.common_seeds(probe, arm, baseline))
        for metric in METRICS
    ]
    evidence = [_evidence(measured, test) for test in tests]
    return [
        Comparison(
            **test.arm._asdict(),
            **dict(judgement),
            baseline=test.baseline.cleaner,
            probe=test.probe,
            recovered=recovered_share(
                [recovery(measured, test.arm, test.baseline, test.probe, test.metric)]
            ),
            mcnemar=list(_mcnemar(measured, test)) if test.metric == "accuracy" else [],
        )
        for test, judgement in zip(
            tests, judge_together(evidence, measured.plan.margin), strict=True
        )
    ]


def by_pair(comparisons: list[Comparison]) -> dict[tuple[Arm, Arm], list[Comparison]]:
    pairs = defaultdict(list)
    for one in comparisons:
        arm = Arm(one.dataset, one.defects, one.cleaner)
        pairs[arm, arm._replace(cleaner=one.baseline)].append(one)
    return pairs


def _evidence(measured: Measured, test: _Test) -> Evidence:
    sides = (test.arm, test.baseline)
    effect, *rivals = (
        measured.effect(*sides, test.probe, test.metric, labels)
        for labels in (measured.labels(test.arm.dataset), *measured.rival_labels(*sides))
    )
    unheard = any(_was_not_heard(measured, side) for side in sides)
    return Evidence(test.metric, len(test.seeds), effect, rivals, unheard)


def _was_not_heard(measured: Measured, side: Arm) -> bool:
    """Its say on the test labels was due, but that unit failed."""
    due = measured.plan.may_dispute(side.dataset, side.cleaner)
    return due and (side.dataset, side.cleaner) not in measured.disputes


def _mcnemar(measured: Measured, test: _Test) -> Iterator[McNemar]:
    labels = measured.labels(test.arm.dataset)
    ours, theirs = (
        measured.predictions(side, test.probe, test.seeds) == labels
        for side in (test.arm, test.baseline)
    )
    for seed, won, lost in zip(
        test.seeds, (ours > theirs).sum(1).tolist(), (ours < theirs).sum(1).tolist(), strict=True
    ):
        yield McNemar(seed=seed, only_cleaner=won, only_baseline=lost, p_value=mcnemar(won, lost))


def recovery(
    measured: Measured, arm: Arm, baseline: Arm, probe: str, metric: Metric
) -> tuple[float, float] | None:
    """What a cleaner won back, and what the defects had cost."""
    undamaged = Arm(arm.dataset, "none", BASELINE)
    seeds = measured.common_seeds(probe, arm, baseline, undamaged)
    if baseline.cleaner != BASELINE or baseline == undamaged or not seeds:
        return None
    cleaned, damaged, whole = (
        measured.mean(one, probe, metric, seeds) for one in (arm, baseline, undamaged)
    )
    return cleaned - damaged, whole - damaged


def recovered_share(recoveries: list[tuple[float, float] | None]) -> float | None:
    """A share of a loss of under half a point would be mostly noise."""
    if None in recoveries:
        return None
    gain, loss = (sum(side) for side in zip(*filter(None, recoveries), strict=True))
    return gain / loss if loss >= 0.005 * len(recoveries) else None


def inflation(measured: Measured) -> Iterator[Inflation]:
    recipes = measured.plan.defects
    for arm, probe in list(measured.fits):
        sound = without_leakage(recipes[arm.defects])
        if arm.cleaner != BASELINE or sound == recipes[arm.defects].steps:
            continue
        reference = arm._replace(
            defects=next(name for name in recipes if recipes[name].steps == sound)
        )
        for metric in METRICS if measured.common_seeds(probe, arm, reference) else ():
            effect = measured.effect(arm, reference, probe, metric, measured.labels(arm.dataset))
            yield Inflation(
                dataset=arm.dataset,
                defects=arm.defects,
                reference=reference.defects,
                probe=probe,
                metric=metric,
                delta=effect.delta,
                ci_low=effect.interval[0],
                ci_high=effect.interval[1],
            )
