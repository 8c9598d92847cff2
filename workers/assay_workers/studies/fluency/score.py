"""The units of `score`, `select` and `evaluate`: one scorer scores some shards of texts."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from typing import NamedTuple

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.choice import Choice
from assay_shared.ledger.tables import Pool
from assay_shared.records.fluency import Scorer, Scores, ScoresRecord, Subject, Texts
from assay_shared.validation import Model
from assay_workers.context import Context, IncompleteError
from assay_workers.devices import lock
from assay_workers.plugins import Family, Plugin
from assay_workers.registry import SCORERS
from assay_workers.scorers.calling import needs_references, score
from assay_workers.scorers.choosing import resolve_scorer
from assay_workers.studies.fluency.asking import SCORING, Asking
from assay_workers.studies.fluency.stored import as_folder, tally
from assay_workers.studies.placed import PlacedWork
from assay_workers.studies.recipe import Recipe

SHARD_ROWS = 5_000


class Shard(NamedTuple):
    texts: str
    start: int


def shards_of(tables: Iterable[Texts]) -> list[Shard]:
    """None spans two tables, so one's scores are reused whatever becomes of the others."""
    every = (Shard(one.table, start) for one in tables for start in range(0, one.rows, SHARD_ROWS))
    return list(dict.fromkeys(every))


class ModelFolder(Model):
    """A checkpoint's."""

    files: dict[str, str]


class Score(PlacedWork):
    serves: list[tuple[Scorer, Subject, int]]
    """The number tells apart the units of one scorer."""
    scorer: Recipe | ModelFolder
    shards: list[Shard]
    originals: str | None
    """Given with candidates, which have their references there."""

    def pool(self) -> Pool:
        return "audit" if self._judge() else super().pool()

    def recipes(self) -> list[tuple[Family, Recipe]]:
        return [(SCORERS, self.scorer)] if isinstance(self.scorer, Recipe) else []

    def run(self, context: Context) -> list[ScoresRecord]:
        if judge := self._judge():
            return self._ask(context, judge)
        store, device = context.store, self.devices(context)[0]
        scorer = self.scorer.pinned(SCORERS) if isinstance(self.scorer, Recipe) else self.scorer
        records: list[ScoresRecord] = []
        with ExitStack() as stack:
            opened = cache(lambda: _open(scorer, store, stack))  # Not at all, if all is reused.
            for shard in self.shards:
                job = self.on(device).model_copy(update={"scorer": scorer, "shards": [shard]})
                timed = partial(job._timed, opened, store, device)
                records += self._records(shard, *job.once(store, Scores, timed))
        return records

    def _judge(self) -> Plugin | None:
        if isinstance(self.scorer, Recipe) and self.scorer.asks_a_model:
            return self.scorer.plugins(SCORERS)[0]
        return None

    def _timed(self, opened: Callable[[], Plugin], store: ArtifactStore, device: str) -> Scores:
        scorer = opened()
        texts = self._texts(scorer, store)
        with lock(device):  # Or the time would include waiting for another unit.
            if scorer.origin == "built_in":
                score(scorer, texts.head(1), device)  # It loads the model.
            start = time.perf_counter()
            scores = score(scorer, texts, device)
            seconds = time.perf_counter() - start
        return self._stored(texts, scores, seconds, store)

    def _ask(self, context: Context, judge: Plugin) -> list[ScoresRecord]:
        """Replies are stored one by one instead, so that none that failed is reused."""
        [shard], texts = self.shards, self._texts(judge, context.store)
        asking = Asking(context, SCORING, self.serves[0][0].name)
        found = score(judge, texts, ask_model=asking)
        if asking.only_prepared:
            return []
        scores = self._stored(texts, found, None, context.store)
        if problem := asking.problem():
            raise IncompleteError(problem, list(self._records(shard, scores, False, settled=False)))
        return list(self._records(shard, scores, all(reply.reused for reply in asking.replies)))

    def _texts(self, scorer: Plugin, store: ArtifactStore) -> pl.DataFrame:
        [shard] = self.shards
        texts = store.get_table(shard.texts).slice(shard.start, SHARD_ROWS)
        if self.originals and needs_references(scorer):
            references = store.get_table(self.originals).select("source", reference="text")
            texts = texts.join(references, on="source", how="left", maintain_order="left")
        return texts.rename({"id": "candidate"}, strict=False)

    def _stored(
        self, texts: pl.DataFrame, scores: pl.DataFrame, seconds: float | None, store: ArtifactStore
    ) -> Scores:
        return Scores(
            scores=store.put_table(texts.select("^(candidate|text)$").hstack(scores)),
            rows=len(texts),
            errors=tally(scores["error"]),
            seconds=seconds,
            device=self.hardware,
        )

    def _records(
        self, shard: Shard, scores: Scores, reused: bool, settled: bool = True
    ) -> Iterator[ScoresRecord]:
        for place, ((name, step), on, _) in enumerate(self.serves):
            facts = dict(scores) | shard._asdict() | {"reused": reused or place > 0}
            yield ScoresRecord(**facts, scorer=name, step=step, on=on, settled=settled)


def _open(scorer: Recipe | ModelFolder, store: ArtifactStore, stack: ExitStack) -> Plugin:
    if isinstance(scorer, Recipe):
        return scorer.plugins(SCORERS)[0]
    folder = stack.enter_context(as_folder(scorer.files, store))
    return resolve_scorer(Choice.of("evaluator", model=str(folder)))
