"""Versions of a training file, which share one test set and must not have seen it."""

import numpy as np
import polars as pl

from assay_shared.arrays import Ints
from assay_shared.errors import InputError
from assay_workers.data.holdout import LEAKY_SIMILARITY
from assay_workers.text.equality import TRIMMED
from assay_workers.text.minhash import near_duplicate_groups
from assay_workers.text.origins import find_origins

_UNTRACED = -1
_REMEDY = "Name a key that both files share with --id (`id:`), or give --test (`test:`)."


def without_test_rows(
    train: pl.DataFrame, versions: dict[str, pl.DataFrame], test: pl.DataFrame, *, held_out: bool
) -> tuple[list[pl.DataFrame], list[str]]:
    """`train`, then each version, less every row that is, resembles or was made from a test row.

    A row that was `held_out` of the same file is also known by its id, group or time. Without
    those, there is a note on each version that has rows of unknown origin.
    """
    texts = pl.concat([test["text"], train["text"]])
    of_originals, of_versions = _families(texts, [rows["text"] for rows in versions.values()])
    of_test, of_train = np.split(of_originals, [len(test)])
    keyed = []
    if held_out:
        keys = [key for key in ("id", "group") if key in test.columns]
        keyed = [pl.col(key).is_in(test[key].implode()) for key in keys]
        if "time" in test.columns:
            keyed.append(pl.col("time") >= test["time"].min())
    notes = []
    if held_out and not keyed:
        for (name, rows), families in zip(versions.items(), of_versions, strict=True):
            _require_traceable(name, families, of_test)
            _trace_lost_rows(rows["text"], families, test["text"], of_test)
            if new := np.count_nonzero(families == _UNTRACED):
                notes.append(
                    f"{name}: {new:,} of {len(rows):,} rows are taken to be new. If they were made "
                    f"from other rows, as translations are, its score is too high. {_REMEDY}"
                )
    usable = [
        rows.remove(pl.any_horizontal(pl.Series(np.isin(families, of_test)), *keyed))
        for rows, families in zip(
            [train, *versions.values()], [of_train, *of_versions], strict=True
        )
    ]
    return usable, notes


def labels_in(version: pl.DataFrame, test: pl.DataFrame, whole: pl.DataFrame) -> pl.Series:
    """The label that a version gives each test row, which was held out of `whole`.

    It is null where the version lacks the row, since deleting a row is one way to disown its label.
    """
    of_whole, [of_version] = _families(whole["text"], [version["text"]])
    version = version.with_columns(family=of_version)
    test = test.with_columns(family=of_whole[whole["number"].search_sorted(test["number"])])
    found = []
    for key in [*([pl.col("id")] if "id" in test.columns else []), TRIMMED, pl.col("family")]:
        offered = version.group_by(key.alias("key")).agg(offered=pl.col("label").sort())
        matched = test.select("label", key=key).join(offered, "key", "left", maintain_order="left")
        agrees = pl.col("offered").list.contains(pl.col("label"))
        choice = pl.when(agrees).then("label").otherwise(pl.col("offered").list.first())
        found.append(matched.select(choice).to_series())
    return pl.select(pl.coalesce(found)).to_series()


def _families(originals: pl.Series, versions: list[pl.Series]) -> tuple[Ints, list[Ints]]:
    """A number for each text, shared by its near-duplicates and by what was rewritten from it."""
    parts = [originals, *versions]
    groups = near_duplicate_groups(pl.concat(parts), LEAKY_SIMILARITY).astype(np.int64)
    of_originals, *of_versions = np.split(groups, np.cumsum([len(part) for part in parts])[:-1])
    for texts, families in zip(versions, of_versions, strict=True):
        new = ~np.isin(families, of_originals)
        if new.any():
            origins = find_origins(texts.filter(new), originals)
            families[new] = np.where(origins < 0, _UNTRACED, of_originals[origins])
    return of_originals, list(of_versions)


def _require_traceable(name: str, families: Ints, of_test: Ints) -> None:
    """Test rows that vanished and rows from nowhere may be the same rows in disguise."""
    missing = int(np.isin(of_test, families, invert=True).sum())
    if missing > len(of_test) / 4 and np.mean(families == _UNTRACED) > 1 / 4:
        raise InputError(
            f"{missing:,} of the {len(of_test):,} held-out rows cannot be found in {name}, which "
            "has many new rows. If those are rewrites, it would be tested on what it learned. "
            + _REMEDY
        )


def _trace_lost_rows(texts: pl.Series, families: Ints, test: pl.Series, of_test: Ints) -> None:
    """Put into the family of each test row that vanished the new row that is most like it.

    However little they share: a wrong guess costs the version one row, and a missed one leaks.
    """
    lost, new = ~np.isin(of_test, families), texts.filter(families == _UNTRACED)
    if lost.any() and len(new):
        nearest = find_origins(test.filter(lost), new, least=0.0)
        found = nearest >= 0
        heirs = dict(zip(new.gather(nearest[found]), of_test[lost][found], strict=True))
        families[families == _UNTRACED] = [heirs.get(text, _UNTRACED) for text in new]
