"""Whole names and addresses from the pieces that were found, since half of one gives it away."""

from collections.abc import Iterator

import regex

from assay_workers.privacy.mentions import TITLES
from assay_workers.privacy.shapes import INITIAL, NAME, PARTICLE
from assay_workers.privacy.spans import Span

_REACH = 60
_BEFORE_NAME = regex.compile(rf"(?r)\b(?:(?i:{TITLES})\.? )?(?:{INITIAL} ?)*")
_AFTER_NAME = regex.compile(rf"(?:(?:['\u2019-]|(?<=\b\p{{Lu}})\. ?(?:{INITIAL} ?)*){NAME})?")
_NUMBER = regex.compile(r"(?<![\w.$€£/:-]|\d,)\d{1,6}(?:-\d{1,4}|[A-Z])?(?![\w%/:]|[.,-]\d)")
_WITHIN_ADDRESS = regex.compile(rf"[\s,.]*+(?:{PARTICLE}(?:{NAME}|\w{{1,3}}\.)[\s,]++){{0,3}}")
_PARTS = ("address", "postcode", "location")


def whole_names(text: str, spans: list[Span]) -> Iterator[Span]:
    """Each person with the title and initials before, and the rest of a name that was cut short."""
    for span in spans:
        if span.label == "person":
            before = _BEFORE_NAME.match(text, max(span.start - _REACH, 0), span.start)
            after = _AFTER_NAME.match(text, span.end, span.end + _REACH)
            start = before.start() if before else span.start
            yield span._replace(start=start, end=after.end() if after else span.end)


def addresses(text: str, spans: list[Span]) -> Iterator[Span]:
    """Each run of streets, places and numbers with only capitalised words between them."""
    parts = [span for span in spans if span.label in _PARTS]
    if not parts:
        return
    taken = bytearray(len(text))
    for span in spans:
        if span.source == "pattern":
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
    numbers = [
        parts[0]._replace(start=number.start(), end=number.end(), label="number")
        for number in _NUMBER.finditer(text)
        if not taken[number.start()]
    ]
    for run in _runs(text, sorted(parts + numbers)):
        known = [part for part in run if part.label != "number"]
        digits = sum(part.end - part.start for part in run if part.label == "number")
        # A place and a small number is more often a score or a count.
        if known and len(run) > 1 and (digits >= 4 or any(p.label != "location" for p in known)):
            end = max(part.end for part in run)
            yield known[0]._replace(start=run[0].start, end=end, label="address")


def _runs(text: str, parts: list[Span]) -> Iterator[list[Span]]:
    run, end = [parts[0]], parts[0].end
    for part in parts[1:]:
        gap = text[end : part.start]
        if len(gap) > _REACH or "\n\n" in gap or not _WITHIN_ADDRESS.fullmatch(gap):
            yield run
            run = []
        run.append(part)
        end = max(end, part.end)
    yield run
