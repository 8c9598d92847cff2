"""Step `resolve_conflicts`: keep one row of each text, under the label with the best evidence."""

import numpy as np
import polars as pl

from assay_workers.models.calibration import Calibration, combine
from assay_workers.models.noise import estimate_noise
from assay_workers.models.panel import Panel, judgeable
from assay_workers.options import EmbeddingModel
from assay_workers.text.equality import TRIMMED

# Odds go as this power of the votes: two against one is 16 to 1, and 50 against 48 is near even.
_VOTE_POWER = 4
_LEAST_SUPPORT = 0.6


def resolve_conflicts(
    rows: pl.DataFrame, *, device: str = "cpu", embeddings: EmbeddingModel | None = None
) -> pl.DataFrame:
    """Labels are weighed by their votes, and by what other rows teach about the text.

    A text stays only under a label that it was given, and is dropped if none stands out.
    """
    # Copies may differ in the space around them, so the text picks among them before the row does.
    copies = rows.with_columns(text_id=TRIMMED.rank("dense")).sort("text", "label", "row")
    claims = copies.group_by("text_id", "label", maintain_order=True).agg(
        pl.col("row", "text").first(), votes=pl.len()
    )
    support = pl.col("support")
    weighed = _weigh(claims, embeddings, device).with_columns(wins=support >= _LEAST_SUPPORT)
    settled = pl.col("wins").any().over("text_id")
    # An open conflict is no reason to wipe out a class.
    stays = pl.col("wins") | ~(settled | pl.col("wins").any().over("label"))
    winner = pl.when("wins").then("row").max().over("text_id")
    decided = weighed.select(
        "text_id",
        "label",
        duplicate_of=pl.when(stays).then("row").otherwise(winner),
        reason=pl.when(stays)
        .then(pl.lit("duplicate"))
        .when(settled)
        .then(pl.lit("conflicting_label"))
        .otherwise(pl.lit("unresolved_conflict")),
        confidence=pl.when(stays).then(1.0).otherwise(1 - support),
    )
    return copies.join(decided, on=["text_id", "label"], nulls_equal=True).with_columns(
        drop=pl.col("row").ne_missing(pl.col("duplicate_of"))
    )


def _weigh(claims: pl.DataFrame, embeddings: str | None, device: str) -> pl.DataFrame:
    """Add `support`: the probability of each label among those that its text was given."""
    evidence = pl.col("evidence")
    # Evidence is a comparison, so it counts only where every rival label could be judged.
    comparable = pl.when(evidence.is_not_null().all().over("text_id")).then(evidence).otherwise(0)
    score = pl.col("score")
    return (
        claims.join(
            _evidence(claims, embeddings, device), on="row", how="left", maintain_order="left"
        )
        .with_columns(score=comparable + _VOTE_POWER * pl.col("votes").log())
        .with_columns(odds=(score - score.max().over("text_id")).exp())
        .with_columns(support=pl.col("odds") / pl.col("odds").sum().over("text_id"))
    )


def _evidence(claims: pl.DataFrame, embeddings: str | None, device: str) -> pl.DataFrame:
    """How far the text of each claim that can be judged speaks for its label."""
    leading = pl.col("votes") == pl.col("votes").max().over("text_id")
    flagged = claims.with_columns(leading=leading).with_columns(
        trusted=pl.col("leading") & (pl.col("leading").sum().over("text_id") == 1)
    )
    disputed = claims["text_id"].is_duplicated().any()
    judged = judgeable(flagged if disputed else flagged.clear())
    trusted = judged["trusted"].to_numpy()
    if not trusted.any():
        return judged.select("row", evidence=pl.lit(None, pl.Float32))
    panel = Panel(judged, embeddings, device)
    opinions = panel.opinions(trusted)
    calibration = Calibration.of(opinions[:, trusted], panel.labels[trusted])
    weights = calibration.sample().fit(estimate_noise(calibration).channel).weights
    # Class sizes are left out: a common label is more often right, but also more often wrong.
    evidence = combine(weights, opinions)[np.arange(len(judged)), panel.labels]
    return judged.select("row", evidence=evidence)
