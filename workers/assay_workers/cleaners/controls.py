"""Steps that show what a cleaner's gain is worth: naive votes, blind luck and the truth."""

import numpy as np
import polars as pl

from assay_workers.text.equality import TRIMMED


def vote(rows: pl.DataFrame, *, unanimous: bool = False) -> pl.DataFrame:
    """Keep one row of each text, under its commonest label. A tie drops them all."""
    counted = (
        rows.with_columns(group=pl.col("row").first().over(TRIMMED))
        .with_columns(votes=pl.len().over("group", "label"), voters=pl.len().over("group"))
        .with_columns(most=pl.col("votes").max().over("group"))
    )
    votes, most = pl.col("votes"), pl.col("most")
    leads = (votes == most) & ((votes == most).sum().over("group") == most)
    wins = votes == pl.col("voters") if unanimous else leads
    return (
        counted.with_columns(wins=wins)
        .with_columns(duplicate_of=pl.when("wins").then("row").min().over("group"))
        .with_columns(
            drop=pl.col("row").ne_missing(pl.col("duplicate_of")),
            reason=pl.when("wins").then(pl.lit("duplicate")).otherwise(pl.lit("conflicting_label")),
            confidence=pl.when("wins").then(1.0).otherwise(1 - votes / pl.col("voters")),
        )
    )


def random(
    rows: pl.DataFrame, *, seed: int, other_kept: int, like: str = "evidence"
) -> pl.DataFrame:
    """Drop rows at random, until as many are left as the suite's cleaner `like` left."""
    dropped = np.random.default_rng(seed).permutation(len(rows)) >= other_kept
    return rows.with_columns(drop=dropped, reason=pl.lit("random"), confidence=0.0)


def oracle(rows: pl.DataFrame, *, truth: pl.DataFrame) -> pl.DataFrame:
    """Undo the injected defects. It is the only step that is told what they were."""
    return truth[rows["row"]].select(
        "text", "label", row=rows["row"], drop="added", reason=pl.lit("injected"), confidence=1.0
    )
