"""What a run's audits and judges would ask for, before anything is sent."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

import polars as pl

from assay_shared.artifacts import ArtifactStore
from assay_shared.suite import Dataset, Judge, Reader
from assay_shared.validation import Model
from assay_workers.data.labels import class_names
from assay_workers.judges.labelling import labelling_request
from assay_workers.judges.quoting import shown_classes
from assay_workers.judges.scoring import scoring_requests
from assay_workers.language_models.client import Request, estimate
from assay_workers.studies.cleaning.plan import Plan


class ModelEstimate(Model):
    """A judge's figures are for as many rows as it may be asked about, none of them twice."""

    purpose: Literal["audit", "judge"]
    dataset: str
    model: str
    requests: int
    input_tokens: int | None = None
    """This and the rest are null for a dataset on the Hub, which is not downloaded."""
    max_output_tokens: int | None = None
    min_cost_usd: float | None = None
    max_cost_usd: float | None = None
    """The costs are also null if the price is unknown."""


def estimate_models(plan: Plan, store: ArtifactStore) -> Iterator[ModelEstimate]:
    """Undamaged rows stand in for those that would be sent, since no cleaner has run."""
    for planned in plan.audits:
        audit, dataset = planned.audit, planned.draw.dataset
        rows = _stand_ins(plan, dataset, audit.rows, store)
        requests = [] if rows is None else scoring_requests(rows, audit)
        count = len(requests) or -(-audit.rows // audit.rows_per_request)
        yield _scaled("audit", dataset, audit, requests, count)

    for (dataset, cleaner), draws in _judged_draws(plan).items():
        for step in plan.cleaners[cleaner].steps:
            if step.name == "judge":
                judge = Judge.model_validate(step.options)
                rows = _stand_ins(plan, dataset, judge.rows, store)
                requests = [] if rows is None else _labelling_requests(rows, judge)
                count = draws * (len(requests) or judge.rows)
                yield _scaled("judge", dataset, judge, requests, count)


def _judged_draws(plan: Plan) -> Counter[tuple[str, str]]:
    """By dataset and cleaner. The whole file counts as one more, where that is cleaned too."""
    draws = Counter(
        (draw.dataset, draw.cleaner)
        for draw in plan.draws()
        if plan.cleaner(draw.cleaner).asks_a_model
    )
    draws.update([side for side in draws if plan.may_dispute(*side)])
    return draws


def _stand_ins(plan: Plan, dataset: str, most: int, store: ArtifactStore) -> pl.DataFrame | None:
    prepare = plan.datasets[dataset].prepare
    if isinstance(prepare.source, Dataset):
        return None
    [facts] = prepare.records(store)
    rows = store.get_table(facts.train.samples[prepare.seeds[0]])
    return rows.sample(min(most, len(rows)), seed=0)


def _labelling_requests(rows: pl.DataFrame, judge: Judge) -> list[Request]:
    classes = shown_classes(class_names(rows["label"]), ())
    return [
        labelling_request(str(place), text, classes, judge.task)
        for place, text in enumerate(rows["text"])
    ]


def _scaled(
    purpose: Literal["audit", "judge"],
    dataset: str,
    model: Reader,
    typical: list[Request],
    count: int,
) -> ModelEstimate:
    counted = ModelEstimate(purpose=purpose, dataset=dataset, model=model.name, requests=count)
    if not typical:
        return counted
    found = estimate(model, typical)
    times = count / found.requests
    return counted.model_copy(
        update={
            "input_tokens": round(times * found.input_tokens),
            "max_output_tokens": round(times * found.max_output_tokens),
            "min_cost_usd": found.min_cost_usd and times * found.min_cost_usd,
            "max_cost_usd": found.max_cost_usd and times * found.max_cost_usd,
        }
    )
