"""Which edited candidates go into a dataset. Each split is mixed by itself."""

from collections.abc import Iterable

import polars as pl

from assay_shared.errors import SuiteError, suggest
from assay_shared.fluency.building import Building
from assay_workers.fluency.candidates import luck, shuffled


def mixed(edited: pl.DataFrame, building: Building, seed: int) -> pl.DataFrame:
    """Of edited candidates with their `split`, those that the filters and the mixture keep."""
    rows = shuffled(_filtered(edited, building), seed, "mixture")
    match building.mixture:
        case "all":
            return rows
        case "balanced":
            return _in_proportion(rows, pl.lit(1.0))
        case "weighted":
            _require(rows, "method", building.weights, "weights")
            weighed = rows.filter(pl.col("method").is_in(list(building.weights)))
            return _in_proportion(weighed, pl.col("method").replace_strict(building.weights))
        case "one_method":
            # Drawn among methods and not candidates, or a method with many would win more often.
            drawn = rows.with_columns(luck=luck(rows["source"] + rows["method"], seed, "method"))
            return drawn.filter(pl.col("luck") == pl.col("luck").min().over("source")).drop("luck")
        case "per_source":
            return rows.filter(pl.int_range(pl.len()).over("source") < building.per_source)


def _filtered(rows: pl.DataFrame, building: Building) -> pl.DataFrame:
    kept = rows
    for column in ("method", "run", "layer"):
        if wanted := getattr(building, f"{column}s"):
            _require(rows, column, wanted, f"{column}s")
            kept = kept.filter(pl.col(column).is_in(wanted))
    return kept


def _require(rows: pl.DataFrame, column: str, wanted: Iterable[object], key: str) -> None:
    present = rows[column].unique().sort().cast(pl.String).to_list()
    for value in map(str, wanted):
        if value not in present:
            advice = suggest(value, present) if present else "No candidate is left at all."
            raise SuiteError(f"No candidate has the {column} {value!r}. {advice}", key)


def _in_proportion(rows: pl.DataFrame, weight: pl.Expr) -> pl.DataFrame:
    """As many as the scarcest method allows, with none used twice."""
    rows = rows.with_columns(weight=weight, have=pl.len().over("split", "method"))
    quota = (pl.col("have") / pl.col("weight")).min().over("split") * pl.col("weight")
    place = pl.int_range(pl.len()).over("split", "method")
    return rows.filter(place < quota.round()).drop("weight", "have")
