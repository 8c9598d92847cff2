"""Gold spans: where a text is known to hold personal data. No message here quotes a value."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from assay_shared.errors import SuiteError, listed

GOLD = pl.List(
    pl.Struct({"start": pl.UInt32, "from_end": pl.UInt32, "label": pl.String, "value": pl.String})
)
"""A row's spans. Each has its distance from both ends, to be found again in a changed text."""

_SPELLINGS = {
    "start": ("start", "start_offset", "start_position", "start_char", "char_start", "begin"),
    "end": ("end", "end_offset", "end_position", "end_char", "char_end", "stop"),
    "label": ("label", "labels", "entity_type", "entity_group", "entity", "type", "tag"),
    "value": ("value", "text", "span_text", "entity_value", "word"),
}
_FORM = 'Give a list such as [{"start": 0, "end": 4, "label": "person"}] or [[0, 4, "person"]].'
_COUNTING = (
    "Count characters (not bytes or UTF-16 units) from 0, and give the place after the last as "
    "the end."
)
# Labels are counted in records, which must never hold a row's text.
_LABEL = re.compile(r"[\w-]{1,40}")


def gold_span(text: str, start: int, end: int, label: str) -> dict[str, object]:
    return {"start": start, "from_end": len(text) - start, "label": label, "value": text[start:end]}


def read_gold(rows: pl.DataFrame, cells: pl.Series, file: str, notes: list[str]) -> pl.DataFrame:
    """`number` and `gold` for each of the rows. `cells` is the whole file's column of spans."""
    gold, shifted = [], []
    own = cells.gather(rows["number"] - 1).to_list()
    for number, text, cell in zip(rows["number"], rows["text"], own, strict=True):
        try:
            spans = dict(_spans(text, cell))
        except ValueError as error:
            raise SuiteError(f"{file}, row {number}, {cells.name!r}: {error}", "spans") from None
        gold.append([gold_span(text, *span) for span in spans])
        if any(spans.values()):
            shifted.append(number)
    if shifted:
        notes.append(
            f"{file}: in {len(shifted):,} of {len(rows):,} rows a gold span begins or ends inside "
            f"a word or on a space (row {listed(shifted)}). If the offsets have shifted, leaks are "
            f"miscounted. {_COUNTING}"
        )
    return rows.select("number", gold=pl.Series(gold, dtype=GOLD))


def locate(texts: pl.Series, gold: pl.Series) -> pl.DataFrame:
    """`row`, `start`, `end` and `label` of the spans, in texts that may have changed since.

    A span whose value is no longer in its text has no `start` and no `end`.
    """
    found = []
    for row, (text, spans) in enumerate(zip(texts, gold.to_list(), strict=True)):
        for span in spans or ():
            start = _start_in(text, span)
            end = None if start is None else start + len(span["value"])
            found.append((row, start, end, span["label"]))
    schema = {"row": pl.UInt32, "start": pl.UInt32, "end": pl.UInt32, "label": pl.String}
    return pl.DataFrame(found, schema, orient="row")


def _start_in(text: str, span: dict[str, Any]) -> int | None:
    for start in (span["start"], len(text) - span["from_end"]):
        if start >= 0 and text.startswith(span["value"], start):
            return int(start)
    starts = (match.start() for match in re.finditer(re.escape(span["value"]), text, re.I))
    return min(starts, key=lambda start: abs(start - span["start"]), default=None)


def _spans(text: str, cell: object) -> Iterator[tuple[tuple[int, int, str], bool]]:
    """Each start, end and label, and whether it seems shifted and has no value to vouch for it."""
    entries = _parsed(cell) if isinstance(cell, str) else cell or []
    if isinstance(entries, dict):
        entries = _from_columns(entries)
    if not isinstance(entries, list):
        raise ValueError(f"It is not a list of spans. {_FORM}")
    for place, entry in enumerate(entries, 1):
        if isinstance(entry, dict) and entry.get("identifier_type") == "NO_MASK":
            continue
        start, end, label, value = _fields(entry)
        if start is None or end is None:
            raise ValueError(f"Span {place} has no start or no end. {_FORM}")
        if not 0 <= start < end <= len(text) or value not in (None, text[start:end]):
            raise ValueError(
                f"Span {place}, from {start} to {end}, does not fit the text. {_COUNTING}"
            )
        if not _LABEL.fullmatch(name := str(label or "unnamed").strip().replace(" ", "_")):
            raise ValueError(f"The label of span {place} is not a short name, such as 'person'.")
        yield (start, end, name), value is None and not _is_whole_words(text, start, end)


def _is_whole_words(text: str, start: int, end: int) -> bool:
    """Only scripts with capitals are judged: most others do not set every word apart."""
    edges = (text[edge - 1 : edge + 1] for edge in (start, end) if 0 < edge < len(text))
    is_cut = any(all(c.isdigit() or c.lower() != c.upper() for c in edge) for edge in edges)
    return not (is_cut or text[start].isspace() or text[end - 1].isspace())


def _parsed(cell: str) -> object:
    """As JSON, or as pandas writes a list to CSV."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell.strip() or "[]") or []
    return cell


def _from_columns(cell: dict[str, Any]) -> object:
    """The Hub stores a list of mappings as a mapping of lists, and spaCy has `entities`."""
    if set(cell) == {"entities"}:
        return cell["entities"] or []
    if all(isinstance(values, list) for values in cell.values()):
        return [dict(zip(cell, one, strict=False)) for one in zip(*cell.values(), strict=False)]
    return [cell]


def _fields(entry: object) -> tuple[int | None, int | None, object, object]:
    if isinstance(entry, list | tuple):
        entry = dict(zip(_SPELLINGS, entry, strict=False))
    given = entry if isinstance(entry, dict) else {}
    if isinstance(given.get("value"), dict):  # As Label Studio exports it.
        given = given["value"]
    start, end, label, value = (
        next((given[key] for key in keys if given.get(key) is not None), None)
        for keys in _SPELLINGS.values()
    )
    return _offset(start), _offset(end), label[0] if label and type(label) is list else label, value


def _offset(given: object) -> int | None:
    spelled = str(given).removesuffix(".0")
    return int(spelled) if re.fullmatch("-?[0-9]{1,10}", spelled) else None
