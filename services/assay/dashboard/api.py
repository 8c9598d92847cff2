"""The JSON API. Each docstring is the call's description in OpenAPI."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import ConfigDict

from assay.comparing.findings import Compared, Terms
from assay.comparing.runs import compare_runs
from assay.dashboard import reading
from assay.dashboard.reading import OpenSite, Page, PageNumber, RunScores, Words
from assay.runs import standing
from assay.runs.standing import Summary
from assay_shared.validation import Model


class Problem(Model):
    detail: str


class CompareQuery(Terms):
    model_config = ConfigDict(defer_build=False)  # Or pydantic warns at the first request.

    a: str
    b: str


router = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}, 503: {"model": Problem}})


@router.get("/runs")
def runs(site: OpenSite, search: Words = "", page: PageNumber = 1) -> Page[Summary]:
    """The newest runs first, with their progress. Each word searched for must be in a run's id,
    suite or tags."""
    with site.ledger.transaction() as ledger:
        return reading.runs(ledger, search, page)


@router.get("/runs/{run}")
def run(site: OpenSite, run: str) -> Summary:
    """One run, by its id, the end of that, or "last"."""
    with site.ledger.transaction() as ledger:
        return standing.summary(ledger, reading.named_run(ledger, run))


@router.get("/summary")
def summary(
    site: OpenSite, suite: Words = "", dataset: Words = "", metric: Words = "", page: PageNumber = 1
) -> Page[RunScores]:
    """The mean score of every arm of each run that has ended, the newest first. The metrics are
    accuracy and macro_f1; score for mcq; and those of the benchmark for fluency."""
    with site.ledger.transaction() as ledger:
        return reading.scores(ledger, suite, dataset, metric, page)


@router.get("/compare")
def compare(site: OpenSite, query: Annotated[CompareQuery, Query()]) -> Compared:
    """Whether run b is better than run a, as "assay compare --json" says it. Runs that cannot be
    compared get the status 400, with the reason."""
    return compare_runs(site, query.a, query.b, query)
