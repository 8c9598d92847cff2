"""Plain text, as a table of its paragraphs."""

import re
from itertools import pairwise

import polars as pl

from assay_shared.errors import InputError
from assay_workers.files import limits, storage
from assay_workers.files.read import as_utf8

_LONGEST_WRAPPED_LINE = 200


def read_paragraphs(location: str) -> pl.DataFrame:
    """`text`. A line is a paragraph, unless the text is wrapped and blank lines part those."""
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
    is_wrapped = len(blocks) > 1 and _are_wrapped(lines)
    return pl.DataFrame({"text": blocks if is_wrapped else lines})


def _are_wrapped(lines: list[str]) -> bool:
    """All are short, and most of those that another follows stop within a sentence."""
    ends = [line[-1] for line, after in pairwise(map(str.rstrip, lines)) if line and after]
    unfinished = sum(end.isalnum() or end == "," for end in ends)
    return max(map(len, lines)) <= _LONGEST_WRAPPED_LINE and 2 * unfinished >= len(ends)
