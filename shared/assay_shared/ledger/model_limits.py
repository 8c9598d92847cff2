"""Rate limits and budgets, which every thread and worker on one ledger keeps together."""

from typing import Any, NamedTuple

from sqlalchemy import Executable, Float, String, bindparam, delete, func, insert, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import col, select

from assay_shared.ledger.ledger import Transaction
from assay_shared.ledger.model_tables import Hold, Pace, Spending
from assay_shared.ledger.tables import UNFINISHED, Table, Unit

# Whoever wakes this late for a turn does not delay those behind, so the full rate is reached.
_SLACK_SECONDS = 0.05
_ROUNDING_USD = 1e-12

# Every request runs these, and building a statement takes longer than running it.
_KEY, _MORE = bindparam("key", type_=String), bindparam("more", type_=Float)
_IS_PACE, _IS_RUN = col(Pace.id) == _KEY, col(Spending.run_id) == _KEY
_PACE = select(Pace.requests_free_at, Pace.tokens_free_at).where(_IS_PACE).with_for_update()
_SET_PACE = update(Pace).where(_IS_PACE)
_CORRECT_PACE = _SET_PACE.values(tokens_free_at=Pace.tokens_free_at + _MORE)
_SPENT = select(Spending.usd).where(_IS_RUN).with_for_update()
_SPEND = update(Spending).where(_IS_RUN).values(usd=Spending.usd + _MORE)
_HELD = select(func.coalesce(func.sum(Hold.usd), 0.0)).where(col(Hold.run_id) == _KEY)
_HOLD, _UNHOLD = insert(Hold), delete(Hold).where(col(Hold.id) == _KEY)


class Turn(NamedTuple):
    """A pace that is locked until its transaction ends."""

    ledger: Transaction
    pace: str
    requests_free_at: float
    tokens_free_at: float

    @property
    def seconds_away(self) -> float:
        return max(0, max(self.requests_free_at, self.tokens_free_at) - self.ledger.now.timestamp())

    def take(self, request_seconds: float, token_seconds: float) -> None:
        """Space requests evenly: providers enforce a limit by the minute over shorter spans too."""
        earliest = self.ledger.now.timestamp() - _SLACK_SECONDS
        free_at = {
            "requests_free_at": max(self.requests_free_at, earliest) + request_seconds,
            "tokens_free_at": max(self.tokens_free_at, earliest) + token_seconds,
        }
        self.ledger.execute(_SET_PACE, free_at | {"key": self.pace})


def next_turn(ledger: Transaction, pace: str) -> Turn:
    new = {"id": pace, "requests_free_at": 0, "tokens_free_at": 0}
    return Turn(ledger, pace, *_locked(ledger, _PACE, pace, Pace, new))


def correct_turn(ledger: Transaction, pace: str, token_seconds: float) -> None:
    """Add the difference between the tokens that a request used and those it was taken for."""
    ledger.execute(_CORRECT_PACE, {"key": pace, "more": token_seconds})


def budget_left(ledger: Transaction, run_id: str, budget_usd: float) -> float:
    """What is neither spent nor held. Nobody else can hold any until the transaction ends."""
    [spent] = _locked(ledger, _SPENT, run_id, Spending, {"run_id": run_id, "usd": 0})
    held = ledger.execute(_HELD, {"key": run_id}).scalar_one()
    return float(budget_usd + _ROUNDING_USD - spent - held)


def hold(ledger: Transaction, id: str, unit: Unit, usd: float, *, attempt: int | None) -> None:
    of_unit = {"run_id": unit.run_id, "unit_id": unit.id, "attempt": attempt}
    ledger.execute(_HOLD, {"id": id, "usd": usd, **of_unit})


def may_be_released(ledger: Transaction, run_id: str, *, by_chunks: bool) -> float:
    """What living work holds. A lost attempt's holds stay for good: it may have been billed."""
    living = (col(Unit.state) == "running") & (col(Unit.attempt) == col(Hold.attempt))
    if by_chunks:
        living |= col(Hold.attempt).is_(None) & col(Unit.state).in_(UNFINISHED)
    held = _HELD.where(living).join(Unit, col(Unit.id) == col(Hold.unit_id))
    return float(ledger.execute(held, {"key": run_id}).scalar_one())


def release(ledger: Transaction, run_id: str, hold: str, spent_usd: float) -> None:
    ledger.execute(_SPEND, {"key": run_id, "more": spent_usd})
    ledger.execute(_UNHOLD, {"key": hold})


def _locked(
    ledger: Transaction, read: Executable, key: str, table: type[Table], new: dict[str, Any]
) -> tuple[Any, ...]:
    """The row with this key, which is `new` if there was none."""
    if row := ledger.execute(read, {"key": key}).first():
        return tuple(row)
    dialect = sqlite if ledger.session.get_bind().dialect.name == "sqlite" else postgresql
    ledger.execute(dialect.insert(table).values(new).on_conflict_do_nothing())
    return tuple(ledger.execute(read, {"key": key}).one())
