"""Tables and users' words as Markdown."""

import re
from collections.abc import Iterator

from assay_workers.report.table import Table

# An underscore inside a word is inert. A bare address would become a link.
_ACTIVE = re.compile(r"[\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LINE_BREAKING = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def section(table: Table) -> Iterator[str]:
    if not table.rows:
        return
    rule = ["---" if place < table.names else "--:" for place in range(len(table.header))]
    lines = [table.header, rule, *([escaped(cell) for cell in row] for row in table.rows)]
    yield f"## {table.title}"
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if table.note:
        yield escaped(table.note)


def escaped(words: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", _LINE_BREAKING.sub(" ", words))
