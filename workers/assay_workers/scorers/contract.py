"""What a scorer is.

A scorer is a function of a table with the column `text` and, if it is marked `uses_references`,
`reference`: the original that the text was made from. It may ask for `device`, and the rest of its
parameters are its options. It returns a table with one row for each text, in order: `score`, of
which higher is better, and where it has none, `error`, a short name such as `too_long`.
"""

from collections.abc import Callable, Iterable

import polars as pl

SCORES = pl.Schema({"score": pl.Float64, "error": pl.String})
TOO_LONG, EMPTY = "too_long", "empty"


def uses_references[Scorer: Callable[..., pl.DataFrame]](scorer: Scorer) -> Scorer:
    vars(scorer)["uses_references"] = True
    return scorer


def as_scores(outcomes: Iterable[float | str]) -> pl.DataFrame:
    """From each text's score, or the name of its error."""
    rows = [(None, one) if isinstance(one, str) else (float(one), None) for one in outcomes]
    return pl.DataFrame(rows, SCORES, orient="row")
