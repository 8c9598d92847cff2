"""Defects `rule_edits`: texts made clumsy in place, under their own labels."""

from typing import Annotated, get_args

import numpy as np
import polars as pl
from pydantic import AfterValidator, Field

from assay_shared.extras import require
from assay_shared.fluency.workflows import RuleKind, SpanKind, Workflow
from assay_workers.defects.damage import replaced
from assay_workers.fluency.edits.rules import rewrite
from assay_workers.options import Share

_SPAN_KINDS = get_args(SpanKind)


def _needs_inflections(kind: RuleKind) -> RuleKind:
    if kind not in _SPAN_KINDS:
        require("fluency", f"The edit {kind!r}")
    return kind


Kinds = Annotated[
    tuple[Annotated[RuleKind, AfterValidator(_needs_inflections)], ...], Field(min_length=1)
]


def rule_edits(
    rows: pl.DataFrame,
    *,
    rng: np.random.Generator,
    rate: Share = 0.2,
    kinds: Kinds = _SPAN_KINDS,
    sampled: bool = True,
) -> pl.DataFrame:
    """Edit a share of the rows. One that no edit can change gives way to another."""
    workflow = Workflow.model_validate(
        {"name": "rules_sampled" if sampled else "rules_single", "kinds": list(kinds)}
    )
    waiting, seed = rows[rng.permutation(len(rows))], int(rng.integers(2**32))
    missing, damaged = round(rate * len(rows)), [rows.clear()]
    while missing and len(waiting):
        # Never very few at a time, or rows that cannot change would take a pass each.
        tried, waiting = waiting[: missing + 1_000], waiting[missing + 1_000 :]
        attempts = tried.select("text", id=pl.col("row").cast(pl.String), copy=0)
        edited = rewrite(attempts, workflow, seed, None)
        changed = tried.with_columns(edited["text"]).filter(edited["edits"].list.len() > 0)
        damaged.append(changed.head(missing))
        missing -= len(damaged[-1])
    return replaced(pl.concat(damaged))
