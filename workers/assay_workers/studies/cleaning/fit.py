"""Unit `fit`: train a probe on a draw, and score it on the dataset's test rows."""

import threading
import time
from functools import lru_cache

import numpy as np
import polars as pl

from assay_shared.arrays import Ints
from assay_shared.artifacts import ArtifactStore
from assay_shared.cleaning.suite import Protocol
from assay_shared.errors import PluginError
from assay_shared.records.cleaning import Draw, FitRecord, FitScores
from assay_shared.statistics.metrics import Tally
from assay_shared.suite import Tokenizer
from assay_workers.context import Context
from assay_workers.data.labels import class_names, class_numbers
from assay_workers.plugins import Family, Plugin
from assay_workers.probes.problem import Problem, Texts
from assay_workers.registry import PROBES
from assay_workers.studies.placed import PlacedWork
from assay_workers.studies.recipe import Recipe
from assay_workers.text.tokens import concatenate, tokenize

_warm: set[str] = set()


class Fit(PlacedWork):
    serves: list[tuple[Draw, str]]
    """Draw and probe."""
    sample: str
    kept: str
    test: str
    probe: Recipe
    protocol: Protocol
    seed: int | None

    def recipes(self) -> list[tuple[Family, Recipe]]:
        return [(PROBES, self.probe)]

    def run(self, context: Context) -> list[FitRecord]:
        store, devices = context.store, self.devices(context)
        here = self.on(*devices if "devices" in self.probe.asks_for else devices[:1])
        here = here.model_copy(update={"probe": self.probe.pinned(PROBES)})
        return self.records(*here.once(store, FitScores, lambda: here._fit(store, devices)))

    def records(self, scores: FitScores, reused: bool) -> list[FitRecord]:
        return [
            FitRecord(**draw._asdict(), probe=probe, **dict(scores), reused=reused or place > 0)
            for place, (draw, probe) in enumerate(self.serves)
        ]

    def _fit(self, store: ArtifactStore, devices: tuple[str, ...]) -> FitScores:
        test = store.get_table(self.test)
        problem = self.problem(store, test)
        [probe] = self.probe.plugins(PROBES)
        if not self.probe.can_use_gpu:
            _warm_up(probe, problem)
        start = time.perf_counter()
        answer = probe(problem, seed=self.seed, device=devices[0], devices=devices)
        seconds = time.perf_counter() - start
        return self.score(store, test, problem, _checked(answer, problem, probe.name), seconds)

    def score(
        self,
        store: ArtifactStore,
        test: pl.DataFrame,
        problem: Problem,
        predictions: Ints,
        seconds: float,
    ) -> FitScores:
        tally = Tally.of(class_numbers(test["label"]), predictions, problem.classes)
        predicted = pl.Series(predictions, dtype=pl.UInt32).cat.to(test["label"].dtype)
        return FitScores(
            rows=len(problem.labels),
            accuracy=tally.score("accuracy"),
            macro_f1=tally.score("macro_f1"),
            train_seconds=seconds,
            device=self.hardware,
            predictions=store.put_table(test.select("^(number|id|label)$", predicted=predicted)),
        )

    def problem(self, store: ArtifactStore, test: pl.DataFrame) -> Problem:
        """Lay out the sample's texts, the test's, then the draw's own, and pick from those."""
        kept = store.get_table(self.kept)
        with _turn(self.sample):
            texts = _tokenized(store, self.sample, self.test, self.protocol.tokenizer)
        sample_size, shared_size = len(texts) - len(test), len(texts)
        own = kept["text"].drop_nulls()
        if len(own):
            tokens = concatenate([texts.tokens, tokenize(own, self.protocol.tokenizer)])
            texts = Texts(pl.concat([texts.strings, own]), tokens)
        is_own = pl.col("text").is_not_null()
        places = pl.when(is_own).then(is_own.cum_sum() + (shared_size - 1)).otherwise("origin")
        train = texts.take(kept.select(places).to_series().to_numpy())
        from_source = self.protocol.vocabulary == "source"
        return Problem(
            train=train,
            labels=class_numbers(kept["label"]),
            classes=len(class_names(kept["label"])),
            test=texts.take(np.arange(sample_size, shared_size)),
            vocabulary=texts.take(np.arange(sample_size)) if from_source else train,
        )


@lru_cache
def _turn(sample: str) -> threading.Lock:
    """Or every thread that starts on a sample would tokenise it, and hold a copy of its own."""
    return threading.Lock()


@lru_cache(maxsize=4)
def _tokenized(store: ArtifactStore, sample: str, test: str, tokenizer: Tokenizer) -> Texts:
    strings = pl.concat([store.get_table(name)["text"] for name in (sample, test)])
    return Texts(strings, tokenize(strings, tokenizer))


def _warm_up(probe: Plugin, problem: Problem) -> None:
    """Load a built-in's compiled code on a few rows, so that no fit is timed with that."""
    if probe.origin == "built_in" and probe.name not in _warm:
        few = np.unique(problem.labels, return_index=True)[1][:2]
        texts = problem.train.take(few)
        probe(Problem(texts, problem.labels[few], problem.classes, texts, texts), seed=0)
        _warm.add(probe.name)


def _checked(answer: object, problem: Problem, probe: str) -> Ints:
    predictions = np.asarray(answer)
    whole_numbers = predictions.shape == (len(problem.test),) and predictions.dtype.kind in "iu"
    if not whole_numbers or predictions.min() < 0 or predictions.max() >= problem.classes:
        kind = "text" if predictions.dtype.kind == "U" else predictions.dtype.name
        raise PluginError(
            f"The probe {probe!r} must return one class number for each test text: "
            f"{len(problem.test):,} integers from 0 to {problem.classes - 1}. "
            f"It returned {kind} in the shape {predictions.shape}."
        )
    return predictions.astype(np.int32)
