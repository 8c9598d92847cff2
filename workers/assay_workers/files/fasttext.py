"""fastText's format: a line is a text, and its words that start with `__label__` are labels."""

import re
from collections.abc import Sequence

import polars as pl

from assay_shared.errors import InputError
from assay_workers.files import limits
from assay_workers.files.columns import quoted

_PREFIX = "__label__"
_LABEL = rf"(?:^|[ \t]+){_PREFIX}[^ \t]+"
# A comma or a semicolon straight after the label makes it a cell of a CSV file.
_LABELLED_LINE = re.compile(rf"(?:^|[ \t]){_PREFIX}[^\s,;]+(?:\s|$)")


def is_fasttext(data: bytes) -> bool:
    sample = data[: 2**16].decode(errors="ignore")
    first_lines = [line for line in sample.split("\n") if line.strip()][:20]
    return sum(bool(_LABELLED_LINE.search(line)) for line in first_lines) > len(first_lines) / 2


def read_fasttext(data: bytes) -> pl.DataFrame:
    limits.check_shape(data.count(b"\n"), 2)
    line = pl.col("line")
    table = (
        pl.DataFrame({"line": list(map(bytes.decode, data.splitlines()))})
        .filter(line.str.contains(r"\S"))
        .select(
            label=line.str.extract_all(_LABEL).list.eval(
                pl.element().str.strip_chars(" \t").str.strip_prefix(_PREFIX)
            ),
            text=line.str.replace_all(_LABEL, "").str.strip_chars(" \t").replace("", None),
        )
    )
    has_several = (table["label"].list.len() > 1).any()
    return table if has_several else table.with_columns(pl.col("label").list.first())


def check_fasttext_columns(columns: Sequence[str]) -> None:
    if sorted(columns) != ["label", "text"]:
        raise InputError(
            f"fastText holds only the columns 'label' and 'text', not {quoted(columns)}. "
            "End the name in .tsv or .jsonl."
        )


def write_fasttext(table: pl.DataFrame) -> bytes:
    check_fasttext_columns(table.columns)
    lines = []
    for number, (label, text) in enumerate(table.select("label", "text").iter_rows(), 1):
        labels = label if isinstance(label, list) else [label]
        words = [f"{_PREFIX}{label}" for label in labels if label is not None]
        text = "" if text is None else str(text)
        if not all(map(_LABELLED_LINE.fullmatch, words)) or re.search(rf"[\r\n]|{_LABEL}", text):
            raise InputError(
                f"fastText cannot hold row {number:,}: a label must be one word, and a text one "
                f"line without {_PREFIX}. End the name in .tsv or .jsonl."
            )
        lines.append(" ".join([*words, text]) + "\n")
    return "".join(lines).encode()
