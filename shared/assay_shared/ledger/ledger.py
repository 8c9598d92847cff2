"""The ledger, and what can be done to it in one transaction."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime, timedelta
from functools import cached_property

from sqlalchemy import ColumnElement, func, insert, update
from sqlalchemy.exc import DatabaseError
from sqlmodel import Session, col, select

from assay_shared.errors import InputError, ServiceError
from assay_shared.ledger.engine import migrate, open_engine
from assay_shared.ledger.tables import Run, StoredRecord, Unit, UnitState
from assay_shared.records import SCHEMA_VERSION, Record
from assay_shared.records.run import RunStatus

LEASE = timedelta(seconds=60)
MAX_ATTEMPTS = 3

_FIRST_RESEND = timedelta(seconds=60)
_MAX_DOUBLINGS = 6
_MAX_ERROR_LENGTH = 2_000


class Ledger:
    def __init__(self, url: str) -> None:
        self.url = url
        self._engine = open_engine(url)
        # SQLite has one writer at a time, and its own way of waiting is to sleep and try again.
        self._turn: AbstractContextManager[object] = (
            threading.Lock() if self._engine.dialect.name == "sqlite" else nullcontext()
        )
        with _as_service_error():
            migrate(self._engine)

    @contextmanager
    def transaction(self) -> Iterator["Transaction"]:
        session = Session(self._engine, expire_on_commit=False)
        with _as_service_error(), self._turn, session, session.begin():
            yield Transaction(session)

    def close(self) -> None:
        self._engine.dispose()


class Transaction:
    """Changes to the runs and units that it returns are saved when it ends."""

    def __init__(self, session: Session) -> None:
        self.session = session

    @cached_property
    def now(self) -> datetime:
        """By the database's clock, since hosts' clocks differ."""
        if self.session.get_bind().dialect.name == "sqlite":
            return datetime.now(UTC)
        now: datetime = self.session.exec(select(func.clock_timestamp())).one()
        return now

    def add(self, rows: Iterable[Run | Unit]) -> None:
        self.session.add_all(rows)

    def run(self, run_id: str, *, lock: bool = False) -> Run:
        # A stronger lock would hold up the records that refer to the run.
        run = self.session.get(Run, run_id, with_for_update={"key_share": True} if lock else None)
        if run is None:
            raise InputError(f"The ledger has no run {run_id!r}. Its id is in its results.json.")
        return run

    def standing(self, run_id: str) -> tuple[str | None, RunStatus | None]:
        """A run's stage and status, without loading its plan."""
        chosen = select(col(Run.stage), col(Run.status)).where(Run.id == run_id)
        return self.session.exec(chosen).one()

    def code(self, run_id: str) -> str:
        return self.session.exec(select(Run.code).where(Run.id == run_id)).one()

    def units(self, run_id: str, *states: UnitState) -> Sequence[Unit]:
        chosen = select(Unit).where(Unit.run_id == run_id, col(Unit.state).in_(states))
        return self.session.exec(chosen.order_by(Unit.id)).all()

    def count_units(self, run_id: str, stage: str | None) -> Counter[str]:
        """How many of a stage's units are in each state."""
        counts = select(Unit.state, func.count()).where(Unit.run_id == run_id, Unit.stage == stage)
        return Counter(dict(self.session.exec(counts.group_by(Unit.state)).all()))

    def records(self, run_id: str) -> Sequence[StoredRecord]:
        chosen = select(StoredRecord).where(StoredRecord.run_id == run_id)
        return self.session.exec(chosen.order_by(col(StoredRecord.id))).all()

    def write(self, run_id: str, records: Sequence[Record], unit_id: str | None = None) -> None:
        common = {
            "run_id": run_id,
            "unit_id": unit_id,
            "schema_version": SCHEMA_VERSION,
            "time": self.now,
        }
        rows = [
            common | {"record_type": record.record_type, "body": record.model_dump(mode="json")}
            for record in records
        ]
        if rows:
            self.session.exec(insert(StoredRecord), params=rows)

    def take_due(self, run_id: str) -> list[Unit]:
        """The units to send: new ones, those whose worker fell silent, and those never claimed."""
        waiting = select(Unit).where(
            Unit.run_id == run_id,
            col(Unit.state).in_(("pending", "running")),
            col(Unit.deadline).is_(None) | (col(Unit.deadline) < self.now),
        )
        due = []
        for unit in self.session.exec(waiting.order_by(Unit.id).with_for_update()).all():
            if unit.attempt >= MAX_ATTEMPTS:
                unit.state, unit.ended_at = "failed", self.now
                unit.error = f"Its worker was lost {unit.attempt} times. It may be out of memory."
                continue
            unit.state = "pending"
            unit.deadline = self.now + _FIRST_RESEND * 2 ** min(unit.sends, _MAX_DOUBLINGS)
            unit.sends += 1
            due.append(unit)
        return due

    def claim(self, unit_id: str, worker: str) -> Unit | None:
        """Start a new attempt, unless the unit is running or has ended."""
        claimed = (
            update(Unit)
            .where(col(Unit.id) == unit_id, col(Unit.state) == "pending")
            .values(state="running", attempt=Unit.attempt + 1, worker=worker)
            .values(started_at=self.now, deadline=self.now + LEASE)
        )
        return self.session.scalar(claimed.returning(Unit))

    def renew(self, unit: Unit) -> None:
        self.session.exec(update(Unit).where(_is_current(unit)).values(deadline=self.now + LEASE))

    def end(self, unit: Unit, records: Sequence[Record] = (), error: str | None = None) -> None:
        """Store an attempt's records or its error, unless its lease was taken away."""
        ending = update(Unit).where(_is_current(unit)).values(ended_at=self.now, deadline=None)
        if error is not None:
            self.session.exec(ending.values(state="failed", error=storable(error)))
        elif self.session.exec(ending.values(state="done")).rowcount:
            self.write(unit.run_id, records, unit.id)


def storable(message: str) -> str:
    """Postgres refuses NUL, and both databases refuse lone surrogates."""
    return message[:_MAX_ERROR_LENGTH].replace("\0", "\\0").encode(errors="replace").decode()


def _is_current(unit: Unit) -> ColumnElement[bool]:
    same_attempt = (col(Unit.id) == unit.id) & (col(Unit.attempt) == unit.attempt)
    return same_attempt & (col(Unit.state) == "running")


@contextmanager
def _as_service_error() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise ServiceError(
            f"Cannot use the ledger (see ASSAY_DATABASE_URL or ASSAY_HOME): {error.orig}"
        ) from error
