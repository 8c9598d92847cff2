"""Results as a notebook shows them."""

from collections.abc import Iterable
from html import escape

from assay_workers.report.table import Table


def html_table(table: Table) -> str:
    rows = [_cells("th", table.header), *(_cells("td", row) for row in table.rows)]
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def paragraphs(lines: Iterable[str]) -> str:
    return _cells("p", lines)


def _cells(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
