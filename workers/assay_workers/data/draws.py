"""A draw as tables. They point into the sample, and hold only the texts that differ from it."""

import polars as pl

_FIBONACCI_HASH = 2_654_435_769


def make_account(damaged: pl.DataFrame, decided: pl.DataFrame) -> pl.DataFrame:
    """Each row as the cleaner got it and as it left it, beside the truth that it never saw."""
    return damaged.rename({"text": "given_text", "label": "given_label"}).hstack(decided)


def compact(account: pl.DataFrame, sample: pl.DataFrame) -> pl.DataFrame:
    source = sample["text"].gather(account["origin"])
    return account.with_columns(
        pl.when(pl.col(name).ne_missing(source)).then(name) for name in ("given_text", "text")
    )


def expand(account: pl.DataFrame, sample: pl.DataFrame) -> pl.DataFrame:
    """Undo `compact`, and add each row's `number` and `id` in the source."""
    source = sample.select(pl.col("^(number|id|text)$").gather(account["origin"]))
    texts = pl.col("given_text", "text").fill_null(source["text"])
    return account.with_columns(texts).hstack(source.drop("text"))


def kept_rows(compacted: pl.DataFrame) -> pl.DataFrame:
    """What a probe learns from, in a scrambled order that depends only on which rows they are.

    So two arms that keep the same rows have the same artifact, and share their fits.
    """
    scrambled = pl.col("origin").cast(pl.UInt64) * _FIBONACCI_HASH % 2**32
    return (
        compacted.filter("kept").select("origin", "label", "text").sort(scrambled, "text", "label")
    )


def changes(account: pl.DataFrame) -> pl.DataFrame:
    """The changed rows as people see them: `row` and `duplicate_of` are numbers in the source."""
    action = pl.col("action")
    described = account.select(
        pl.col("number").alias("row"),
        "^(id|defect)$",
        "action",
        "step",
        "reason",
        pl.col("confidence").round(3),
        pl.col("given_label").alias("old_label"),
        pl.when(action != "dropped", pl.col("label") != pl.col("given_label"))
        .then("label")
        .alias("new_label"),
        pl.col("number").gather(pl.col("duplicate_of")).alias("duplicate_of"),
        pl.col("given_text").alias("text"),
        pl.when(action != "dropped", pl.col("text") != pl.col("given_text"))
        .then("text")
        .alias("new_text"),
    )
    changed = described.drop_nulls("action").sort("row", nulls_last=True, maintain_order=True)
    return changed if changed["new_text"].count() else changed.drop("new_text")
