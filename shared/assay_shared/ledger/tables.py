"""The ledger's tables. A change here needs a migration."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, BigInteger, Integer, MetaData, String, Text
from sqlmodel import Field, SQLModel

from assay_shared.records.run import RunStatus

Pool = Literal["cpu", "gpu", "audit"]
UnitState = Literal["pending", "waiting", "running", "done", "failed", "skipped"]
"""A pending unit may be claimed now, and a waiting one from its deadline on."""
AttemptOutcome = Literal["done", "deferred", "failed", "invalid", "unavailable", "lost", "stopped"]
"""docs/runs.md says what leads to each."""

UNFINISHED: tuple[UnitState, ...] = ("pending", "waiting", "running")
REPORT_STAGE = "report"

# SQLite numbers rows by itself only for a plain INTEGER key.
_ROW_ID: Any = BigInteger().with_variant(Integer(), "sqlite")


class Table(SQLModel):
    # SQLite migrations can alter only constraints that have names.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )


class Run(Table, table=True):
    __tablename__ = "runs"

    id: str = Field(primary_key=True)
    suite: str
    study: str
    code: str
    """The hash of the coordinator's source. Only workers on the same may compute for the run."""
    tags: dict[str, Any] = Field(sa_type=JSON)
    plan: dict[str, Any] = Field(sa_type=JSON)
    policy: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    launch: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    """What a later command needs to carry on where `assay submit` left off."""
    on_fleet: bool = False
    gpus: int = 0
    """How many units its fleet could have on GPUs at once, when it was submitted."""
    created_at: datetime = Field(index=True)
    reconciled_at: datetime | None = None
    stage: str | None = None
    stage_started_at: datetime | None = None
    halt: str | None = None
    """Why no more of its units are to be run."""
    status: RunStatus | None = Field(default=None, sa_type=String)
    """Null until the run has ended."""
    report: dict[str, str] = Field(default_factory=dict, sa_type=JSON)
    """The artifact behind each file of the output folder."""
    error: str | None = Field(default=None, sa_type=Text)


class Unit(Table, table=True):
    __tablename__ = "units"

    id: str = Field(primary_key=True)
    run_id: str = Field(foreign_key="runs.id", index=True)
    stage: str
    name: str
    kind: str
    pool: Pool = Field(sa_type=String)
    inputs: dict[str, Any] = Field(sa_type=JSON)
    state: UnitState = Field(sa_type=String)
    attempt: int = 0
    failures: int = 0
    """Attempts that the work itself failed, since the run was last resumed."""
    faults: int = 0
    """Likewise, those that lost their worker or a service."""
    sent_at: datetime | None = None
    deadline: datetime | None = None
    """When a waiting unit is due, or a running one's lease ends."""
    error: str | None = Field(default=None, sa_type=Text)
    """Why it failed, was skipped or is waiting."""


class Attempt(Table, table=True):
    __tablename__ = "attempts"

    unit_id: str = Field(foreign_key="units.id", primary_key=True)
    number: int = Field(primary_key=True)
    run_id: str = Field(foreign_key="runs.id", index=True)
    worker: str
    task: str | None = None
    """Its id in Celery and Flower."""
    sent_at: datetime | None = None
    started_at: datetime
    ended_at: datetime | None = None
    outcome: AttemptOutcome | None = Field(default=None, sa_type=String)
    error: str | None = Field(default=None, sa_type=Text)
    cost_usd: float = 0


class StoredRecord(Table, table=True):
    __tablename__ = "records"

    id: int | None = Field(default=None, primary_key=True, sa_type=_ROW_ID)
    run_id: str = Field(foreign_key="runs.id", index=True)
    unit_id: str | None = Field(foreign_key="units.id", index=True)
    record_type: str
    schema_version: int
    time: datetime
    body: dict[str, Any] = Field(sa_type=JSON)


class Score(Table, table=True):
    """Derived from a run's records when it ends."""

    __tablename__ = "scores"

    id: int | None = Field(default=None, primary_key=True, sa_type=_ROW_ID)
    run_id: str = Field(foreign_key="runs.id", index=True)
    dataset: str
    arm: str
    """With its probe; or a model with its mode."""
    metric: str
    mean: float
    count: int
    """Of seeds, or of questions that have a score."""
    unscored: int
    test_hash: str


class Worker(Table, table=True):
    __tablename__ = "workers"

    name: str = Field(primary_key=True)
    host: str
    pool: Pool = Field(sa_type=String)
    processes: int
    gpus: list[str] = Field(sa_type=JSON)
    code: str
    versions: dict[str, str] = Field(sa_type=JSON)
    blind_to: list[str] = Field(default_factory=list, sa_type=JSON)
    """The runs whose artifact store it cannot see."""
    seen_at: datetime | None = None

    def can_take(self, run_id: str, code: str) -> bool:
        return self.code == code and run_id not in self.blind_to
