"""A dataset of rows or of pairs, and its files."""

import io
from collections.abc import Mapping
from typing import get_args

import polars as pl

from assay_shared.errors import InputError, SuiteError, suggest
from assay_shared.fluency.building import Building, Split
from assay_workers.fluency.building.mixtures import mixed
from assay_workers.fluency.building.pairs import paired
from assay_workers.fluency.candidates import luck, shuffled
from assay_workers.fluency.split import with_splits


def score_column(scorer: str) -> str:
    """In pairs it comes twice, after `chosen_` and after `rejected_`."""
    return f"score_{scorer}"


def build_dataset(
    candidates: pl.DataFrame,
    manifest: pl.DataFrame,
    building: Building,
    seed: int,
    scores: pl.DataFrame | None = None,
) -> dict[Split, pl.DataFrame]:
    """The splits that are not empty, each shuffled. `scores` has `candidate`, `scorer`, `score`.

    Rows have the candidates' columns, `label` (1 for an original) and the score columns. Pairs have
    the texts `chosen` and `rejected`, and for each its `_id`, `_source`, `_layer`, `_method`,
    `_run`, `_edits` and scores. A score that is missing or not finite is null.
    """
    known = _with_scores(with_splits(candidates, manifest), building.scores, scores)
    # Not only the originals: an edit may have undone the one before it.
    unlike_original = known.join(known.filter(layer=0), on=["source", "text"], how="anti")
    edited = mixed(unlike_original, building, seed)
    their_originals = known.join(edited, left_on="id", right_on="source", how="semi")
    chosen = shuffled(pl.concat([their_originals, edited]), seed, "rows")
    dataset = {}
    for split in get_args(Split):
        rows = chosen.filter(split=split).drop("split")
        if building.pairs == "none":
            table = rows.with_columns(label=(pl.col("layer") == 0).cast(pl.Int64))
        else:
            table = _described(paired(rows, building.pairs, seed), known, seed)
        if len(table):
            dataset[split] = table
    if "train" not in dataset:
        raise InputError("The dataset has nothing to train on. Widen its filters, or add sources.")
    return dataset


def dataset_files(dataset: Mapping[Split, pl.DataFrame]) -> dict[str, bytes]:
    """By name, the files of a folder that `datasets.load_dataset` opens with its splits."""
    files = {}
    for split, table in dataset.items():
        table.write_parquet(content := io.BytesIO())
        files[f"{split}.parquet"] = content.getvalue()
    return files


def _with_scores(
    rows: pl.DataFrame, wanted: list[str], scores: pl.DataFrame | None
) -> pl.DataFrame:
    for scorer in dict.fromkeys(wanted):
        if scores is None or scorer not in scores["scorer"]:
            advice = "" if scores is None else suggest(scorer, scores["scorer"].unique().sort())
            raise SuiteError(f"There are no scores from {scorer!r}. {advice}".strip(), "scores")
        own = scores.filter(pl.col("score").is_finite(), scorer=scorer)
        column = own.select(pl.col("score").alias(score_column(scorer)), id="candidate")
        rows = rows.join(column, on="id", how="left", validate="m:1")
    return rows


def _described(pairs: pl.DataFrame, known: pl.DataFrame, seed: int) -> pl.DataFrame:
    for side in ("chosen", "rejected"):
        columns = known.select(pl.exclude("parent", "doc", "split").name.prefix(f"{side}_"))
        pairs = pairs.join(columns.rename({f"{side}_text": side}), on=f"{side}_id")
    pairs = pairs.filter(pl.col("chosen") != pl.col("rejected"))
    order = luck(pairs["chosen_id"] + pairs["rejected_id"], seed, "pairs")
    return pairs.sort(order).select("chosen", "rejected", pl.exclude("chosen", "rejected"))
