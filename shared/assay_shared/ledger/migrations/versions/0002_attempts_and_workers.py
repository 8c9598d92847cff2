"""Keep every attempt at a unit, know the live workers, and let runs be halted and resumed."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    time = sa.DateTime(timezone=True)
    op.add_column("runs", sa.Column("policy", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("runs", sa.Column("launch", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column(
        "runs", sa.Column("on_fleet", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("runs", sa.Column("gpus", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("runs", sa.Column("reconciled_at", time))
    op.add_column("runs", sa.Column("halt", sa.String()))
    op.add_column("units", sa.Column("failures", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("units", sa.Column("faults", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("units", sa.Column("sent_at", time))
    op.create_table(
        "attempts",
        sa.Column("unit_id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("worker", sa.String(), nullable=False),
        sa.Column("task", sa.String()),
        sa.Column("sent_at", time),
        sa.Column("started_at", time, nullable=False),
        sa.Column("ended_at", time),
        sa.Column("outcome", sa.String()),
        sa.Column("error", sa.Text()),
        sa.Column("cost_usd", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("unit_id", "number", name="pk_attempts"),
        sa.ForeignKeyConstraint(["unit_id"], ["units.id"], name="fk_attempts_unit_id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_attempts_run_id"),
        sa.Index("ix_attempts_run_id", "run_id"),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("host", sa.String(), nullable=False),
        sa.Column("pool", sa.String(), nullable=False),
        sa.Column("processes", sa.Integer(), nullable=False),
        sa.Column("gpus", sa.JSON(), nullable=False),
        sa.Column("code", sa.String(), nullable=False),
        sa.Column("versions", sa.JSON(), nullable=False),
        sa.Column("blind_to", sa.JSON(), nullable=False),
        sa.Column("seen_at", time),
        sa.PrimaryKeyConstraint("name", name="pk_workers"),
    )
    # A unit's own row used to describe its last attempt.
    op.execute(
        """
        INSERT INTO attempts
            (unit_id, number, run_id, worker, started_at, ended_at, outcome, error, cost_usd)
        SELECT id, attempt, run_id, worker, started_at, ended_at,
            CASE WHEN state IN ('done', 'failed') THEN state ELSE 'lost' END, error, 0
        FROM units WHERE attempt > 0
        """
    )
    for column in ("sends", "worker", "started_at", "ended_at"):
        op.drop_column("units", column)
    # Postgres searches the records for each unit that is deleted.
    op.create_index("ix_records_unit_id", "records", ["unit_id"])
