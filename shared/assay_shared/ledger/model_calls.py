"""What the ledger knows of a unit's calls to language models."""

from collections.abc import Sequence

from sqlalchemy import bindparam, func, update
from sqlmodel import col, select

from assay_shared.ledger.ledger import Transaction
from assay_shared.ledger.model_tables import Chunk, ChunkState
from assay_shared.ledger.tables import Attempt, Run, StoredRecord, Unit
from assay_shared.records import Record, parse_record
from assay_shared.records.usage import UsageRecord

OPEN: tuple[ChunkState, ...] = ("sending", "unanswered", "in_doubt", "submitted")

_CHARGE = (
    update(Attempt)
    .where(col(Attempt.unit_id) == bindparam("unit"), col(Attempt.number) == bindparam("attempt"))
    .values(cost_usd=Attempt.cost_usd + bindparam("cost"))
)


def resumes_of(ledger: Transaction, unit: Unit) -> int:
    """How often it was run again after it had failed: by a resume, or by the suite's `retries`."""
    failed = select(func.count()).where(
        Attempt.unit_id == unit.id,
        Attempt.number < unit.attempt,
        col(Attempt.outcome).in_(("failed", "invalid")),
    )
    return ledger.session.exec(failed).one()


def calls_of(ledger: Transaction, unit: Unit) -> list[Record]:
    """The usage and batch records of all the unit's attempts, oldest first."""
    bodies = select(StoredRecord.body).where(
        StoredRecord.run_id == unit.run_id,
        col(StoredRecord.record_type).in_(("usage", "batch")),
        col(StoredRecord.body)["unit"].as_string() == unit.id,
    )
    return list(map(parse_record, ledger.execute(bodies.order_by(col(StoredRecord.id))).scalars()))


def write_usage(ledger: Transaction, unit: Unit, records: Sequence[UsageRecord]) -> None:
    """They belong to the run, so they stand whatever becomes of the attempt."""
    ledger.write(unit.run_id, records)
    if cost := sum(record.cost_usd or 0 for record in records):
        ledger.execute(_CHARGE, {"unit": unit.id, "attempt": unit.attempt, "cost": cost})


def chunks_of(ledger: Transaction, unit: Unit, scope: str) -> Sequence[Chunk]:
    chosen = select(Chunk).where(
        Chunk.run_id == unit.run_id, Chunk.unit_id == unit.id, Chunk.scope == scope
    )
    return ledger.session.exec(chosen.order_by(col(Chunk.created_at))).all()


def open_chunks(ledger: Transaction, run_id: str) -> Sequence[Chunk]:
    """Those whose jobs may still be running, or have ended and were never collected."""
    chosen = select(Chunk).where(Chunk.run_id == run_id, col(Chunk.state).in_(OPEN))
    return ledger.session.exec(chosen.order_by(col(Chunk.created_at))).all()


def open_chunks_of_other_runs(ledger: Transaction, run_id: str) -> Sequence[Chunk]:
    """Of runs on the same code, since only those can be resumed."""
    code = ledger.terms(run_id).code
    chosen = select(Chunk).join(Run).where(Run.id != run_id, Run.code == code)
    return ledger.session.exec(chosen.where(col(Chunk.state).in_(OPEN))).all()


def move(ledger: Transaction, chunk: Chunk, state: ChunkState, resumes: int) -> bool:
    """Set a chunk's state and save its job, unless another attempt has moved it meanwhile."""
    unmoved = update(Chunk).where(col(Chunk.id) == chunk.id, col(Chunk.state) == chunk.state)
    moved = ledger.session.exec(unmoved.values(state=state, job=chunk.job, resumes=resumes))
    chunk.state, chunk.resumes = state, resumes
    return bool(moved.rowcount)
