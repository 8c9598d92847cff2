"""Step `exact_duplicates`: keep the first row of each trimmed text."""

import polars as pl

from assay_workers.text.equality import TRIMMED


def exact_duplicates(rows: pl.DataFrame, *, across_labels: bool = False) -> pl.DataFrame:
    """Rows with different labels are left for another step to settle, unless `across_labels`."""
    same = [TRIMMED] if across_labels else [TRIMMED, pl.col("label")]
    return rows.with_columns(duplicate_of=pl.col("row").first().over(same)).with_columns(
        drop=pl.col("duplicate_of") != pl.col("row"), reason=pl.lit("duplicate"), confidence=1.0
    )
