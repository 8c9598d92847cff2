"""Applying a recipe of defects, and keeping the truth about what it did.

A kind of defects is a function of the source rows (`row`, `text`, `label`) as earlier kinds left
them. It returns only the rows that it damages, made by `added` or `replaced`. If it plants
personal data, it gives the spans in a column `gold`.
"""

import numpy as np
import polars as pl

from assay_shared.errors import PluginError
from assay_shared.hashing import derive_seed
from assay_workers.data.gold import GOLD
from assay_workers.plugins import Plugin


def added(rows: pl.DataFrame) -> pl.DataFrame:
    """New rows. One that repeats a source row's content keeps its `row`; others have none."""
    origin = pl.col("row") if "row" in rows.columns else pl.lit(None, pl.UInt32).alias("row")
    return rows.select(origin, "text", "label", "^gold$", added=pl.lit(True))


def replaced(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows that take the place of the source rows with the same `row`."""
    return rows.select("row", "text", "label", "^gold$", added=pl.lit(False))


def damage(
    source: pl.DataFrame, test: pl.DataFrame, kinds: list[Plugin], seed: int, *, shuffle: bool
) -> pl.DataFrame:
    """The damaged rows: `text` and `label`, then the truth in `origin`, `added` and `defect`.

    `origin` is a place in `source`. `defect` names the kind, and is null for a sound row. If the
    source or a kind has `gold`, so has the result: a row has the spans of its origin, and its own.
    """
    current = replaced(source.with_row_index("row")).with_columns(defect=pl.lit(None, pl.String))
    additions = []
    for place, kind in enumerate(kinds):
        repeat = sum(earlier.name == kind.name for earlier in kinds[:place])
        rng = np.random.default_rng(derive_seed(seed, kind.name, repeat))
        result = kind(
            current.select("row", "text", "label"), rng=rng, test=test.select("text", "label")
        )
        damaged = _checked(result, current.drop("^gold$"), kind.name)
        if "gold" in current or ("gold" in result and len(result)):
            current = current.with_columns(gold=_gold(current))
            inherited, own = current["gold"].gather(damaged["row"]), _gold(result)
            damaged = damaged.with_columns(
                gold=pl.coalesce(pl.concat_list(inherited, own), inherited, own)
            )
        additions.append(damaged.filter("added"))
        current = current.update(damaged.remove("added"), on="row")
    undone = (pl.col("text") == source["text"]) & (pl.col("label") == source["label"])
    current = current.with_columns(defect=pl.when(~undone).then("defect"))
    rows = pl.concat([current, *additions], how="diagonal").rename({"row": "origin"})
    if shuffle:
        return rows[np.random.default_rng(derive_seed(seed, "order")).permutation(len(rows))]
    return rows


def _gold(rows: pl.DataFrame) -> pl.Series:
    return rows.get_column("gold", default=pl.Series(dtype=GOLD).clear(len(rows)))


def _checked(result: object, given: pl.DataFrame, name: str) -> pl.DataFrame:
    if not isinstance(result, pl.DataFrame) or "added" not in result.columns:
        raise PluginError(f"The defects {name!r} must return added(rows) or replaced(rows).")
    damaged = result.with_columns(defect=pl.lit(name)).select(given.columns)
    for column, kind in given.schema.items():
        try:
            damaged = damaged.cast({column: kind})
        except pl.exceptions.PolarsError:
            wrong = "labels that are not classes" if column == "label" else f"a wrong `{column}`"
            raise PluginError(f"The defects {name!r} returned {wrong}.") from None
    in_place = damaged.remove("added")["row"]
    if (
        (damaged["row"] >= len(given)).any()
        or in_place.has_nulls()
        or in_place.is_duplicated().any()
    ):
        raise PluginError(f"The defects {name!r} returned rows that it was not given.")
    if damaged["text"].has_nulls() or damaged["label"].has_nulls():
        raise PluginError(f"The defects {name!r} returned rows without a text or a label.")
    return damaged
