"""The fluency study's report, from the ledger and the artifacts alone."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import fsum
from typing import get_args

from pydantic import JsonValue

from assay_shared.artifacts import ArtifactStore
from assay_shared.fluency.results import (
    CheckpointResult,
    DatasetResult,
    FluencyMethod,
    FluencyResults,
    ScoringResult,
    Spending,
    WorkflowResult,
)
from assay_shared.records.fluency import (
    BenchmarkRecord,
    PanelBenchmark,
    PanelName,
    Progress,
    Rank,
    Scorer,
    Subject,
)
from assay_shared.records.usage import BatchRecord, UsageRecord, summarize
from assay_workers.fingerprint import versions
from assay_workers.studies.fluency.made import Made
from assay_workers.studies.fluency.report.products import dataset_folder, products
from assay_workers.studies.fluency.report.render import render
from assay_workers.studies.study import History, Report


def build_report(history: History, store: ArtifactStore) -> Report:
    made = Made(history)
    results = _results(history, made)
    return Report(results.status, render(results) | dict(products(made, store)))


def _results(history: History, made: Made) -> FluencyResults:
    plan = made.plan
    has_products = any(made.edits.values()) or any(made.scores.values())
    return FluencyResults(
        **dict(history.base_results(has_scores=has_products)),
        only_prepared=any(one.event == "prepared" for one in history.of(BatchRecord)),
        corpora=plan.corpora,
        originals=plan.originals.rows if plan.originals else 0,
        workflows=list(_workflows(made)),
        sources=made.split.sources if made.split else {},
        datasets=[
            DatasetResult(
                name=name,
                pairs=plan.datasets[name].pairs,
                rows=one.rows,
                folder=dataset_folder(name),
            )
            for name, one in made.built.items()
        ],
        checkpoints=sorted(_checkpoints(made), key=lambda one: one.rank.place if one.rank else 0),
        benchmarks=list(_benchmarks(history.of(BenchmarkRecord), made)),
        scoring=list(_scoring(made)),
        spending=[
            Spending(
                purpose=topic.purpose, subject=topic.subject, model=topic.endpoint, usage=usage
            )
            for topic, usage in summarize(history.of(UsageRecord)).items()
        ],
        method=FluencyMethod(
            **plan.model_dump(include={"seed", "stop_after", "max_rows"}),
            settings=dict(_settings(made)),
            versions=versions(),
        ),
    )


def _workflows(made: Made) -> Iterator[WorkflowResult]:
    for name, planned in made.plan.workflows.items():
        yield WorkflowResult(
            **planned.workflow.model_dump(include={"name", "method", "parents"}, by_alias=False),
            assigned=made.assignments[name].rows if name in made.assignments else None,
            candidates=sum(one.made.rows for one in made.edits[name]),
            failed=_summed(one.failed for one in made.edits[name]),
        )


def _checkpoints(made: Made) -> Iterator[CheckpointResult]:
    for key, one in made.checkpoints.items():
        rank = made.ranks.get(key)
        yield CheckpointResult(
            **one.model_dump(include={*Progress.model_fields, "evaluator", "reused"}),
            rank=Rank(**rank.model_dump(include=set(Rank.model_fields))) if rank else None,
        )


def _benchmarks(records: list[BenchmarkRecord], made: Made) -> Iterator[PanelBenchmark]:
    found = {(one.panel, one.dataset): one for one in records}
    for panel in get_args(PanelName):
        if any(one.panel == panel for one in records):
            for one in filter(None, (found.get((panel, name)) for name in made.panel(panel))):
                yield PanelBenchmark(**one.model_dump(exclude={"record_type"}))


def _scoring(made: Made) -> Iterator[ScoringResult]:
    others = map(Scorer, made.plan.baselines | made.plan.scorers)
    scorers = [*filter(None, [made.chosen]), *others]
    for on in get_args(Subject):
        for scorer in scorers:
            if shards := list(made.scores[scorer, on].values()):
                texts = sum(one.rows for one in shards)
                seconds = fsum(one.seconds or 0 for one in shards)
                yield ScoringResult(
                    scorer=scorer.name,
                    on=on,
                    texts=texts,
                    errors=_summed(one.errors for one in shards),
                    texts_per_second=texts / seconds if seconds else None,
                    device=", ".join(sorted({one.device for one in shards})),
                    reused=sum(one.rows for one in shards if one.reused),
                )


def _settings(made: Made) -> Iterator[tuple[str, dict[str, JsonValue]]]:
    """A judge's other options may name its server, or run to pages."""
    for name, one in made.plan.evaluators.items():
        yield name, {"dataset": one.dataset} | one.training.model_dump(exclude_none=True)
    for name, recipe in (made.plan.baselines | made.plan.scorers).items():
        [step] = recipe.steps
        options = {"model": step.options["model"]} if recipe.asks_a_model else step.options
        yield name, {"scorer": step.name, **options}


def _summed(counts: Iterable[dict[str, int]]) -> dict[str, int]:
    return dict(sum(map(Counter, counts), Counter[str]()).most_common())
