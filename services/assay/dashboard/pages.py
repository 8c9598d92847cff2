"""The pages."""

from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse

from assay.comparing import wording
from assay.comparing.findings import Terms
from assay.comparing.runs import compare_runs
from assay.dashboard import reading
from assay.dashboard.guard import REPORT_POLICY
from assay.dashboard.history import history
from assay.dashboard.reading import OpenSite, PageNumber, Words
from assay.dashboard.timeline import read_spans, timeline
from assay.runs import standing
from assay.studies.front import front
from assay_shared.errors import InputError
from assay_shared.ledger.runs import latest
from assay_shared.results import PAGE
from assay_workers.report.page import templates
from assay_workers.report.table import table_of

_MOST_HELD_UP = 20

Seconds = Annotated[float | None, Query(ge=0, le=1e9)]

router = APIRouter()


def _duration(seconds: float) -> str:
    unit, size = ("h", 3600) if seconds >= 7200 else ("min", 60) if seconds >= 300 else ("s", 1)
    return f"{seconds / size:z.3g} {unit}" if seconds >= 1 else f"{1000 * seconds:z.0f} ms"


def _link(request: Request, **changes: object) -> str:
    """To the first page of the same view, with other parameters. None takes one away."""
    kept = dict(request.query_params) | {"page": None} | changes
    return "?" + urlencode({name: value for name, value in kept.items() if value is not None})


_TEMPLATES = templates(Path(__file__).parent / "templates")
_TEMPLATES.globals |= {"duration": _duration, "link": _link, "wording": wording}


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)


@router.get("/")
def runs_page(
    request: Request, site: OpenSite, search: Words = "", page: PageNumber = 1
) -> Response:
    with site.ledger.transaction() as ledger:
        runs = reading.runs(ledger, search, page)
    return render("runs.html", request=request, runs=runs, search=search)


@router.get("/runs/{name}")
def run_page(site: OpenSite, name: str) -> Response:
    with site.ledger.transaction() as ledger:
        run = reading.named_run(ledger, name)
        summary, before = standing.summary(ledger, run), reading.run_before(ledger, run)
        units = standing.held_up(ledger, run, _MOST_HELD_UP)
    rows = [{"unit": one.unit, "state": one.state, "why": one.error or ""} for one in units]
    findings: list[str] = []
    scores = table_of("", 0, [])
    if run.report:
        study = front(run.study)
        findings, scores = study.summary(study.results_of(run, site.store))
    return render(
        "run.html",
        run=summary,
        ended=bool(run.status),
        has_report=PAGE in run.report,
        before=before,
        held_up=table_of("Units that failed or are waiting", 3, rows),
        findings=findings,
        scores=scores,
    )


@router.get("/runs/{name}/report")
def report_page(site: OpenSite, name: str) -> Response:
    with site.ledger.transaction() as ledger:
        run = reading.named_run(ledger, name)
    if PAGE not in run.report:
        raise HTTPException(404, f"Run {run.id} has no report.")
    policy = {"Content-Security-Policy": REPORT_POLICY}
    return HTMLResponse(site.store.get(run.report[PAGE]), headers=policy)


@router.get("/runs/{name}/timeline")
def timeline_page(
    request: Request,
    site: OpenSite,
    name: str,
    worker: Words = "",
    start: Seconds = None,
    end: Seconds = None,
    slowest: bool = False,
    page: PageNumber = 1,
) -> Response:
    with site.ledger.transaction() as ledger:
        run = reading.named_run(ledger, name)
        spans = read_spans(ledger, run)
    view = timeline(spans, worker, start or 0, end, slowest, page)
    stages = list(dict.fromkeys(span.stage for span in spans))
    return render(
        "timeline.html", request=request, run=run, view=view, stages=stages, slowest=slowest
    )


@router.get("/history")
def history_page(
    request: Request,
    site: OpenSite,
    suite: Words = "",
    dataset: Words = "",
    metric: Words = "",
    page: PageNumber = 1,
) -> Response:
    with site.ledger.transaction() as ledger:
        suites = reading.suites(ledger)
        suite = suite or next(iter(suites), "")
        measures = reading.measures(ledger, suite)
        # Choosing another suite leaves the dataset and the metric of the last in the form.
        dataset, metric = max(
            measures, key=lambda one: (one[0] == dataset, one[1] == metric), default=("", "")
        )
        runs = reading.scores(ledger, suite, dataset, metric, page)
    choices = {
        "suite": (suite, suites),
        "dataset": (dataset, dict.fromkeys(name for name, _ in measures)),
        "metric": (metric, [name for of, name in measures if of == dataset]),
    }
    view = history(runs.items)
    return render("history.html", request=request, choices=choices, runs=runs, view=view)


@router.get("/compare")
def compare_page(
    site: OpenSite, a: Words = "", b: Words = "", only_a: Words = "", only_b: Words = ""
) -> Response:
    with site.ledger.transaction() as ledger:
        recent = latest(ledger, reading.RUNS_A_PAGE)
    compared = problem = None
    if a and b:
        terms = Terms(only_a=_conditions(only_a), only_b=_conditions(only_b))
        try:
            compared = compare_runs(site, a.strip(), b.strip(), terms)
        except InputError as error:
            problem = str(error)
    return render(
        "compare.html",
        400 if problem else 200,
        sides={"a": (a, only_a), "b": (b, only_b)},
        recent=recent,
        compared=compared,
        problem=problem,
    )


def _conditions(typed: str) -> list[str]:
    return [part.strip() for part in typed.split(",") if part.strip()]


@router.get("/docs")
def api_page(request: Request) -> Response:
    return render("api.html", openapi=request.app.openapi())


@router.get("/dashboard.{ending}")
def asset(ending: Literal["css", "js"]) -> Response:
    kind = "text/css" if ending == "css" else "text/javascript"
    return Response(_TEMPLATES.get_template(f"dashboard.{ending}").render(), media_type=kind)
