"""Two cleaning runs: the report's test, over the seeds and test rows that they share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from statistics import fmean
from typing import Any

import polars as pl

from assay.comparing.findings import Difference, Names
from assay.comparing.sides import Comparer, Pair, Sides, refusal
from assay.studies.cleaning.common_rows import CommonRows, common_rows
from assay_shared.arrays import Ints
from assay_shared.artifacts import ArtifactStore
from assay_shared.records.cleaning import DatasetRecord, DisputeRecord, FitRecord, HygieneRecord
from assay_shared.statistics.families import Evidence, judge_together
from assay_shared.statistics.metrics import Tally
from assay_shared.statistics.paired import no_effect
from assay_shared.statistics.verdicts import MIN_SEEDS
from assay_workers.data.labels import class_numbers
from assay_workers.studies.cleaning.plan import Plan
from assay_workers.studies.cleaning.report.measured import METRICS, effect_on, is_credible
from assay_workers.studies.study import History

_FIELDS = ("dataset", "defects", "cleaner", "probe")


class _Side:
    def __init__(self, history: History, store: ArtifactStore) -> None:
        self._run, self._store = history.run, store
        self._file = lru_cache(maxsize=256)(store.get)  # Identical fits share theirs.
        self.datasets = {one.dataset: one for one in history.of(DatasetRecord)}
        self._draws = {one.draw: (one.sample, one.kept) for one in history.of(HygieneRecord)}
        self._disputes = {(one.dataset, one.cleaner): one for one in history.of(DisputeRecord)}
        self._fits: dict[tuple[str, ...], dict[int, FitRecord]] = defaultdict(dict)
        for fit in history.of(FitRecord):
            self._fits[_key(fit)][fit.seed] = fit

    def fits(self, names: Names) -> dict[int, FitRecord]:
        return self._fits[tuple(names.values())]

    def identity(self, names: Names, seed: int) -> object:
        """Equal for fits that trained on the very same rows, and came out alike."""
        fit = self.fits(names)[seed]
        return self._draws.get(fit.draw), fit.predictions

    def predictions(self, names: Names, seeds: Sequence[int]) -> Ints:
        """Seeds by test rows. One read of many small files is five times as fast as many."""
        files = [self._file(self.fits(names)[seed].predictions) for seed in seeds]
        predicted = pl.read_parquet(files, columns=["predicted"]).to_series()
        return class_numbers(predicted).reshape(len(seeds), -1)

    def rival_labels(self, names: Names) -> Iterator[Ints]:
        dispute = self._disputes.get((names["dataset"], names["cleaner"]))
        if dispute and dispute.disputed_rows:
            yield class_numbers(self._store.get_table(dispute.labels)["label"])

    def was_not_heard(self, names: Names) -> bool:
        """An imported run may have no plan, but it has completed."""
        side = (names["dataset"], names["cleaner"])
        if self._run.status == "completed" or side in self._disputes:
            return False
        return Plan.model_validate(self._run.plan).may_dispute(*side)


def _key(fit: FitRecord) -> tuple[str, ...]:
    return tuple(getattr(fit, field) for field in _FIELDS)


def _scored(history: History) -> list[Names]:
    keys = sorted(set(map(_key, history.of(FitRecord))))
    return [dict(zip(_FIELDS, key, strict=True)) for key in keys]


def _differences(sides: Sides, pairs: Sequence[Pair], margin: float) -> list[Difference]:
    a, b = _Side(sides.a, sides.store), _Side(sides.b, sides.store)

    @cache
    def rows_of(in_a: str, in_b: str) -> CommonRows:
        return common_rows(sides, a.datasets[in_a], b.datasets[in_b])

    tested = [
        test
        for pair in pairs
        for test in _tests(sides, a, b, pair, rows_of(pair.a["dataset"], pair.b["dataset"]))
    ]
    judgements = judge_together([evidence for evidence, _ in tested], margin)
    return [
        Difference(**facts, **dict(judgement))
        for (_, facts), judgement in zip(tested, judgements, strict=True)
    ]


def _tests(
    sides: Sides, a: _Side, b: _Side, pair: Pair, rows: CommonRows
) -> Iterator[tuple[Evidence, dict[str, Any]]]:
    seeds = _common_seeds(sides, a.fits(pair.a), b.fits(pair.b), pair.b["dataset"])
    theirs, ours = rows.a(a.predictions(pair.a, seeds)), rows.b(b.predictions(pair.b, seeds))
    rivals = [*map(rows.b, b.rival_labels(pair.b)), *map(rows.a, a.rival_labels(pair.a))]
    label_sets = [rows.labels, *(one for one in rivals if is_credible(one, rows.labels))]
    identical = all(a.identity(pair.a, seed) == b.identity(pair.b, seed) for seed in seeds)
    unheard = a.was_not_heard(pair.a) or b.was_not_heard(pair.b)
    tallies = [Tally.of(rows.labels, seed, rows.classes) for seed in theirs]
    for metric in METRICS:
        effect, *on_rivals = (
            no_effect() if identical else effect_on(metric, labels, ours, theirs, rows.clusters)
            for labels in label_sets
        )
        score = fmean(tally.score(metric) for tally in tallies)
        facts = {"rows": len(rows.labels), "coverage": rows.coverage, **pair._asdict()}
        scores = {"score_a": score, "score_b": score + effect.delta}
        yield Evidence(metric, len(seeds), effect, on_rivals, unheard), facts | scores


def _common_seeds(
    sides: Sides, a: dict[int, FitRecord], b: dict[int, FitRecord], dataset: str
) -> list[int]:
    seeds = sorted(a.keys() & b.keys())
    if not seeds:
        raise refusal(dataset, "they have no seed in common. Give both the same `seeds`.")
    if a.keys() != b.keys():
        sides.warn(f"The seeds differ on {dataset}. The {len(seeds)} that both have are compared.")
    if len(seeds) < MIN_SEEDS:
        sides.warn(f"With under {MIN_SEEDS} seeds in common, a verdict is inconclusive.")
    return seeds


COMPARER = Comparer(_scored, _differences, gated_metric="macro_f1")
