"""What is to become of each column, and the scan of those about which the user has not said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import polars as pl

from assay.anonymizing.finder import Finder
from assay.runs.coordinator import OnProgress, Progress
from assay_shared.errors import InputError
from assay_workers.data.cells import cells_of

SAMPLE = 500
"""So many of a column's values tell what it holds."""
_VALUES_FOR_PATTERNS = 10_000
_SURE = 0.98
_WHY_DATES = "A date counts, since it may be a birthday. Keep timestamps that single no one out.\n"


@dataclass(frozen=True)
class Column:
    values: pl.Series
    cells: pl.DataFrame
    keys: dict[str, str]
    """Its keys and categories that hold personal data, each with a name that holds none."""

    @classmethod
    def of(cls, values: pl.Series, finder: Finder) -> Column:
        cells, names = cells_of(values)
        return cls(values, cells, stand_ins(sorted(names), finder, "key"))

    @property
    def distinct(self) -> pl.DataFrame:
        """Its texts by field, in order, and how many `cells` have each."""
        texts = self.cells.drop_nulls("text")
        return texts.group_by("field", "text", maintain_order=True).len("cells")


def stand_ins(names: Sequence[str], finder: Finder, noun: str) -> dict[str, str]:
    """For those of the names that hold personal data, such as `column_3` for the third."""
    personal, taken, new = finder.personal(names), set(names), {}
    for place, name in enumerate(names, 1):
        if name in personal:
            new[name] = next(f"{noun}_{n}" for n in count(place) if f"{noun}_{n}" not in taken)
            taken.add(new[name])
    return new


def require_clean(
    columns: Sequence[Column], renamed: set[str], finder: Finder, on_progress: OnProgress
) -> None:
    """Patterns read each column up to a hit. The model reads all abreast, up to a hit in any."""
    if not columns:
        return
    said = {one.values.name: list(_oddities(one, renamed)) for one in columns}
    values = pl.concat(one.distinct.with_columns(column=pl.lit(one.values.name)) for one in columns)
    hits = values.clear().with_columns(label=pl.lit(""))
    is_partial = False
    for cells in _in_rounds(values, _VALUES_FOR_PATTERNS, on_progress):
        open_ = cells.join(hits, "column", "anti")
        is_partial |= len(open_) < len(cells)
        hits = pl.concat([hits, _hits(open_, finder.by_patterns(open_))])
    for number, cells in enumerate(_in_rounds(finder.for_model(values), SAMPLE, on_progress)):
        if number and (len(hits) or any(said.values())):
            is_partial = True
            break
        hits = pl.concat([hits, _hits(cells, _credible(finder.by_model(cells), cells))])

    counts = hits.unique().group_by("column", "label").agg(pl.col("cells").sum())
    for name, label, times in counts.sort(-pl.col("cells").cast(pl.Int64), "label").iter_rows():
        said[name].append(f"{label} in {_cells(times)}")
    if lines := [f"  {name!r}: {', '.join(found)}" for name, found in said.items() if found]:
        more = "The scan stopped early, so there may be more.\n" * is_partial
        more += _WHY_DATES * ("date" in counts["label"])
        raise InputError(
            "Other columns seem to hold personal data, so nothing was written.\n"
            + "\n".join(lines)
            + f"\n{more}Say what to do with each: --redact COL, --drop COL or --keep COL "
            "(in Python: redact=, drop= or keep=)."
        )


def _in_rounds(values: pl.DataFrame, size: int, on_progress: OnProgress) -> Iterator[pl.DataFrame]:
    """The next so many of each column."""
    numbered = values.with_columns(round=pl.int_range(pl.len()).over("column") // size)
    done = 0
    for cells in numbered.partition_by("round", include_key=False):
        on_progress(Progress("scanning", done, len(values)))
        yield cells
        done += len(cells)


def _credible(spans: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    """Without a context, a model takes many a class, such as `ham` or `Billing`, for an entity.

    So a lone word counts only as a sure name of a person, or if most of its field's values count.
    """
    is_hit = pl.int_range(pl.len()).is_in(spans["row"].implode())
    is_usual = pl.col("is_hit").mean().over("column", "field") > 0.5
    counts = cells.with_columns(is_hit=is_hit).select(is_usual | pl.col("text").str.contains(r"\s"))
    is_sure = (pl.col("label") == "person") & (pl.col("score") >= _SURE)
    return spans.filter(is_sure | counts.to_series().gather(spans["row"]))


def _hits(cells: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    return cells[spans["row"]].with_columns(spans["label"])


def _oddities(column: Column, renamed: set[str]) -> Iterator[str]:
    if column.values.name in renamed:
        yield "its own name, which is not shown"
    if column.keys:
        yield f"{len(column.keys):,} of its keys or categories"
    if unread := column.cells["text"].null_count():
        yield f"bytes that cannot be scanned in {_cells(unread)}"


def _cells(number: int) -> str:
    return f"{number:,} cell{'s' * (number != 1)}"
