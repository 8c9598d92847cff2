"""The ledger, and the reading and writing that all its users share."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import CursorResult, Executable, bindparam, func, insert
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import defer
from sqlmodel import Session, col, select

from assay_shared.errors import InputError, ServiceError
from assay_shared.ledger.clock import Clock
from assay_shared.ledger.engine import migrate, open_engine
from assay_shared.ledger.tables import Attempt, Run, StoredRecord, Table, Unit, UnitState
from assay_shared.records import SCHEMA_VERSION, Record
from assay_shared.settings import DEFAULT_LEASE_SECONDS

_MAX_ERROR_LENGTH = 2_000

WITHOUT_PLAN = defer(Run.plan)  # type: ignore[arg-type]
_TERMS = select(Run.study, Run.code, Run.policy).where(Run.id == bindparam("run"))
_WRITE = insert(StoredRecord)

Row = Mapping[str, Any]


class Ledger:
    def __init__(self, url: str, lease_seconds: float = DEFAULT_LEASE_SECONDS) -> None:
        self.url, self.lease_seconds = url, lease_seconds
        self._engine = open_engine(url, lease_seconds)
        self._clock = Clock()
        # SQLite has one writer at a time, and its own way of waiting is to sleep and try again.
        self._turn: AbstractContextManager[object] = (
            threading.Lock() if self._engine.dialect.name == "sqlite" else nullcontext()
        )
        with _as_service_error():
            migrate(self._engine)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        session = Session(self._engine, expire_on_commit=False)
        with _as_service_error(), self._turn, session, session.begin():
            yield Transaction(session, self._clock, timedelta(seconds=self.lease_seconds))

    @property
    def server(self) -> str:
        dialect = self._engine.dialect
        return f"{dialect.name} {'.'.join(map(str, dialect.server_version_info or ()))}"

    def close(self) -> None:
        self._engine.dispose()


class Terms(NamedTuple):
    """What a worker must know of a run, which is far less than its plan."""

    study: str
    code: str
    policy: dict[str, Any]


class Transaction:
    """Changes to the rows that it returns are saved when it ends."""

    def __init__(self, session: Session, clock: Clock, lease: timedelta) -> None:
        self.session, self._clock, self.lease = session, clock, lease

    @cached_property
    def now(self) -> datetime:
        return self._clock.read(self.session.connection())

    def execute(
        self, statement: Executable, values: Row | Sequence[Row] | None = None
    ) -> CursorResult[*tuple[Any, ...]]:
        """Past the session, which would spend more on tracking rows than the database does."""
        return self.session.connection().execute(statement, values)

    def add(self, rows: Iterable[Table]) -> None:
        self.session.add_all(rows)
        self.session.flush()

    def run(self, run_id: str, *, lock: bool = False, plan: bool = False) -> Run:
        """The plan can be large, so it is read only on request."""
        # A stronger lock would hold up the records that refer to the run.
        strength = {"key_share": True} if lock else None
        options = [] if plan else [WITHOUT_PLAN]
        run = self.session.get(Run, run_id, options=options, with_for_update=strength)
        if run is None:
            raise InputError(f"The ledger has no run {run_id!r}. `assay runs` lists those it has.")
        return run

    def terms(self, run_id: str) -> Terms:
        return Terms(*self.execute(_TERMS, {"run": run_id}).one())

    def units(self, run_id: str, *states: UnitState, stage: str | None = None) -> Sequence[Unit]:
        """Those in any of the states and of the stage, where these are given."""
        chosen = select(Unit).where(Unit.run_id == run_id).order_by(Unit.id)
        if states:
            chosen = chosen.where(col(Unit.state).in_(states))
        if stage:
            chosen = chosen.where(Unit.stage == stage)
        return self.session.exec(chosen.execution_options(populate_existing=True)).all()

    def census(self, run_id: str) -> Census:
        kinds = (col(Unit.stage), col(Unit.pool), col(Unit.state))
        counts = select(*kinds, func.count()).where(Unit.run_id == run_id).group_by(*kinds)
        return Census(Counter({tuple(kind): count for *kind, count in self.execute(counts)}))

    def attempts(self, run_id: str) -> Sequence[tuple[Attempt, str]]:
        """In the order in which they started, each with its unit's name."""
        chosen = select(Attempt, Unit.name).join(Unit).where(Attempt.run_id == run_id)
        return self.session.exec(chosen.order_by(col(Attempt.started_at))).all()

    def records(self, run_id: str, record_type: str | None = None) -> Sequence[StoredRecord]:
        chosen = select(StoredRecord).where(StoredRecord.run_id == run_id)
        if record_type:
            chosen = chosen.where(StoredRecord.record_type == record_type)
        return self.session.exec(chosen.order_by(col(StoredRecord.id))).all()

    def write(self, run_id: str, records: Sequence[Record], unit_id: str | None = None) -> None:
        common = {"run_id": run_id, "unit_id": unit_id, "schema_version": SCHEMA_VERSION}
        rows = [
            common
            | {
                "time": self.now,
                "record_type": one.record_type,
                "body": one.model_dump(mode="json"),
            }
            for one in records
        ]
        if rows:
            self.execute(_WRITE, rows)


class Census(NamedTuple):
    """How many of a run's units there are of each stage, pool and state."""

    counts: Counter[tuple[str, ...]]

    def of(self, *states: UnitState, stage: str | None = None, pool: str | None = None) -> int:
        return sum(
            count
            for (its_stage, its_pool, its_state), count in self.counts.items()
            if stage in (None, its_stage) and pool in (None, its_pool)
            if not states or its_state in states
        )


def storable(message: str) -> str:
    """Postgres refuses NUL, and both databases refuse lone surrogates."""
    return message[:_MAX_ERROR_LENGTH].replace("\0", "\\0").encode(errors="replace").decode()


@contextmanager
def _as_service_error() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        cause = " ".join(str(error.orig).split())
        raise ServiceError(
            f"Cannot use the ledger (see ASSAY_DATABASE_URL or ASSAY_HOME): {cause}"
        ) from error
