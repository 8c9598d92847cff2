"""A run's attempts by worker. However many there are, a page has only so many marks."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from sqlalchemy import select
from sqlmodel import col

from assay.dashboard.reading import Page
from assay_shared.ledger.ledger import Transaction
from assay_shared.ledger.tables import Attempt, Run, Unit
from assay_workers.report.plots import Axis

ATTEMPTS_A_PAGE = 50
_MOST_LANES = 64
_MOST_MARKS = 1_000
_SHORTEST_WINDOW = 0.001


class Span(NamedTuple):
    """One attempt. Times are seconds since the run was submitted."""

    unit: str
    stage: str
    worker: str
    outcome: str
    sent: float
    start: float
    end: float

    @property
    def tone(self) -> str:
        return self.stage if self.outcome in ("done", "running", "deferred") else "failed"


@dataclass
class Mark:
    first: Span
    start: float
    end: float
    attempts: int = 1


@dataclass(frozen=True)
class Lane:
    worker: str
    attempts: int
    median_wait: float
    waits: list[Mark]
    marks: list[Mark]


@dataclass(frozen=True)
class Timeline:
    axis: Axis
    workers: int
    lanes: list[Lane]
    tones: list[str]
    attempts: Page[Span]
    attempts_axis: Axis


def read_spans(ledger: Transaction, run: Run) -> list[Span]:
    """In the order in which they started."""
    names = (Unit.name, Unit.stage, Attempt.worker, Attempt.outcome)
    times = (Attempt.sent_at, Attempt.started_at, Attempt.ended_at)
    chosen = select(*map(col, (*names, *times))).join_from(Attempt, Unit)
    chosen = chosen.where(col(Attempt.run_id) == run.id, col(Unit.run_id) == run.id)
    origin, now = run.created_at, ledger.now
    return [
        Span(
            unit,
            stage,
            worker,
            outcome or "running",
            ((sent or start) - origin).total_seconds(),
            (start - origin).total_seconds(),
            ((end or now) - origin).total_seconds(),
        )
        for unit, stage, worker, outcome, sent, start, end in ledger.execute(
            chosen.order_by(col(Attempt.started_at))
        ).all()
    ]


def timeline(
    spans: list[Span], worker: str, start: float, end: float | None, slowest: bool, page: int
) -> Timeline:
    """Of the attempts that ran between two times."""
    if end is None:
        end = max((span.end for span in spans), default=start)
    axis = _axis(start, end)
    shown = [
        span
        for span in spans
        if span.end >= start and span.start <= end and worker in ("", span.worker)
    ]
    by_worker = defaultdict(list)
    for span in shown:
        by_worker[span.worker].append(span)
    busiest = sorted(by_worker, key=lambda name: -len(by_worker[name]))[:_MOST_LANES]
    grain = (axis.high - axis.low) * max(len(busiest), 8) / _MOST_MARKS
    lanes = [_lane(by_worker[name], grain) for name in sorted(busiest)]

    tones = list(dict.fromkeys(span.tone for span in shown))
    if slowest:
        shown.sort(key=lambda span: span.start - span.end)
    listed = shown[(page - 1) * ATTEMPTS_A_PAGE :][:ATTEMPTS_A_PAGE]
    attempts = Page.of(listed, page, len(shown), ATTEMPTS_A_PAGE)
    own_axis = _axis(
        min((span.sent for span in listed), default=start),
        max((span.end for span in listed), default=end),
    )
    return Timeline(axis, len(by_worker), lanes, tones, attempts, own_axis)


def _axis(start: float, end: float) -> Axis:
    return Axis(start, max(end, start + _SHORTEST_WINDOW))


def _lane(spans: list[Span], grain: float) -> Lane:
    """Neighbours of one colour that are too small to tell apart become one mark."""
    by_tone: dict[str, list[Mark]] = defaultdict(list)
    for span in spans:
        marks = by_tone[span.tone]
        if marks and span.end - marks[-1].start <= grain:
            marks[-1].end = max(marks[-1].end, span.end)
            marks[-1].attempts += 1
        else:
            marks.append(Mark(span, span.start, span.end))
    waits: list[Mark] = []
    for span in sorted(spans, key=lambda span: span.sent):
        if waits and (span.sent <= waits[-1].end or span.start - waits[-1].start <= grain):
            waits[-1].end = max(waits[-1].end, span.start)
        else:
            waits.append(Mark(span, span.sent, span.start))
    failures_on_top = sorted(by_tone, key=lambda tone: tone == "failed")
    return Lane(
        spans[0].worker,
        len(spans),
        median(span.start - span.sent for span in spans),
        waits,
        [mark for tone in failures_on_top for mark in by_tone[tone]],
    )
