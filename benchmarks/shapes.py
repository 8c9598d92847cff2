"""Generated files of the shapes that people bring, with the flaws that theirs have."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.data import scratch
from benchmarks.generate import generate_rows

_HAN = range(0x4E00, 0x4E00 + 3_000)


class Shape(NamedTuple):
    usual_rows: int
    classes: int = 8
    mean_words: int = 35
    chinese: bool = False


SHAPES = {
    "short texts": Shape(3_000),
    "long documents": Shape(300, mean_words=1_500),
    "150 classes": Shape(3_000, classes=150),
    "Chinese": Shape(3_000, chinese=True),
}


def noisy_file(count: int, shape: Shape = SHAPES["short texts"]) -> Path:
    """A sixth of the labels are moved to other rows, and one row in twenty is repeated."""
    rows = generate_rows(count - count // 20, shape.classes, mean_words=shape.mean_words)
    if shape.chinese:
        rows = rows.with_columns(_in_han(pl.col("text")))
    moved = pl.when(pl.int_range(pl.len()) % 6 == 0).then(pl.col("label").reverse())
    path = scratch() / "rows.csv"
    pl.concat([rows, rows.head(count // 20)]).with_columns(moved.otherwise("label")).write_csv(path)
    return path


def _in_han(texts: pl.Expr) -> pl.Expr:
    """Each word as two characters, with no spaces between them."""
    first, second = (
        (pl.element().hash(seed) % len(_HAN)).replace_strict(dict(enumerate(map(chr, _HAN))))
        for seed in (1, 2)
    )
    words = texts.str.to_lowercase().str.extract_all(r"\w+")
    return words.list.eval(first + second).list.join("")
