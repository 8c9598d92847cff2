"""Step `junk`: drop rows that are mostly markup, broken encodings or boilerplate, or are cut off.

A row with a few tags or one garbled quote still teaches its label, and stays. Each filter gives a
confidence for the rows that it finds, and null for the others.
"""

from collections.abc import Callable
from typing import Annotated, Literal

import polars as pl
from pydantic import Field

from assay_workers.cleaners import junk_patterns
from assay_workers.text.equality import TRIMMED

Filter = Literal["markup", "broken_encoding", "boilerplate", "cut_off"]

_LEAST_REPEATS = 8
_SHORTEST_SENTENCE = 30
_SHORTEST_CUT_COPY = 20
_LEAST_CUT_CHARACTERS = 10
_ROWS_THAT_SHOW_A_HABIT = 10


def junk(
    rows: pl.DataFrame,
    *,
    filters: Annotated[tuple[Filter, ...], Field(min_length=1)] = (
        "markup",
        "broken_encoding",
        "boilerplate",
        "cut_off",
    ),
) -> pl.DataFrame:
    """The reason is the first of the filters that finds a row.

    Put it before steps that drop duplicates: boilerplate is also known by its repeats.
    """
    trimmed = rows.with_columns(TRIMMED)
    found = trimmed.select("row", "label", **{name: _FILTERS[name](trimmed) for name in filters})
    found = found.with_columns(_unless_habit(pl.col(name)) for name in set(filters))
    return found.select(
        "row",
        drop=pl.coalesce(filters).is_not_null(),
        reason=pl.coalesce(pl.when(pl.col(name) > 0).then(pl.lit(name)) for name in filters),
        confidence=pl.coalesce(filters),
    )


def _unless_habit(confidence: pl.Expr) -> pl.Expr:
    """What most of a class looks like is its subject: web pages, source code, error messages."""
    habit = (confidence.count() > pl.len() / 2) & (pl.len() >= _ROWS_THAT_SHOW_A_HABIT)
    return pl.when(~habit.over("label")).then(confidence)


def _markup(rows: pl.DataFrame) -> pl.Series:
    return _covered(rows["text"], junk_patterns.MARKUP, at_least=0.6)


def _broken_encoding(rows: pl.DataFrame) -> pl.Series:
    # Garbage is matched only in part, as some of its bytes happen to be letters.
    return _covered(rows["text"], junk_patterns.BROKEN_ENCODING, at_least=0.3)


def _boilerplate(rows: pl.DataFrame) -> pl.Series:
    """Stock notices and, in any language, a text that recurs under whatever label."""
    # Counted first, because polars is slow at a window within a window.
    counted = rows.with_columns(repeats=pl.len().over("text"), votes=pl.len().over("text", "label"))
    repeats = pl.col("repeats")
    agreement = pl.col("votes").max().over("text") / repeats
    says_nothing = (repeats >= _LEAST_REPEATS) & (agreement <= 2 / 3) & (pl.col("text") != "")
    stock = _covered(rows["text"], junk_patterns.BOILERPLATE, at_least=0.6)
    return stock.fill_null(counted.select(pl.when(says_nothing).then(1 - 1 / repeats)).to_series())


def _cut_off(rows: pl.DataFrame) -> pl.Series:
    start = pl.col("text").str.replace(junk_patterns.CUT_MARK, "")
    starts = rows.with_columns(start=start).with_columns(
        length=pl.col("start").str.len_chars(), marked=pl.col("start") != pl.col("text")
    )
    return _cut_copies(starts).fill_null(_stubs(starts))


def _cut_copies(starts: pl.DataFrame) -> pl.Series:
    """Rows that break off, at an ellipsis or within a word, where another row goes on."""
    start = pl.col("start")
    following = start.shift(-1)  # In sorted order, a text's continuation comes right after it.
    rest = pl.when(following.str.starts_with(start)).then(following.str.strip_prefix(start))
    rests = starts.select(start.unique().sort()).with_columns(rest=rest).drop_nulls()
    within_word = start.str.tail(1).str.contains(r"\p{L}") & pl.col("rest").str.contains(r"^\p{Ll}")
    is_copy = (
        (pl.col("marked") | within_word)
        & (pl.col("length") >= _SHORTEST_CUT_COPY)
        & (pl.col("rest").str.len_chars() >= _LEAST_CUT_CHARACTERS)
    )
    continued = starts.join(rests, on="start", how="left", maintain_order="left")
    return continued.select(pl.when(is_copy).then(1.0)).to_series()


def _stubs(starts: pl.DataFrame) -> pl.Series:
    """Short, unfinished rows in a class of long, finished ones, if no row ends on their word."""
    endings = starts.with_columns(
        unfinished=pl.col("marked") | pl.col("start").str.contains(r"[\w,]\z"),
        last_word=pl.col("start").str.extract(r"\w+\W*\z", 0).str.replace(r"\W+", ""),
        share=pl.col("length") / pl.col("length").median().over("label"),
    )
    unfinished = pl.col("unfinished")
    is_stub = (
        unfinished.all().over("last_word")
        & (unfinished.mean().over("label") <= 0.25)
        & (pl.col("share") < 0.25)
        # Anything longer may be a headline, or a sentence that only lacks its full stop.
        & (pl.col("marked") | (pl.col("length") < _SHORTEST_SENTENCE))
    )
    return endings.select(pl.when(is_stub).then(1 - pl.col("share"))).to_series()


def _covered(texts: pl.Series, pattern: str, *, at_least: float) -> pl.Series:
    """The share of each text's characters that the pattern matches, where it is high enough."""
    text = pl.col("text")
    left = text.str.replace_all(pattern, "").str.replace_all(r"\s{2,}", " ").str.strip_chars()
    share = 1 - left.str.len_chars() / text.str.replace_all(r"\s{2,}", " ").str.len_chars()
    # Few texts match at all, and looking is much cheaper than measuring.
    matching = texts.to_frame().select(pl.when(text.str.contains(pattern)).then(text))
    return matching.select(pl.when(share >= at_least).then(share)).to_series()


_FILTERS: dict[Filter, Callable[[pl.DataFrame], pl.Series]] = {
    "markup": _markup,
    "broken_encoding": _broken_encoding,
    "boilerplate": _boilerplate,
    "cut_off": _cut_off,
}
