"""How a run is doing: what `assay runs`, `assay status` and the dashboard show."""

from datetime import datetime
from typing import Literal, get_args

from sqlmodel import col, select

from assay.runs.driving import is_driven
from assay_shared.ledger.ledger import Census, Transaction
from assay_shared.ledger.presence import live_workers
from assay_shared.ledger.tables import (
    REPORT_STAGE,
    UNFINISHED,
    AttemptOutcome,
    Pool,
    Run,
    Unit,
    UnitState,
)
from assay_shared.records.run import RunStatus
from assay_shared.results import CANCELLED
from assay_shared.settings import Settings
from assay_shared.suite import Tags
from assay_shared.validation import Model
from assay_workers.studies.study import study

RunState = RunStatus | Literal["running", "stalled", "interrupted", "cancelled"]


class Summary(Model):
    run_id: str
    suite: str
    study: str
    tags: Tags
    created_at: datetime
    on_fleet: bool
    state: RunState
    stage: str | None
    units: dict[str, dict[UnitState, int]]
    """By stage, for those that have been planned."""
    problems: list[str]


class UnitStanding(Model):
    unit: str
    state: UnitState
    until: datetime | None
    error: str | None


class AttemptStanding(Model):
    unit_id: str
    unit: str
    number: int
    worker: str
    started_at: datetime
    seconds: float
    outcome: AttemptOutcome | None
    error: str | None
    cost_usd: float


class Standing(Summary):
    held_up: list[UnitStanding]
    """The units that failed or are waiting."""
    attempts: list[AttemptStanding]


def summary(ledger: Transaction, run: Run) -> Summary:
    census = ledger.census(run.id)
    problems = [run.error] if run.error else stalls(ledger, run, census)
    state: RunState = "stalled" if problems else "running"
    if run.status:
        state = "cancelled" if run.halt == CANCELLED else run.status
    elif not (run.on_fleet or is_driven(Settings.read(), run.id)):
        state = "interrupted"
    return Summary(
        run_id=run.id,
        suite=run.suite,
        study=run.study,
        tags=run.tags,
        created_at=run.created_at,
        on_fleet=run.on_fleet,
        state=state,
        stage=run.stage,
        units={
            stage: {one: census.of(one, stage=stage) for one in get_args(UnitState)}
            for stage in (*study(run.study).stages, REPORT_STAGE)
            if census.of(stage=stage)
        },
        problems=problems,
    )


def standing(ledger: Transaction, run: Run) -> Standing:
    attempts = [
        AttemptStanding(
            unit=name,
            seconds=((attempt.ended_at or ledger.now) - attempt.started_at).total_seconds(),
            **attempt.model_dump(include=set(AttemptStanding.model_fields)),
        )
        for attempt, name in ledger.attempts(run.id)
    ]
    overall = summary(ledger, run)
    return Standing(**dict(overall), held_up=held_up(ledger, run), attempts=attempts)


def held_up(ledger: Transaction, run: Run, most: int | None = None) -> list[UnitStanding]:
    chosen = select(Unit.name, Unit.state, Unit.deadline, Unit.error).where(
        Unit.run_id == run.id, col(Unit.state).in_(("failed", "waiting"))
    )
    return [
        UnitStanding(unit=name, state=state, until=deadline, error=error)
        for name, state, deadline, error in ledger.execute(chosen.order_by(Unit.id).limit(most))
    ]


def stalls(ledger: Transaction, run: Run, census: Census) -> list[str]:
    """A sentence for each pool that has units for which there is no worker."""
    if run.status or not run.on_fleet:
        return []
    workers, found = live_workers(ledger), []
    for pool in get_args(Pool):
        own = [worker for worker in workers if worker.pool == pool]
        able = any(worker.can_take(run.id, run.code) for worker in own)
        if census.of(*UNFINISHED, pool=pool) and not able:
            remedy = f"Start one with `assay worker --pool {pool}`"
            if any(worker.code == run.code for worker in own):
                remedy = "Those that are up cannot see its store. Check their ASSAY_ARTIFACTS_URL"
            elif own:
                remedy = "Those that are up run other code. Install the same Assay on them"
            found.append(f"No live worker can take the run's {pool} units. {remedy}.")
    return found
