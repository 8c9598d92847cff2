"""A unit's life: it is sent, claimed for one attempt under a lease, and ends or is tried again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Update, bindparam, func, insert, or_, update
from sqlmodel import col, select

from assay_shared.ledger.ledger import Transaction, storable
from assay_shared.ledger.runs import ON_FLEET
from assay_shared.ledger.tables import (
    REPORT_STAGE,
    Attempt,
    AttemptOutcome,
    Pool,
    Run,
    Unit,
    UnitState,
)
from assay_shared.records import Record
from assay_shared.suite import Policy

MAX_FAULTS = 5
MAX_QUEUED = 10_000
"""Of a run's units, in one pool. The rest follow as these go, so other runs wait for no more."""

_LONGEST_BACKOFF = timedelta(hours=1)
_LOST = "Its worker was lost. If that keeps happening, the unit may need more memory."

# These run for every unit, and building a statement takes longer than running it.
_UNIT = update(Unit).where(col(Unit.id) == bindparam("unit"))
_CLAIM = (
    _UNIT.where(col(Unit.state) == "pending")
    .values(state="running", attempt=Unit.attempt + 1, deadline=bindparam("until"))
    .returning(Unit)
)
_IF_HELD = _UNIT.where(col(Unit.attempt) == bindparam("holder"), col(Unit.state) == "running")
_NEW_ATTEMPT = insert(Attempt)
_ATTEMPT = update(Attempt).where(
    col(Attempt.unit_id) == bindparam("unit"), col(Attempt.number) == bindparam("holder")
)


class Message(NamedTuple):
    """What it takes to send a unit."""

    unit_id: str
    name: str
    stage: str
    pool: Pool


@dataclass(frozen=True)
class Ending:
    """Of one attempt."""

    outcome: AttemptOutcome
    error: str | None = None
    records: Sequence[Record] = ()
    delay: timedelta = timedelta()
    """How long a deferred unit waits."""


def take_due(ledger: Transaction, run: Run) -> list[Message]:
    """The units to send: new ones, those that have waited enough, and those whose lease ran out."""
    ours, past_deadline = col(Unit.run_id) == run.id, col(Unit.deadline) <= ledger.now
    expired = select(Unit).where(ours, Unit.state == "running", past_deadline)
    if not run.on_fleet:  # The caller has them itself, and may only have slept with the laptop.
        expired = expired.where(Unit.stage == REPORT_STAGE)  # `assay cancel` may have this one.
    for unit in ledger.session.exec(expired.with_for_update(skip_locked=True)).all():
        end(ledger, unit, Ending("lost", _LOST))
    is_pending = col(Unit.state) == "pending"
    queued = is_pending & col(Unit.sent_at).is_not(None)
    due = is_pending & col(Unit.sent_at).is_(None) | (col(Unit.state) == "waiting") & past_deadline
    counts = select(Unit.pool, func.count().filter(queued), func.count().filter(due)).where(ours)
    messages = []
    for pool, in_queue, to_send in ledger.execute(counts.group_by(Unit.pool)).all():
        if to_send and in_queue < MAX_QUEUED:
            first = select(Unit.id).where(ours, Unit.pool == pool, due).order_by(Unit.id)
            taken = update(Unit).where(col(Unit.id).in_(first.limit(MAX_QUEUED - in_queue)), due)
            sent = taken.values(state="pending", sent_at=ledger.now, deadline=None).returning(
                col(Unit.id), col(Unit.name), col(Unit.stage), col(Unit.pool)
            )
            messages += [Message(*row) for row in ledger.execute(sent)]
    return sorted(messages)


def unsend_lost(ledger: Transaction, run_id: str, empty_queues: Collection[Pool]) -> None:
    """A queue is served in order, so a unit that its front has long passed lost its message."""
    latest = select(Unit.pool, func.max(Unit.sent_at)).where(
        col(Unit.run_id).in_(ON_FLEET), Unit.state == "running"
    )
    fronts = dict(ledger.session.exec(latest.group_by(Unit.pool)).all())
    fronts |= dict.fromkeys(empty_queues, ledger.now)
    passed = [
        (col(Unit.pool) == pool) & (col(Unit.sent_at) < front - ledger.lease)
        for pool, front in fronts.items()
        if front
    ]
    if passed:
        pending = update(Unit).where(col(Unit.run_id) == run_id, col(Unit.state) == "pending")
        ledger.execute(pending.where(or_(*passed)).values(sent_at=None))


def claim(ledger: Transaction, unit_id: str, worker: str, task: str | None = None) -> Unit | None:
    """Start a new attempt, if the unit is still to be had."""
    row = ledger.execute(_CLAIM, {"unit": unit_id, "until": ledger.now + ledger.lease}).first()
    if row is None:
        return None
    unit = Unit(**row._mapping)
    attempt = {"unit_id": unit.id, "number": unit.attempt, "run_id": unit.run_id}
    times = {"sent_at": unit.sent_at, "started_at": ledger.now}
    ledger.execute(_NEW_ATTEMPT, {**attempt, **times, "worker": worker, "task": task})
    return unit


def renew(ledger: Transaction, unit: Unit) -> bool:
    """Whether the attempt still held the lease."""
    return _change(ledger, _IF_HELD, unit, deadline=ledger.now + ledger.lease)


def expire(ledger: Transaction, unit_id: str, task: str) -> None:
    """End a lease early, because the process that ran this task was seen to die."""
    held = select(Attempt.number).where(Attempt.unit_id == unit_id, Attempt.task == task)
    running = update(Unit).where(col(Unit.id) == unit_id, col(Unit.state) == "running")
    ledger.execute(running.where(col(Unit.attempt).in_(held)).values(deadline=ledger.now))


def end(ledger: Transaction, unit: Unit, ending: Ending) -> bool:
    """Store how an attempt ended, and say so, unless its lease is gone."""
    error = ending.error and storable(ending.error)
    failures = unit.failures + (ending.outcome == "failed")
    faults = unit.faults + (ending.outcome in ("lost", "unavailable"))
    delay = _delay(ledger, unit, ending)
    state: UnitState = "done" if ending.outcome == "done" else "failed"
    if delay is not None:
        state = "waiting"
    deadline = None if delay is None else ledger.now + delay
    counts = {"failures": failures, "faults": faults}
    if not _change(ledger, _IF_HELD, unit, state=state, error=error, deadline=deadline, **counts):
        return False
    _change(ledger, _ATTEMPT, unit, outcome=ending.outcome, error=error, ended_at=ledger.now)
    if state != "waiting":
        ledger.write(unit.run_id, ending.records, unit.id)
    return True


def _delay(ledger: Transaction, unit: Unit, ending: Ending) -> timedelta | None:
    """Until the next attempt, if there is to be one."""
    match ending.outcome:
        case "deferred":
            return ending.delay
        case "lost" if unit.faults + 1 < MAX_FAULTS:
            return timedelta()
        case "unavailable" if unit.faults + 1 < MAX_FAULTS:
            return ledger.lease / 4 * (1 << unit.faults)
        case "failed":
            policy = Policy.model_validate(ledger.terms(unit.run_id).policy)
            if unit.failures < policy.retries:
                backoff = timedelta(seconds=policy.backoff_seconds) * (1 << unit.failures)
                return min(backoff, _LONGEST_BACKOFF)
    return None


def _change(ledger: Transaction, statement: Update, unit: Unit, **columns: object) -> bool:
    which = {"unit": unit.id, "holder": unit.attempt}
    return bool(ledger.execute(statement, {**which, **columns}).rowcount)
