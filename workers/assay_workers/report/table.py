"""A table of words, which the Markdown, the page and the terminal all show."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    names: int
    """How many of the first columns hold names. The rest hold figures."""
    note: str = ""


def table_of(title: str, names: int, rows: list[dict[str, str]], note: str = "") -> Table:
    return Table(
        title, list(rows[0]) if rows else [], [list(row.values()) for row in rows], names, note
    )
