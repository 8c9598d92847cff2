"""Detection and leaks, counted against spans that are known to be personal data."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assay_workers.privacy.measures import replaced_by_row, still_present
from assay_workers.privacy.mentions import WORD, fold, is_title
from assay_workers.privacy.replacement import annotation, splice
from assay_workers.privacy.spans import Span

Place = tuple[int, int]

_COUNTS = ("gold", "predicted", "exact", "gold_overlapped", "predicted_overlapping", "leaked")


def against_gold(
    originals: pl.Series, outputs: pl.Series, spans: pl.DataFrame, gold: pl.DataFrame
) -> pl.DataFrame:
    """Counts for each text, to be summed. `gold` has a row, start and end; labels play no part.

    Precision is `exact` or `predicted_overlapping` over `predicted`, and recall is `exact` or
    `gold_overlapped` over `gold`. A gold span has `leaked` if any word of it, a title aside, is
    left in its place, or if the output mentions all of it anywhere. A withheld row leaks nothing.
    """
    replaced = replaced_by_row(spans)
    places: list[list[Place]] = [[] for _ in originals]
    for row, start, end in gold.select("row", "start", "end").unique().iter_rows():
        places[row].append((start, end))
    counts = [
        _count(text or "", output, places[row], *replaced.get(row, ([], [])))
        for row, (text, output) in enumerate(zip(originals, outputs, strict=True))
    ]
    return pl.DataFrame(counts, dict.fromkeys(_COUNTS, pl.Int64), orient="row")


def _count(
    text: str, output: str | None, gold: list[Place], spans: list[Span], new: list[str | None]
) -> tuple[int, ...]:
    predicted = [(span.start, span.end) for span in spans]
    in_gold, in_predicted = _covered(text, gold), _covered(text, predicted)
    return (
        len(gold),
        len(predicted),
        len(set(gold).intersection(predicted)),
        sum(bool(in_predicted[start:end].any()) for start, end in gold),
        sum(bool(in_gold[start:end].any()) for start, end in predicted),
        0 if output is None else _leaks(text, output, gold, spans, new),
    )


def _leaks(
    text: str, output: str, gold: list[Place], spans: list[Span], new: list[str | None]
) -> int:
    words = [_telling_words(text, *place) for place in gold]
    given = [replacement for replacement in new if replacement is not None]
    if len(given) == len(new) and output == splice(text, spans, given):
        gone = [(s.start, s.end) for s, to in zip(spans, given, strict=True) if _hides(text, s, to)]
        removed = _covered(text, gone)
        left = [any(not removed[start:end].all() for start, end in some) for some in words]
    else:
        # Free text has no places. A word is left if the rest of the original cannot explain it.
        in_gold = _covered(text, gold)
        elsewhere = (word[0] for word in WORD.finditer(text) if not in_gold[word.start()])
        extra = Counter(map(fold, WORD.findall(output))) - Counter(map(fold, elsewhere))
        left = [any(fold(text[start:end]) in extra for start, end in some) for some in words]
    whole = still_present(output, [(text[start:end], "") for start, end in gold])
    return sum(map(max, left, whole, strict=True))


def _hides(text: str, span: Span, replacement: str) -> bool:
    value = text[span.start : span.end]
    return replacement not in (value, annotation(value, span.label))


def _telling_words(text: str, start: int, end: int) -> list[Place]:
    words = list(WORD.finditer(text, start, end))
    return [word.span() for word in [word for word in words if not is_title(word[0])] or words]


def _covered(text: str, places: Sequence[Place]) -> NDArray[np.bool_]:
    covered = np.zeros(len(text), bool)
    for start, end in places:
        covered[start:end] = True
    return covered
