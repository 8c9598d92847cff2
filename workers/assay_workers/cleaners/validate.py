"""Step `validate`: drop the rows that have nothing to learn from."""

import polars as pl

from assay_workers.text.equality import TRIMMED


def validate(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(drop=TRIMMED == "", reason=pl.lit("empty_text"), confidence=1.0)
