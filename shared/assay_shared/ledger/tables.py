"""The ledger's tables. A change here needs a migration."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, BigInteger, Integer, MetaData, String, Text
from sqlmodel import Field, SQLModel

from assay_shared.records.run import RunStatus

UnitState = Literal["pending", "running", "done", "failed", "skipped"]
Pool = Literal["cpu", "gpu", "audit"]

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
    created_at: datetime
    stage: str | None = None
    stage_started_at: datetime | None = None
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
    sends: int = 0
    deadline: datetime | None = None
    """When a pending unit is sent again, or a running one's lease ends."""
    worker: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    error: str | None = Field(default=None, sa_type=Text)


class StoredRecord(Table, table=True):
    __tablename__ = "records"

    id: int | None = Field(default=None, primary_key=True, sa_type=_ROW_ID)
    run_id: str = Field(foreign_key="runs.id", index=True)
    unit_id: str | None = Field(foreign_key="units.id")
    record_type: str
    schema_version: int
    time: datetime
    body: dict[str, Any] = Field(sa_type=JSON)
