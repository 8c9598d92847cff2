"""What a cleaner did, counted from its decisions and held against the truth about the defects."""

import polars as pl

from assay_shared.records import Change, Detection, Fate, Hygiene, TextCounts
from assay_workers.text.equality import TRIMMED


def count_texts(rows: pl.DataFrame) -> TextCounts:
    filled = rows.select(TRIMMED, "label").filter(pl.col("text") != "")
    label = pl.col("label").to_physical()
    groups = filled.group_by("text").agg(size=pl.len(), conflict=label.min() != label.max())
    repeated, conflicting = groups.filter(pl.col("size") > 1), groups.filter("conflict")
    return TextCounts(
        rows=len(rows),
        empty_rows=len(rows) - len(filled),
        distinct_texts=len(groups),
        duplicate_groups=len(repeated),
        duplicate_rows=int(repeated["size"].sum()),
        conflict_groups=len(conflicting),
        conflict_rows=int(conflicting["size"].sum()),
    )


def measure_hygiene(account: pl.DataFrame, sample: pl.DataFrame) -> Hygiene:
    judged = _against_truth(account, sample)
    changes = _count(account.drop_nulls("action"), "step", "action", "reason")
    fates = _count(
        account.with_columns(pl.col("action").fill_null("kept")), "defect", "action", "step"
    )
    detection = (
        judged.drop_nulls("defect")
        .group_by("defect")
        .agg(pl.col("caught").sum(), injected=pl.len())
    )
    families = judged.group_by("family").agg(
        pl.col("true_label").first(),
        sound=pl.col("defect").is_null().any(),
        lost=~pl.col("faithful").any(),
    )
    sound = families.drop_nulls("family").filter("sound")
    by_class = sound.group_by("true_label").agg(pl.col("lost").mean())
    return Hygiene(
        given=count_texts(account.select(text="given_text", label="given_label")),
        kept=count_texts(account.filter("kept")),
        changes=[Change(**row) for row in changes.to_dicts()],
        fates=[Fate(**row) for row in fates.to_dicts()],
        detection=[Detection(**row) for row in detection.sort("defect").to_dicts()],
        source_rows_lost=int(sound["lost"].sum()),
        largest_class_loss=max(by_class["lost"], default=0.0),
    )


def _against_truth(account: pl.DataFrame, sample: pl.DataFrame) -> pl.DataFrame:
    """Judge by family: a distinct source row and its copies.

    A cleaner cannot tell a faithful copy from its original, so keeping either one is right.
    """
    family = pl.when(TRIMMED != "").then(pl.col("place").first().over(TRIMMED, "label"))
    truth = sample.with_row_index("place").select(
        family=family, true_label="label", true_text="text"
    )
    right_label = pl.col("label").eq_missing(pl.col("true_label"))
    restored = (
        right_label
        & pl.col("text").eq_missing(pl.col("true_text"))
        & pl.col("action").is_not_null()
    )
    stands_in = pl.col("faithful") & (pl.col("faithful").cum_sum().over("family") == 1)
    return (
        account.hstack(truth.select(pl.all().gather(account["origin"])))
        .sort("added", maintain_order=True)
        .with_columns(faithful=pl.col("kept") & right_label)
        .with_columns(caught=~pl.col("kept") | restored | (pl.col("added") & stands_in))
    )


def _count(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    return rows.group_by(keys).agg(rows=pl.len()).sort(keys)
