"""Edits that need no grammar. Each says whether it found a place in the draft."""

from random import Random

from assay_shared.fluency.workflows import Severity
from assay_workers.fluency.edits.draft import Draft, Phrase

# The least and the most words of a span. A shuffle takes one more.
_WORDS: dict[Severity, tuple[int, int]] = {"mild": (1, 1), "moderate": (2, 3), "severe": (4, 6)}
_GRAPHEMES_A_WORD = 2


def repeat_span(draft: Draft, severity: Severity, random: Random) -> bool:
    for phrase in draft.phrases(random.random()):
        if span := _span(phrase, severity, random, skip=phrase.opens_with_capital):
            start, stop = span
            draft.replace(phrase, start, stop, phrase.words[start:stop] * 2)
            return True
    return False


def delete_span(draft: Draft, severity: Severity, random: Random) -> bool:
    for phrase in draft.phrases(random.random()):
        if span := _span(phrase, severity, random, extra=1):
            start, stop = span
            if random.random() < 0.5:
                kept = phrase.words[start]
            else:
                kept = phrase.words[stop - 1]
                if start == 0 and phrase.opens_with_capital:
                    kept = kept[0].title() + kept[1:]
            draft.replace(phrase, start, stop, [kept])
            return True
    return False


def shuffle_span(draft: Draft, severity: Severity, random: Random) -> bool:
    for phrase in draft.phrases(random.random()):
        if span := _span(phrase, severity, random, skip=phrase.opens_with_capital, extra=1):
            start, stop = span
            words = phrase.words[start:stop]
            mixed = sorted(words, key=lambda _: random.random())
            if mixed == words:
                mixed = [*words[1:], words[0]]
            if mixed != words:
                draft.replace(phrase, start, stop, mixed)
                return True
    return False


def _span(
    phrase: Phrase, severity: Severity, random: Random, *, skip: int = 0, extra: int = 0
) -> tuple[int, int] | None:
    """Where a span of this severity and `extra` more words starts and stops, if one fits."""
    least, most = _WORDS[severity]
    if not phrase.is_spaced:
        least, most = (least - 1) * _GRAPHEMES_A_WORD + 1, most * _GRAPHEMES_A_WORD
    room = len(phrase.words) - skip - extra
    if room < least:
        return None
    size = least + int(random.random() * (min(most, room) - least + 1))
    start = skip + int(random.random() * (room - size + 1))
    return start, start + size + extra
