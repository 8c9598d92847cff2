"""Unit `fit` on the gpu pool: many fits of `bag`, trained at once."""

import time
from functools import cache, partial
from typing import Any

from assay_shared.artifacts import ArtifactStore
from assay_shared.ledger.tables import Pool
from assay_shared.records.cleaning import Draw, FitRecord, FitScores
from assay_workers.context import Context
from assay_workers.plugins import Family
from assay_workers.probes.bag import make_start
from assay_workers.studies.cleaning.fit import Fit
from assay_workers.studies.recipe import Recipe
from assay_workers.studies.study import Work


class FitBags(Work):
    serves: list[tuple[Draw, str]]
    """All that its fits serve."""
    fits: list[Fit]
    """Each is remembered under its own key, so it is reused in any other company."""

    def pool(self) -> Pool:
        return "gpu"

    def recipes(self) -> list[tuple[Family, Recipe]]:
        return [recipe for fit in self.fits for recipe in fit.recipes()]

    def run(self, context: Context) -> list[FitRecord]:
        store, device = context.store, context.devices[0]
        fits = [fit.on(device) for fit in self.fits]
        missing = [fit for fit in fits if store.recall(fit.key(), FitScores) is None]
        new = _train(missing, store, device)
        return [
            record
            for fit in fits
            for record in fit.records(*fit.once(store, FitScores, partial(new.pop, fit.job())))
        ]


def _arguments(fit: Fit) -> dict[str, Any]:
    return {"seed": fit.seed, **fit.probe.steps[0].options}


def _train(fits: list[Fit], store: ArtifactStore, device: str) -> dict[str, FitScores]:
    """Scores by job."""
    if not fits:
        return {}

    from assay_workers.probes.bag_stack import fit_many, warm_up

    table = cache(store.get_table)
    problems = [fit.problem(store, table(fit.test)) for fit in fits]
    starts = [
        partial(make_start, problem, **_arguments(fit))
        for fit, problem in zip(fits, problems, strict=True)
    ]
    warm_up(device)
    began = time.perf_counter()
    answers = fit_many(starts, device)
    row_seconds = (time.perf_counter() - began) / sum(len(one.labels) for one in problems)
    return {
        fit.job(): fit.score(
            store, table(fit.test), problem, predictions, row_seconds * len(problem.labels)
        )
        for fit, problem, predictions in zip(fits, problems, answers, strict=True)
    }
