"""Datasets and arms, with their seeds' records taken together."""

from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import fmean, median
from typing import Any

from assay_shared.cleaning.hygiene_results import DetectionRate, HygieneResult, MeanChange, MeanFate
from assay_shared.cleaning.results import ArmResult, DatasetResult, Spread, Version
from assay_shared.hashing import hash_of
from assay_shared.records.cleaning import Arm, Change, Fate, Hygiene, TextCounts
from assay_workers.studies.cleaning.plan import BASELINE
from assay_workers.studies.cleaning.report.measured import Measured


def dataset_results(measured: Measured) -> Iterator[DatasetResult]:
    for name, facts in measured.datasets.items():
        planned = measured.plan.datasets[name]
        versions = {BASELINE: facts.train, **facts.versions} if facts.versions else {}
        same = facts.model_dump(include=set(DatasetResult.model_fields) - {"versions"})
        yield DatasetResult(
            **same,
            name=name,
            origin=planned.origin,
            hash=hash_of(facts.train.file),
            test_hash=hash_of(facts.test),
            label_noise=measured.noise.get(name),
            sampling=planned.prepare.sampling,
            train_rows=facts.train.rows,
            train_rows_requested=planned.prepare.train_rows,
            train_rows_available=facts.train.available,
            test_rows_requested=planned.prepare.test_rows,
            test_rows_available=facts.test_available,
            versions=[
                Version(
                    name=key,
                    hash=hash_of(rows.file),
                    rows=rows.rows,
                    test_rows_removed=rows.test_rows_removed,
                )
                for key, rows in versions.items()
            ],
        )


def arm_results(measured: Measured) -> Iterator[ArmResult]:
    for (arm, probe), fits in measured.fits.items():
        spreads = {
            field: Spread.of([getattr(fit, field) for fit in fits.values()])
            for field in ("rows", "accuracy", "macro_f1", "train_seconds")
        }
        reused = sum(fit.reused for fit in fits.values())
        yield ArmResult(
            **arm._asdict(), probe=probe, seeds=list(fits), reused_fits=reused, **spreads
        )


def hygiene_results(measured: Measured) -> Iterator[HygieneResult]:
    for arm, draws in measured.draws.items():
        seeds = [draw.hygiene for draw in draws.values()]
        speed = median(draw.hygiene.given.rows / draw.seconds for draw in draws.values())
        yield HygieneResult(
            **arm._asdict(),
            given=_mean_counts([one.given for one in seeds]),
            kept=_mean_counts([one.kept for one in seeds]),
            changes=[MeanChange(**row) for row in _mean_rows([one.changes for one in seeds])],
            fates=[MeanFate(**row) for row in _mean_rows([one.fates for one in seeds])],
            detection=list(_detection(seeds)),
            source_rows_lost=fmean(one.source_rows_lost for one in seeds),
            largest_class_loss=fmean(one.largest_class_loss for one in seeds),
            rows_per_second=speed if measured.plan.cleaner(arm.cleaner).steps else None,
            training_time_saved=_time_saved(measured, arm),
        )


def _mean_counts(seeds: list[TextCounts]) -> dict[str, float]:
    return {field: fmean(getattr(one, field) for one in seeds) for field in TextCounts.model_fields}


def _mean_rows(seeds: list[Iterable[Change | Fate]]) -> Iterator[dict[str, Any]]:
    totals: Counter[tuple[tuple[str, Any], ...]] = Counter()
    for entries in seeds:
        for entry in entries:
            totals[tuple(entry.model_dump(exclude={"rows"}).items())] += entry.rows
    return (dict(key, rows=total / len(seeds)) for key, total in totals.items())


def _detection(seeds: list[Hygiene]) -> Iterator[DetectionRate]:
    entries = [entry for one in seeds for entry in one.detection]
    for defect in dict.fromkeys(entry.defect for entry in entries):
        injected = sum(entry.injected for entry in entries if entry.defect == defect)
        caught = sum(entry.caught for entry in entries if entry.defect == defect)
        lost = sum(entry.false_alarms for entry in entries if entry.defect == defect)
        precision = caught / (caught + lost) if caught + lost else None
        yield DetectionRate(
            defect=defect,
            injected=injected / len(seeds),
            precision=precision,
            recall=caught / injected,
        )


def _time_saved(measured: Measured, arm: Arm) -> float | None:
    baseline = arm._replace(cleaner=BASELINE)
    ours = theirs = 0.0
    for probe in measured.plan.probes:
        if seeds := measured.common_seeds(probe, arm, baseline):
            ours += measured.mean(arm, probe, "train_seconds", seeds)
            theirs += measured.mean(baseline, probe, "train_seconds", seeds)
    return 1 - ours / theirs if theirs and arm != baseline else None
