"""Step `repair_labels`: relabel or drop the rows whose text speaks against their label."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from assay_workers.cleaners.budget import within_budget
from assay_workers.models.calibration import Calibration
from assay_workers.models.noise import Noise, estimate_noise
from assay_workers.models.panel import Panel, judgeable
from assay_workers.options import EmbeddingModel


@dataclass(frozen=True)
class _Policy:
    doubt: float
    """A row is changed if its label is at least this likely to be wrong."""
    support: float
    """It is relabelled if another label is more likely than this to be right, else dropped."""
    most: float
    """The largest share of a class that may be changed."""


# Among many wrong labels, keeping one costs a model several times what losing a right one does.
_THOROUGH = _Policy(doubt=0.2, support=0.5, most=0.5)
_CAUTIOUS = _Policy(doubt=0.9, support=0.9, most=0.03)


@dataclass(frozen=True)
class LabelReview:
    noise: Noise
    rows: pl.DataFrame
    """The rows that could be judged, with `doubt`, the probability that the label is wrong,
    `suggested`, the likeliest label, and `support`, the probability that this is right."""


def label_noise(rows: pl.DataFrame) -> Noise | None:
    """A review's `noise`, without its second round of training."""
    judged = judgeable(rows)
    return None if judged.is_empty() else estimate_noise(_first_look(Panel(judged, None)))


def review_labels(
    rows: pl.DataFrame, embeddings: str | None = None, device: str = "cpu"
) -> LabelReview | None:
    """Weigh each `label` against its `text`. None if fewer than two classes can be learned."""
    judged = judgeable(rows)
    if judged.is_empty():
        return None
    panel, places = Panel(judged, embeddings, device), np.arange(len(judged))
    calibration = _first_look(panel)
    noise = estimate_noise(calibration)

    posteriors = calibration.posteriors(noise.channel)
    if noise.widespread:
        # Learn again without the likely mistakes. A row's label has now had a say in who teaches
        # its own fold, which flatters the labels, so the rate stays as it was first estimated.
        opinions = panel.opinions(trusted=posteriors[places, panel.labels] > 0.5)
        posteriors = Calibration.of(opinions, panel.labels).posteriors(noise.channel)
    reviewed = judged.select(rows.columns).with_columns(
        doubt=1 - posteriors[places, panel.labels],
        suggested=judged["label"].unique().sort().gather(posteriors.argmax(axis=1)),
        support=posteriors.max(axis=1),
    )
    return LabelReview(noise, reviewed)


def repair_labels(
    rows: pl.DataFrame, *, device: str = "cpu", embeddings: EmbeddingModel | None = None
) -> pl.DataFrame:
    """Thorough where wrong labels are widespread; otherwise it mends only the few plain ones."""
    review = review_labels(rows, embeddings, device)
    if review is None:
        return rows
    policy = _THOROUGH if review.noise.widespread else _CAUTIOUS
    doubt, label = pl.col("doubt"), pl.col("label")
    relabel = (pl.col("support") > policy.support) & (pl.col("suggested") != label)
    changes = review.rows.filter(doubt >= policy.doubt, within_budget(doubt, policy.most)).select(
        "row",
        label=pl.when(relabel).then("suggested").otherwise(label),
        drop=~relabel,
        reason=pl.when(relabel).then(pl.lit("wrong_label")).otherwise(pl.lit("doubtful_label")),
        confidence=pl.when(relabel).then("support").otherwise(doubt),
    )
    weighed = review.rows.select("row", "doubt", "suggested", "support")  # For the step `judge`.
    return (
        rows.select("row")
        .join(changes, on="row", how="left", maintain_order="left")
        .join(weighed, on="row", how="left", maintain_order="left")
    )


def _first_look(panel: Panel) -> Calibration:
    return Calibration.of(panel.opinions(np.ones(len(panel.labels), bool)), panel.labels)
