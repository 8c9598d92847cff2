"""A question, whatever shape it came in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from string import ascii_uppercase

import numpy as np
import polars as pl

MAX_OPTIONS = 1_000

_SCHEMA = pl.Schema(
    {
        "row": pl.Int64(),
        "text": pl.String(),
        "options": pl.List(pl.String),
        "right": pl.Int64(),
        "rubric": pl.String(),
        "shuffled": pl.Boolean(),
    }
)
_LETTER = r"\(?[A-Ea-e]\)?"
_POINTS_AT_OTHERS = re.compile(
    r"(?i:\b(all|none|both|neither|either|any) of (the )?(above|preceding|foregoing))"
    rf"|^(?i:(both|either|neither|only|options?|choices?) )*({_LETTER}, ?)*{_LETTER},? "
    rf"(and|or|nor|&) {_LETTER}( only| are \w+)?\.?$"
)


@dataclass(frozen=True)
class Question:
    """It has options and a right one, or else a rubric."""

    row: int
    text: str
    options: list[str] = field(default_factory=list)
    right: int | None = None
    rubric: str | None = None
    shuffled: bool = False

    @property
    def order_matters(self) -> bool:
        """An option such as "none of the above" or "A and B" means another thing elsewhere."""
        return any(map(_POINTS_AT_OTHERS.search, self.options))

    def shuffle(self, seed: int) -> Question:
        if self.right is None or self.order_matters:
            return self
        order = np.random.default_rng(seed).permutation(len(self.options)).tolist()
        options = [self.options[place] for place in order]
        return replace(self, options=options, right=order.index(self.right), shuffled=True)


def markers(options: int) -> list[str]:
    """What the options are called. Past Z, pairs of letters would spell words, so numbers serve."""
    if options <= len(ascii_uppercase):
        return list(ascii_uppercase[:options])
    return [str(number) for number in range(1, options + 1)]


def to_table(questions: Iterable[Question]) -> pl.DataFrame:
    return pl.DataFrame([vars(question) for question in questions], schema=_SCHEMA)


def from_table(table: pl.DataFrame) -> list[Question]:
    return [Question(**row) for row in table.iter_rows(named=True)]
