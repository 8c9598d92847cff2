"""Plain text, as a table of its paragraphs."""

import re

import polars as pl

from assay_shared.errors import InputError
from assay_workers.files import limits, storage
from assay_workers.files.read import as_utf8

_LONGEST_WRAPPED_LINE = 200


def read_paragraphs(location: str) -> pl.DataFrame:
    """`text`. A line is a paragraph, unless all lines are short and blank ones part them."""
    with storage.naming(location):
        if not (data := storage.load(location)).strip():
            raise InputError("It is empty. Copy or export it again.")
        try:
            content = as_utf8(data).decode("utf-8-sig")
        except UnicodeDecodeError as error:
            problem = f"It is cut short, or is not {error.encoding} text throughout."
            raise InputError(f"{problem} Save it again as UTF-8.") from None
        content = re.sub(r"\r\n?", "\n", content).strip()
        limits.check_shape(content.count("\n"), 1)
    lines, blocks = content.split("\n"), re.split(r"\n\s*\n", content)
    is_wrapped = len(blocks) > 1 and max(map(len, lines)) <= _LONGEST_WRAPPED_LINE
    return pl.DataFrame({"text": blocks if is_wrapped else lines})
