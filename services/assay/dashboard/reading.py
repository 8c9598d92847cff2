"""What the pages and the API read from the ledger, a page at a time."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from sqlalchemy import ColumnElement, Text, cast, func, or_
from sqlalchemy import select as select_columns
from sqlmodel import col, select

from assay.runs.standing import Summary, summary
from assay_shared.errors import InputError
from assay_shared.ledger.ledger import Transaction
from assay_shared.ledger.runs import find, latest
from assay_shared.ledger.tables import Run, Score
from assay_shared.validation import Model
from assay_workers.execution.site import Site
from assay_workers.studies.mcq.report.scores import MAX_LOST

RUNS_A_PAGE = 25


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


OpenSite = Annotated[Site, Depends(_site)]
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]
Words = Annotated[str, Query(max_length=500, pattern=r"^[^\x00]*$")]


class Page[Item](Model):
    items: list[Item]
    page: int
    pages: int
    total: int

    @staticmethod
    def of(items: list[Item], page: int, total: int, size: int) -> Page[Item]:
        return Page(items=items, page=page, pages=max(math.ceil(total / size), 1), total=total)


class MeanScore(Model):
    dataset: str
    arm: str
    """With its probe; or a model with its mode."""
    metric: str
    mean: float
    count: int
    """Of seeds, or of questions that have a score."""
    valid: bool
    test_hash: str


class RunScores(Model):
    run_id: str
    suite: str
    created_at: datetime
    scores: list[MeanScore]


def named_run(ledger: Transaction, name: str) -> Run:
    try:
        return ledger.run(find(ledger, name))
    except InputError as error:
        raise HTTPException(404, str(error)) from None


def runs(ledger: Transaction, search: str, page: int) -> Page[Summary]:
    wanted = [
        or_(
            col(Run.id).icontains(word, autoescape=True),
            col(Run.suite).icontains(word, autoescape=True),
            # Tags are stored as JSON, with escapes for quotes and for all but ASCII.
            cast(col(Run.tags), Text).icontains(json.dumps(word)[1:-1], autoescape=True),
        )
        for word in search.split()
    ]
    found, total = _newest(ledger, wanted, page)
    return Page.of([summary(ledger, run) for run in found], page, total, RUNS_A_PAGE)


def scores(
    ledger: Transaction, suite: str, dataset: str, metric: str, page: int
) -> Page[RunScores]:
    """An empty name stands for all. A run that was resumed has none until it ends again."""
    wanted = [col(Score.dataset) == dataset] if dataset else []
    wanted += [col(Score.metric) == metric] if metric else []
    of_runs: list[ColumnElement[bool]] = [col(Run.status).is_not(None)]
    of_runs += [col(Run.suite) == suite] if suite else []
    of_runs += [select(Score.id).where(Score.run_id == Run.id, *wanted).exists()]
    found, total = _newest(ledger, of_runs, page)

    names = ("dataset", "arm", "metric", "mean", "count", "test_hash")
    columns = [getattr(Score, name) for name in ("run_id", "unscored", *names)]
    chosen = select_columns(*columns).where(col(Score.run_id).in_(run.id for run in found), *wanted)
    by_run = defaultdict(list)
    for run_id, unscored, *values in ledger.execute(chosen.order_by(*columns[2:5])):
        score = dict(zip(names, values, strict=True))
        valid = unscored / (unscored + score["count"]) <= MAX_LOST
        by_run[run_id].append(MeanScore(**score, valid=valid))
    items = [
        RunScores(run_id=run.id, suite=run.suite, created_at=run.created_at, scores=by_run[run.id])
        for run in found
    ]
    return Page.of(items, page, total, RUNS_A_PAGE)


def suites(ledger: Transaction) -> Sequence[str]:
    """The one that ran last comes first."""
    names = select(Run.suite).where(col(Run.status).is_not(None)).group_by(Run.suite)
    return ledger.session.exec(names.order_by(func.max(Run.created_at).desc())).all()


def measures(ledger: Transaction, suite: str) -> Sequence[tuple[str, str]]:
    """The datasets and metrics that a suite's runs have."""
    chosen = select(Score.dataset, Score.metric).join(Run).where(Run.suite == suite).distinct()
    return ledger.session.exec(chosen.order_by(Score.dataset, col(Score.metric).desc())).all()


def run_before(ledger: Transaction, run: Run) -> str | None:
    """The latest completed run of the same suite."""
    earlier = select(Run.id).where(
        Run.suite == run.suite, Run.status == "completed", Run.created_at < run.created_at
    )
    return ledger.session.exec(earlier.order_by(col(Run.created_at).desc()).limit(1)).first()


def _newest(
    ledger: Transaction, wanted: Sequence[ColumnElement[bool]], page: int
) -> tuple[Sequence[Run], int]:
    total = ledger.session.exec(select(func.count()).select_from(Run).where(*wanted)).one()
    return latest(ledger, RUNS_A_PAGE, *wanted, skip=(page - 1) * RUNS_A_PAGE), total
