"""Rate limits and budgets, which every thread and worker on one ledger keeps together."""

from typing import TypeVar

from sqlalchemy import delete, func, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import col, select

from assay_shared.ledger.ledger import Transaction
from assay_shared.ledger.model_tables import Hold, Pace, Spending
from assay_shared.ledger.tables import UNFINISHED, Unit

Row = TypeVar("Row", Pace, Spending)

# Whoever wakes this late for a turn does not delay those behind, so the full rate is reached.
_SLACK_SECONDS = 0.05
_ROUNDING_USD = 1e-12


def seconds_to_turn(ledger: Transaction, pace: str) -> float:
    """If it is 0, `take_turn` may follow in the same transaction."""
    row = _locked(ledger, Pace(id=pace, requests_free_at=0, tokens_free_at=0), pace)
    return max(0, max(row.requests_free_at, row.tokens_free_at) - ledger.now.timestamp())


def take_turn(ledger: Transaction, pace: str, request_seconds: float, token_seconds: float) -> None:
    """Space requests evenly: providers enforce a limit by the minute over shorter spans, too."""
    row = ledger.session.get_one(Pace, pace)
    earliest = ledger.now.timestamp() - _SLACK_SECONDS
    row.requests_free_at = max(row.requests_free_at, earliest) + request_seconds
    row.tokens_free_at = max(row.tokens_free_at, earliest) + token_seconds


def correct_turn(ledger: Transaction, pace: str, token_seconds: float) -> None:
    """Add the difference between the tokens that a request used and those it was taken for."""
    corrected = update(Pace).values(tokens_free_at=Pace.tokens_free_at + token_seconds)
    ledger.session.exec(corrected.where(col(Pace.id) == pace))


def budget_left(ledger: Transaction, run_id: str, budget_usd: float) -> float:
    """What is neither spent nor held. Nobody else can hold any until the transaction ends."""
    spent = _locked(ledger, Spending(run_id=run_id, usd=0), run_id).usd
    held = select(func.coalesce(func.sum(Hold.usd), 0.0)).where(Hold.run_id == run_id)
    return budget_usd + _ROUNDING_USD - spent - ledger.session.exec(held).one()


def may_be_released(ledger: Transaction, run_id: str, *, by_chunks: bool) -> float:
    """What living work holds. A lost attempt's holds stay for good: it may have been billed."""
    living = (col(Unit.state) == "running") & (col(Unit.attempt) == col(Hold.attempt))
    if by_chunks:
        living |= col(Hold.attempt).is_(None) & col(Unit.state).in_(UNFINISHED)
    held = select(func.coalesce(func.sum(Hold.usd), 0.0)).where(Hold.run_id == run_id, living)
    return ledger.session.exec(held.join(Unit, col(Unit.id) == col(Hold.unit_id))).one()


def release(ledger: Transaction, run_id: str, hold: str, spent_usd: float) -> None:
    spending = update(Spending).where(col(Spending.run_id) == run_id)
    ledger.session.exec(spending.values(usd=Spending.usd + spent_usd))
    ledger.session.exec(delete(Hold).where(col(Hold.id) == hold))


def _locked(ledger: Transaction, new: Row, key: str) -> Row:
    """The row with this key, which is `new` if there was none."""
    session, table = ledger.session, type(new)
    if row := session.get(table, key, with_for_update=True):
        return row
    insert = sqlite.insert if session.get_bind().dialect.name == "sqlite" else postgresql.insert
    session.exec(insert(table).values(new.model_dump()).on_conflict_do_nothing())
    return session.get_one(table, key, with_for_update=True)
