"""What is done to a run as a whole: finding it, halting it, and taking it up again."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, update
from sqlmodel import col, select

from assay_shared.errors import InputError, listed
from assay_shared.ledger.ledger import WITHOUT_PLAN, Transaction
from assay_shared.ledger.tables import REPORT_STAGE, UNFINISHED, Attempt, Run, StoredRecord, Unit

LAST = "last"
ON_FLEET = select(Run.id).where(col(Run.status).is_(None), col(Run.on_fleet))
"""The runs that a fleet has yet to end."""
_ELSEWHERE = "For a fleet's runs, set its ASSAY_DATABASE_URL."


def latest(
    ledger: Transaction, limit: int, *conditions: ColumnElement[bool], skip: int = 0
) -> Sequence[Run]:
    """The newest first, without their plans."""
    chosen = select(Run).options(WITHOUT_PLAN).where(*conditions)
    chosen = chosen.order_by(col(Run.created_at).desc(), col(Run.id).desc())
    return ledger.session.exec(chosen.offset(skip).limit(limit)).all()


def find(ledger: Transaction, name: str) -> str:
    """The id of the run that a user means by an id, its end, or `last`."""
    if name == LAST:
        found = latest(ledger, 1)
    else:
        named = name and name.isprintable()
        found = latest(ledger, 3, col(Run.id).endswith(name, autoescape=True)) if named else []
    if name == LAST and not found:
        raise InputError(f"The ledger has no runs yet. `assay submit` starts one. {_ELSEWHERE}")
    if not found:
        raise InputError(
            f"The ledger has no run {name!r}. `assay runs` lists those that it has. {_ELSEWHERE}"
        )
    if len(found) > 1:
        raise InputError(f"{name!r} fits {listed(run.id for run in found)}. Give more of the id.")
    return found[0].id


def take_unreconciled(ledger: Transaction, code: str, interval: timedelta) -> Sequence[str]:
    """However many workers ask, each of a fleet's runs goes to one of them in an interval."""
    stale = ON_FLEET.where(
        Run.code == code,
        col(Run.reconciled_at).is_(None) | (col(Run.reconciled_at) <= ledger.now - interval),
    )
    free = stale.with_for_update(key_share=True, skip_locked=True)
    taken = update(Run).where(col(Run.id).in_(free)).values(reconciled_at=ledger.now)
    return ledger.execute(taken.returning(col(Run.id))).scalars().all()


def halt(ledger: Transaction, run: Run, reason: str) -> None:
    """Skip all that is left of a locked run but its report."""
    run.halt = reason
    left = col(Unit.state).in_(UNFINISHED) & (col(Unit.stage) != REPORT_STAGE)
    _move(ledger, run, left, state="skipped", error=reason)


def release(ledger: Transaction, run: Run) -> None:
    """Take back the units of a locked run whose process is gone, without awaiting their leases."""
    _move(ledger, run, col(Unit.state).in_(("pending", "running")), state="pending")


def reopen(ledger: Transaction, run: Run) -> None:
    """Have a locked run try again what failed or is waiting, and plan again what was skipped."""
    _move(ledger, run, col(Unit.state) == "waiting", state="pending")
    is_report = col(Unit.stage) == REPORT_STAGE
    undone = (col(Unit.run_id) == run.id) & col(Unit.state).in_(("failed", "skipped")) & ~is_report
    if not (run.error or run.halt or ledger.execute(select(Unit.id).where(undone)).first()):
        return
    of_undone = col(StoredRecord.unit_id).in_(select(Unit.id).where(undone))
    outdated = of_undone | (col(StoredRecord.record_type) == "run")
    ledger.execute(delete(StoredRecord).where(col(StoredRecord.run_id) == run.id, outdated))
    ledger.execute(delete(Unit).where(undone, col(Unit.kind) == ""))  # They never had inputs.
    _move(ledger, run, undone, state="pending", error=None, failures=0, faults=0)
    _move(ledger, run, is_report & col(Unit.state).in_(UNFINISHED), state="skipped")
    run.stage, run.stage_started_at = None, ledger.now
    run.status, run.error, run.halt, run.report = None, None, None, {}


def _move(ledger: Transaction, run: Run, which: ColumnElement[bool], **values: object) -> None:
    """Change some units' state, which stops any attempt at them."""
    moved = update(Unit).where(col(Unit.run_id) == run.id, which)
    ledger.execute(moved.values(sent_at=None, deadline=None, **values))
    running = select(Unit.id).where(Unit.run_id == run.id, Unit.state == "running")
    stopped = update(Attempt).where(
        col(Attempt.run_id) == run.id,
        col(Attempt.outcome).is_(None),
        col(Attempt.unit_id).not_in(running),
    )
    ledger.execute(stopped.values(outcome="stopped", ended_at=ledger.now))
