"""The tables of the model client. A change here needs a migration."""

from datetime import datetime
from typing import Literal

from sqlalchemy import JSON, String
from sqlmodel import Field

from assay_shared.ledger.tables import Table

ChunkState = Literal[
    "sending",  # The request to create its job may be on its way.
    "unanswered",  # That request has ended, without saying whether there is a job.
    "in_doubt",  # Its sender was lost and no job was found. Only a resume sends it again.
    "submitted",
    "collected",
    "turned_away",  # The provider's queue was full.
    "void",  # It has no job.
]


class Pace(Table, table=True):
    """When a model may next be asked, by any run. Both times are in seconds since 1970."""

    __tablename__ = "model_paces"

    id: str = Field(primary_key=True)
    requests_free_at: float
    tokens_free_at: float


class Spending(Table, table=True):
    """What a run with a budget has used of it."""

    __tablename__ = "model_spending"

    run_id: str = Field(primary_key=True, foreign_key="runs.id")
    usd: float


class Hold(Table, table=True):
    """The most that a request or a chunk can cost, set aside until its true cost is known."""

    __tablename__ = "model_holds"

    id: str = Field(primary_key=True)
    run_id: str = Field(foreign_key="runs.id", index=True)
    unit_id: str
    attempt: int | None
    """Null for a chunk, which outlives the attempt that sent it."""
    usd: float


class Chunk(Table, table=True):
    """The requests of one batch job. It is saved before the job is created."""

    __tablename__ = "model_chunks"

    id: str = Field(primary_key=True)
    run_id: str = Field(foreign_key="runs.id", index=True)
    unit_id: str
    scope: str
    """Tells apart the calls of a unit that asks more than once."""
    model: str
    requests: list[str] = Field(sa_type=JSON)
    state: ChunkState = Field(sa_type=String)
    resumes: int
    """How often the unit had been resumed when the state was set."""
    created_at: datetime
    upload: str | None = None
    job: str | None = None
