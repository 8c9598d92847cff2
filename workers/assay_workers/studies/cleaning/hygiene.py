"""What a cleaner did, counted from its decisions and held against the truth about the defects."""

from collections import Counter, defaultdict

import polars as pl

from assay_shared.records.cleaning import Change, Detection, Fate, Hygiene, TextCounts
from assay_workers.text.equality import TRIMMED

# Numbers group several times faster than the texts that they stand for. A blank has none.
_KEY = pl.when(TRIMMED != "").then(TRIMMED.hash())
# Personal data is counted by the span, and its row is not meant to be dropped or restored.
_CATCHABLE = pl.col("defect") != "pii"


def count_texts(rows: pl.DataFrame) -> TextCounts:
    return _count_keys(rows.select("label", key=_KEY))


def _count_keys(rows: pl.DataFrame) -> TextCounts:
    filled, label = rows.drop_nulls("key"), pl.col("label").to_physical()
    groups = filled.group_by("key").agg(size=pl.len(), conflict=label.min() != label.max())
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
    """`account` is compact, so only the sample's texts and those that differ need reading."""
    source = sample.select("label", key=_KEY)
    truth = source.select(pl.all().gather(account["origin"]))
    own_key = pl.when(pl.col("text").is_null()).then(truth["key"]).otherwise(_KEY)
    given = account.select(text="given_text", label="given_label").select("label", key=own_key)
    judged = _against_truth(account, truth)
    changes = _count(account.drop_nulls("action"), "step", "action", "reason")
    fates = _count(
        account.with_columns(pl.col("action").fill_null("kept")), "defect", "action", "step"
    )
    survivors = judged.filter("faithful")["family"].implode()
    sound = (
        judged.filter(pl.col("defect").is_null())
        .drop_nulls("family")
        .unique("family", keep="first")
    )
    sound = sound.with_columns(lost=~pl.col("family").is_in(survivors))
    by_class = sound.group_by("true_label").agg(pl.col("lost").mean())
    return Hygiene(
        given=_count_keys(given),
        kept=_count_keys(account.select("label", key=own_key).filter(account["kept"])),
        changes=[Change(**row) for row in changes.to_dicts()],
        fates=[Fate(**row) for row in fates.to_dicts()],
        detection=_detection(judged.filter(_CATCHABLE), Counter(sound.filter("lost")["step"])),
        source_rows_lost=int(sound["lost"].sum()),
        largest_class_loss=max(by_class["lost"], default=0.0),
    )


def _detection(damaged: pl.DataFrame, lost_by_step: Counter[str]) -> list[Detection]:
    catches = _count(damaged.filter("caught"), "defect", "step").rows()
    caught: Counter[str] = Counter()
    false_alarms: dict[str, float] = defaultdict(float)
    for defect, _, rows in catches:
        caught[defect] += rows
    for step, lost in sorted(lost_by_step.items()):
        # A step that caught nothing counts against every kind.
        shares = [catch for catch in catches if catch[1] == step] or catches
        for defect, _, rows in shares:
            false_alarms[defect] += lost * rows / sum(share[2] for share in shares)
    return [
        Detection(
            defect=defect, injected=rows, caught=caught[defect], false_alarms=false_alarms[defect]
        )
        for defect, rows in _count(damaged, "defect").rows()
    ]


def _against_truth(account: pl.DataFrame, truth: pl.DataFrame) -> pl.DataFrame:
    """Judge by family: a distinct source row and its copies.

    A cleaner cannot tell a faithful copy from its original, so keeping either one is right.
    """
    family = pl.col("key") ^ pl.col("label").to_physical().hash()
    rows = account.hstack(truth.select(family=family, true_label="label"))
    rows = rows.sort("added", maintain_order=True)
    right_label = pl.col("label").eq_missing(pl.col("true_label"))
    restored = right_label & pl.col("text").is_null() & pl.col("action").is_not_null()
    faithful = pl.col("kept") & right_label
    stands_in = pl.col("added") & faithful & pl.when(faithful).then("family").is_first_distinct()
    # The credit for a copy that stands in goes to the step that dropped its original.
    originals = rows.remove("added").sort("origin")["step"].gather(rows["origin"])
    return rows.select(
        "family",
        "true_label",
        "defect",
        pl.col("step").fill_null(originals),
        faithful=faithful,
        caught=~pl.col("kept") | restored | stands_in,
    )


def _count(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    return rows.group_by(keys).agg(rows=pl.len()).sort(keys)
