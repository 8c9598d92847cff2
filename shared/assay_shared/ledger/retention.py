"""Which runs the ledger holds, what they mention, and deleting them."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Text, cast, delete, null
from sqlalchemy import select as select_columns
from sqlmodel import col, select

from assay_shared.ledger import model_tables  # noqa: F401 (adds its tables to the metadata)
from assay_shared.ledger.ledger import Transaction
from assay_shared.ledger.tables import Run, Table

_ROWS_AT_ONCE = 1_000


class RunEntry(NamedTuple):
    id: str
    created_at: datetime
    ended: bool


def all_runs(ledger: Transaction) -> list[RunEntry]:
    """The newest first."""
    chosen = select(Run.id, Run.created_at, col(Run.status).is_not(None))
    rows = ledger.session.exec(chosen.order_by(col(Run.created_at).desc(), col(Run.id).desc()))
    return [RunEntry(*row) for row in rows]


def texts(ledger: Transaction, *, without_runs: Collection[str]) -> Iterator[str]:
    """Every value of every table, so that a new table or column cannot be overlooked."""
    for table in Table.metadata.sorted_tables:
        owner = table.c.id if table.name == Run.__tablename__ else table.c.get("run_id", null())
        chosen = select_columns(owner, *(cast(column, Text) for column in table.c))
        rows = ledger.session.connection().execute(
            chosen.execution_options(yield_per=_ROWS_AT_ONCE)
        )
        for run_id, *values in rows:
            if run_id not in without_runs:
                yield " ".join(filter(None, values))


def delete_run(ledger: Transaction, run_id: str) -> None:
    for table in reversed(Table.metadata.sorted_tables):
        if "run_id" in table.c:
            ledger.session.exec(delete(table).where(table.c.run_id == run_id))
    ledger.session.exec(delete(Run).where(col(Run.id) == run_id))
