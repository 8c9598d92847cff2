"""What is taken for personal data: patterns and a model's candidates, grown into whole entities."""

from collections.abc import Collection, Iterator

import polars as pl

from assay_workers.privacy.growing import addresses, whole_names
from assay_workers.privacy.mentions import forms, mentions, spell
from assay_workers.privacy.patterns import find_patterns
from assay_workers.privacy.spans import SPANS, Span, by_row, resolve, to_table

ON_REQUEST = ("institution", "misc")
"""The labels that are left in a text unless `entities` names them."""


def detect(
    texts: pl.Series,
    candidates: pl.DataFrame,
    *,
    entities: Collection[str] | None,
    threshold: float,
) -> pl.DataFrame:
    """The resolved spans of the labels in `entities`, or of all but those `ON_REQUEST`.

    `candidates` is a model's spans, or an empty table. The threshold applies to them alone.
    """
    label = pl.col("label")
    wanted = ~label.is_in(ON_REQUEST) if entities is None else label.is_in(list(entities))
    sure = candidates.select(SPANS.names()).cast(SPANS).filter(pl.col("score") >= threshold)
    found = pl.concat([find_patterns(texts), sure])
    grown = (
        span
        for row, spans in by_row(found)
        for grow in (whole_names, addresses)
        for span in grow(texts[row], spans)
    )
    return with_mentions(texts, pl.concat([found, to_table(grown)]).filter(wanted))


def with_mentions(texts: pl.Series, spans: pl.DataFrame) -> pl.DataFrame:
    """The spans and every other mention of their values in their rows, resolved."""
    every = pl.concat([spans, resolve(spans)]).unique(maintain_order=True)
    others = (span for row, found in by_row(every) for span in _mentioned(texts[row], found))
    return resolve(pl.concat([spans, to_table(others)]))


def _mentioned(text: str, spans: list[Span]) -> Iterator[Span]:
    known = {(text[span.start : span.end], span.label): span for span in spans}
    like = {
        spell(form): span
        for (value, label), span in known.items()
        for form in forms(value, label)
        if len(form) > 1
    }
    places = {(span.start, span.end) for span in spans}
    for start, end, spelling in mentions(text, like):
        if (start, end) not in places:
            yield like[spelling]._replace(start=start, end=end)
