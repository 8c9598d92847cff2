"""Units `rank` and `compare`: the benchmark, on scores that have been stored."""

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import InputError
from assay_shared.fluency.benchmark import Benchmark
from assay_shared.hashing import digest
from assay_shared.records.fluency import BenchmarkRecord, Cases, PanelName, RankRecord, Scorer
from assay_workers.context import Context
from assay_workers.fluency.benchmark import benchmark, mean_ranks
from assay_workers.fluency.cases import texts_of, without_sentences, without_texts
from assay_workers.studies.study import Work

_FOLDS_SEED = 1
_NO_SCORES = pl.DataFrame(schema={"text": pl.String, "score": pl.Float64})


class _Measure(Work):
    trained_on: list[str]
    """The training split of every evaluator."""

    def seen(self, store: ArtifactStore) -> pl.Series:
        return texts_of(map(store.get_table, self.trained_on))["text"]


class RankCheckpoints(_Measure):
    serves: list[str]
    panel: dict[str, Cases]
    checkpoints: list[tuple[Scorer, list[str]]]
    """Each with its scores. Of two that rank alike, the earlier is chosen."""

    def run(self, context: Context) -> list[RankRecord]:
        store = context.store
        seen, measured = self.seen(store), dict[str, Benchmark]()
        scores = {str(n): _scores(own, store) for n, (_, own) in enumerate(self.checkpoints)}
        for name, dataset in self.panel.items():
            cases = without_sentences(store.get_table(dataset.table), seen)
            measured[name] = benchmark(cases, scores, _FOLDS_SEED)
        if not any(measured[name].figures for name, one in self.panel.items() if one.weight):
            raise InputError(
                "No dataset of the development panel has enough rows that training does not have. "
                "Raise `max_rows`, or give a panel that shares no text with the corpus."
            )
        weights = [one.weight for one in self.panel.values()]
        ranks = mean_ranks(list(scores), list(measured.values()), weights)
        records = []
        for place, (key, mean_rank) in enumerate(ranks.items(), 1):
            (evaluator, step), _ = self.checkpoints[int(key)]
            figures = {name: one.headline(key) for name, one in measured.items()}
            headlines = {name: one.value if one else None for name, one in figures.items()}
            rank = {"place": place, "mean_rank": mean_rank, "headlines": headlines}
            records.append(RankRecord(evaluator=evaluator, step=step, **rank))
        return records


class Compare(_Measure):
    serves: list[tuple[PanelName, str]]
    cases: Cases
    scores: list[tuple[str, list[str]]]
    """By scorer. Each is compared with those after it."""
    is_own_split: bool
    """The split has kept its documents apart, so a sentence that it shares is boilerplate."""

    def run(self, context: Context) -> list[BenchmarkRecord]:
        store = context.store
        given = store.get_table(self.cases.table)
        unseen = without_texts if self.is_own_split else without_sentences
        cases = unseen(given, self.seen(store))
        scores = {name: _scores(tables, store) for name, tables in self.scores}
        facts = dict(benchmark(cases, scores, _FOLDS_SEED))
        facts |= self.cases.model_dump(include={"weight", "checksum", "in_development"})
        facts["hash"] = digest(cases.write_ndjson())
        return [
            BenchmarkRecord(**facts, panel=panel, dataset=name, in_training=len(given) - len(cases))
            for panel, name in self.serves
        ]


def _scores(tables: list[str], store: ArtifactStore) -> pl.DataFrame:
    return pl.concat([_NO_SCORES, *(store.get_table(one)[_NO_SCORES.columns] for one in tables)])
