"""Create the model client's tables: rate limits, budgets and batch chunks."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "model_paces",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("requests_free_at", sa.Float(), nullable=False),
        sa.Column("tokens_free_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_model_paces"),
    )
    op.create_table(
        "model_spending",
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("usd", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("run_id", name="pk_model_spending"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_model_spending_run_id"),
    )
    op.create_table(
        "model_holds",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("unit_id", sa.String(), nullable=False),
        sa.Column("attempt", sa.Integer()),
        sa.Column("usd", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_model_holds"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_model_holds_run_id"),
        sa.Index("ix_model_holds_run_id", "run_id"),
    )
    op.create_table(
        "model_chunks",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("unit_id", sa.String(), nullable=False),
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("requests", sa.JSON(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("resumes", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("upload", sa.String()),
        sa.Column("job", sa.String()),
        sa.PrimaryKeyConstraint("id", name="pk_model_chunks"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_model_chunks_run_id"),
        sa.Index("ix_model_chunks_run_id", "run_id"),
    )
