"""What a run's audits and judges would ask for, before anything is sent."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.cleaning.suite import Judge
from assay_shared.suite import Dataset
from assay_workers.cleaners.filter import Filter
from assay_workers.data.labels import class_names
from assay_workers.judges.labelling import labelling_request
from assay_workers.judges.quoting import shown_classes
from assay_workers.judges.scoring import scoring_requests
from assay_workers.language_models.client import Estimate, Request, estimate
from assay_workers.registry import CLEANERS
from assay_workers.scorers.calling import endpoint_of, requests_of
from assay_workers.studies.cleaning.plan import Plan


def estimate_models(plan: Plan, store: ArtifactStore) -> Iterator[Estimate]:
    """Undamaged rows stand in for those that would be sent, since no cleaner has run.

    A judge's figures are for as many rows as it may be asked about, none of them twice.
    """
    for planned in plan.audits:
        audit, dataset = planned.audit, planned.draw.dataset
        rows = _stand_ins(plan, dataset, audit.rows, store)
        requests = [] if rows is None else scoring_requests(rows, audit)
        count = len(requests) or -(-audit.rows // audit.rows_per_request)
        yield estimate(audit, requests, "audit", dataset, count=count)

    if plan.first_anonymizer:
        from assay_workers.studies.cleaning.privacy_estimates import estimate_anonymizers

        yield from estimate_anonymizers(plan, store)

    for (dataset, cleaner), draws in _judged_draws(plan).items():
        for step in plan.cleaners[cleaner].steps:
            if step.name == "judge":
                judge = Judge.model_validate(step.options)
                rows = _stand_ins(plan, dataset, judge.rows, store)
                requests = [] if rows is None else _labelling_requests(rows, judge)
                count = draws * (len(requests) or judge.rows)
                yield estimate(judge, requests, "judge", dataset, count=count)
    yield from _estimate_filters(plan, store)


def _estimate_filters(plan: Plan, store: ArtifactStore) -> Iterator[Estimate]:
    """For every row of every draw, though a text that two draws have is paid for once."""
    for (dataset, cleaner), draws in Counter((d.dataset, d.cleaner) for d in plan.draws()).items():
        for step in plan.cleaner(cleaner).plugins(CLEANERS):
            if isinstance(step, Filter) and (judge := endpoint_of(step.scorer)):
                rows = _stand_ins(plan, dataset, None, store)
                requests = [] if rows is None else requests_of(step.scorer, rows)
                yield estimate(judge, requests, "judge", dataset, count=draws * len(requests))


def _judged_draws(plan: Plan) -> Counter[tuple[str, str]]:
    """By dataset and cleaner. The whole file counts as one more, where that is cleaned too."""
    draws = Counter(
        (draw.dataset, draw.cleaner)
        for draw in plan.draws()
        if plan.cleaner(draw.cleaner).asks_a_model
    )
    draws.update([side for side in draws if plan.may_dispute(*side)])
    return draws


def _stand_ins(
    plan: Plan, dataset: str, most: int | None, store: ArtifactStore
) -> pl.DataFrame | None:
    prepare = plan.datasets[dataset].prepare
    if isinstance(prepare.source, Dataset):
        return None
    [facts] = prepare.records(store)
    rows = store.get_table(facts.train.samples[prepare.seeds[0]])
    return rows.sample(min(most, len(rows)), seed=0) if most else rows


def _labelling_requests(rows: pl.DataFrame, judge: Judge) -> list[Request]:
    classes = shown_classes(class_names(rows["label"]), ())
    return [
        labelling_request(str(place), text, classes, judge.task)
        for place, text in enumerate(rows["text"])
    ]
