"""A limit on how much of a class a step may change."""

import polars as pl


def within_budget(urgency: pl.Expr, share: float) -> pl.Expr:
    """Whether a row is among the most urgent `share` of its class. Earlier rows win ties."""
    return (urgency.rank("ordinal", descending=True) <= share * pl.len()).over("label")
