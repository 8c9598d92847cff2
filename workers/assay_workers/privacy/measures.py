"""What became of each row's personal data, in counts that hold no text and no value."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import polars as pl

from assay_shared.hashing import digest
from assay_workers.privacy.mentions import fold, forms, mentions, spell
from assay_workers.privacy.replacement import annotation, tag
from assay_workers.privacy.spans import Span, by_row

_ROWS = pl.Schema(
    {
        "withheld": pl.Boolean(),
        "entities": pl.Int64(),
        "by_label": pl.List(pl.Struct({"label": pl.String(), "count": pl.Int64()})),
        "by_source": pl.List(pl.Struct({"source": pl.String(), "count": pl.Int64()})),
        "still_present": pl.Int64(),
        "unreplaced_entities": pl.Int64(),
        "unreplaced_values": pl.Int64(),
        "collisions": pl.Int64(),
        "signatures": pl.List(pl.String()),
    }
)


def measure_rows(originals: pl.Series, outputs: pl.Series, spans: pl.DataFrame) -> pl.DataFrame:
    """One row for each text. `spans` has a `replacement`, and a null output is a withheld row.

    `still_present` counts the entities that the output mentions, and `unreplaced_*` those whose
    replacement is null, as after a rewrite. `collisions` counts the values whose replacement
    is an original of the row or stands for two. A signature is a hash of a span's place and
    label and its text's length, so no guess at a value can be tested against it.
    """
    replaced = replaced_by_row(spans)
    rows = [
        _measure(text or "", output, *replaced.get(row, ([], [])))
        for row, (text, output) in enumerate(zip(originals, outputs, strict=True))
    ]
    return pl.DataFrame(rows, _ROWS)


def still_present(output: str, values: Sequence[tuple[str, str]]) -> list[bool]:
    """For each (value, label), whether the output mentions it or, of a person, one of the names."""
    spellings = {value: set(map(spell, forms(*value))) for value in set(values)}
    wanted = set().union(*spellings.values())
    found = {spelling for _, _, spelling in mentions(output, wanted)} if wanted else set()
    return [not found.isdisjoint(spellings[value]) for value in values]


def replaced_by_row(spans: pl.DataFrame) -> dict[int, tuple[list[Span], list[str | None]]]:
    """Each row's spans from left to right, and their replacements."""
    ordered = spans.sort("row", "start", "end")
    new = iter(ordered["replacement"])
    return {row: (found, [next(new) for _ in found]) for row, found in by_row(ordered)}


def _measure(
    text: str, output: str | None, spans: list[Span], replacements: list[str | None]
) -> dict[str, Any]:
    values = [(text[span.start : span.end], span.label) for span in spans]
    released = [] if output is None else list(zip(values, replacements, strict=True))
    unreplaced = [fold(value) for (value, _), new in released if new is None]
    # A bare tag stands for every value of its label, and an annotation for itself.
    stand_ins = {
        (fold(value), new)
        for (value, label), new in released
        if new not in (None, tag(label), annotation(value, label))
    }
    return {
        "withheld": output is None,
        "entities": len(spans),
        "by_label": _counts(spans, "label"),
        "by_source": _counts(spans, "source"),
        "still_present": sum(still_present(output or "", values)),
        "unreplaced_entities": len(unreplaced),
        "unreplaced_values": len(set(unreplaced)),
        "collisions": _collisions(stand_ins, values),
        "signatures": [digest(len(text), s.start, s.end, s.label)[:16] for s in spans],
    }


def _counts(spans: list[Span], field: str) -> list[dict[str, Any]]:
    counts = Counter(getattr(span, field) for span in spans)
    return [{field: name, "count": count} for name, count in sorted(counts.items())]


def _collisions(stand_ins: set[tuple[str, Any]], values: list[tuple[str, str]]) -> int:
    uses = Counter(new for _, new in stand_ins)
    originals = {fold(value) for value, _ in values}
    return len({value for value, new in stand_ins if uses[new] > 1 or fold(new) in originals})
