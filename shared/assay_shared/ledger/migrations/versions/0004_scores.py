"""Create the table of mean scores, and fill it for the runs that have ended."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import sqlalchemy as sa
from alembic import op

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
        op.bulk_insert(scores, list(_scores(connection, run_id)))


def _scores(connection: sa.Connection, run_id: str) -> Iterator[dict[str, Any]]:
    """From the records of 0.1.0, which had only the cleaning study. Today's code may differ."""
    chosen = sa.text(
        "SELECT body FROM records WHERE run_id = :run AND record_type IN ('dataset', 'fit')"
    )
    tests, values = {}, defaultdict(list)
    for body in connection.scalars(chosen.columns(body=sa.JSON), {"run": run_id}):
        if body["record_type"] == "dataset":
            tests[body["dataset"]] = body["test"].partition(".")[0]
            continue
        arm = f"{body['defects']}/{body['cleaner']} {body['probe']}".removeprefix("none/")
        for metric in ("accuracy", "macro_f1"):
            values[body["dataset"], arm, metric].append(body[metric])
    for (dataset, arm, metric), own in values.items():
        names = {"run_id": run_id, "dataset": dataset, "arm": arm, "metric": metric}
        figures = {"mean": fmean(own), "count": len(own), "unscored": 0}
        yield {**names, **figures, "test_hash": tests[dataset]}
