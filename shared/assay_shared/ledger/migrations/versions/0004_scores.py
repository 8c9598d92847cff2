"""Create the table of mean scores, and fill it for the runs that have ended."""

import sqlalchemy as sa
from alembic import op

from assay_shared.ledger.scores import score_rows

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_index("ix_runs_created_at", "runs", ["created_at"])
    scores = op.create_table(
        "scores",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("dataset", sa.String(), nullable=False),
        sa.Column("arm", sa.String(), nullable=False),
        sa.Column("metric", sa.String(), nullable=False),
        sa.Column("mean", sa.Float(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("unscored", sa.Integer(), nullable=False),
        sa.Column("test_hash", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_scores"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_scores_run_id"),
        sa.Index("ix_scores_run_id", "run_id"),
    )
    connection = op.get_bind()
    for run_id in connection.scalars(sa.text("SELECT id FROM runs WHERE status IS NOT NULL")).all():
        op.bulk_insert(scores, list(score_rows(connection, run_id)))
