"""What a fluency plan would make and ask, worked out before any of it exists."""

from collections.abc import Iterator

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.fluency.workflows import ORIGINALS
from assay_workers.fluency.assignment import assign
from assay_workers.fluency.candidates import shuffled
from assay_workers.fluency.edits.by_model import edit_requests
from assay_workers.language_models.client import Estimate, estimate
from assay_workers.registry import SCORERS
from assay_workers.scorers.calling import endpoint_of, requests_of
from assay_workers.studies.fluency.asking import EDITING, SCORING
from assay_workers.studies.fluency.plan import FluencyPlan
from assay_workers.studies.fluency.stored import joined
from assay_workers.studies.recipe import Recipe

_STAND_INS = 500


def estimate_models(plan: FluencyPlan, store: ArtifactStore) -> Iterator[Estimate]:
    """Some of the originals stand in for the candidates."""
    for panel, datasets in plan.panels.items():
        texts = joined((one.texts.table for one in datasets.values()), store)
        yield from _judging(plan.baselines, f"{panel} panel", texts, len(texts))
    if plan.originals is None or plan.stop_after == "assign":
        return
    counts = plan.most_candidates()
    some = shuffled(store.get_table(plan.originals.table), plan.seed).head(_STAND_INS)
    for name, planned in plan.workflows.items():
        if planned.workflow.model and planned.catalogue:
            rows = assign(some, planned.workflow, planned.catalogue, plan.seed)
            requests = edit_requests(rows, planned.catalogue)
            yield estimate(planned.workflow.model, requests, EDITING, name, count=counts[name])
    total = sum(counts.values())
    yield from _judging(plan.scorers, "candidates", some, total)
    if plan.split and "final" in plan.panels:
        sizes = (plan.split.validation, plan.split.test)
        held_out = [total * (size if size < 1 else size / counts[ORIGINALS]) for size in sizes]
        most = sum(min(texts, 2 * (plan.max_rows or total)) for texts in held_out)
        yield from _judging(plan.baselines, "own splits", some, round(most * len(plan.datasets)))


def _judging(
    scorers: dict[str, Recipe], on: str, like: pl.DataFrame, texts: int
) -> Iterator[Estimate]:
    for recipe in scorers.values():
        [scorer] = recipe.plugins(SCORERS)
        if texts and (endpoint := endpoint_of(scorer)):
            requests = requests_of(scorer, like)
            count = round(len(requests) * texts / len(like))
            yield estimate(endpoint, requests, SCORING, on, count=count)
