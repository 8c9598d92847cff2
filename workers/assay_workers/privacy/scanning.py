"""Where a regular expression matches in a whole column, found in linear time by polars."""

import polars as pl

_MARK = "\0"


def scan(texts: pl.Series, value: str, before: str = "", after: str = "") -> pl.DataFrame:
    r"""The row, start, end and text of each `value` that stands between `before` and `after`.

    `\b` and `\d` are ASCII's: a number in Chinese text has boundaries, and the search stays fast.
    """
    pattern, parts = value, ["", "${0}", ""]
    if before or after:  # Groups need a slower engine.
        pattern = f"(?P<before>{before})(?P<value>{value})(?P<after>{after})"
        parts = ["${before}", "${value}", "${after}"]
    pattern = pattern.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]")
    # polars gives the place of a text's first match only, so matches are cut out and measured.
    unmarked = texts.str.replace_all(_MARK, " ", literal=True)
    marked = unmarked.str.replace_all(pattern, _MARK.join(parts))
    piece = pl.col("value")
    length = piece.str.len_chars().cast(pl.Int64)
    return (
        pl.LazyFrame({"value": marked})
        .select(pl.int_range(pl.len()).alias("row"), piece)
        .filter(piece.str.contains(_MARK, literal=True))
        .with_columns(piece.str.split(_MARK))
        .explode("value")
        .with_columns(end=length.cum_sum().over("row"), place=pl.int_range(pl.len()).over("row"))
        .filter(pl.col("place") % 2 == 1)
        .select("row", (pl.col("end") - length).alias("start"), "end", piece)
        .collect(engine="in-memory")
    )
