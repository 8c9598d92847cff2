"""Cutting texts into short runs of sentences. In doubt there is no cut: half a sentence would be
an original that is not fluent."""

import re
from random import Random

import polars as pl

_ENDING = re.compile(
    r"""[.!?…؟।]+["'”\u2019»)\]]*\ (?=["'“\u2018«(\[¿¡]*(?P<next>[^\W\d]))
    |[。\uff01\uff1f]+[」』”\uff09]*\ ?(?=.)""",
    re.VERBOSE,
)
# Initials, "e.g.", and short capitalised words or numbers, such as "Mr.", "Prof." and "3."
_ABBREVIATION = re.compile(r"(?:^|[ .(“\"])(?:\w|\d\d|[A-Z][a-z]{1,3}|vs|cf|al)\.$")
_OPENING = 20
_PAIRS = tuple(zip("([“«「", ")]”»」", strict=True))


def runs_of_sentences(texts: pl.Series, most: int) -> pl.Series:
    """For each text a list of its parts, of one to `most` sentences."""
    return pl.Series([_runs(text, most) for text in texts], dtype=pl.List(pl.String))


def sentences_of(texts: pl.Series) -> pl.Series:
    """For each text a list of its sentences, as `runs_of_sentences` finds them."""
    return pl.Series(map(_sentences, texts), dtype=pl.List(pl.String))


def _runs(text: str, most: int) -> list[str]:
    sentences, runs = _sentences(text), []
    while sentences:
        # Seeded by little of the text, so that near-duplicates are cut alike and stay so.
        count = Random(sentences[0][:_OPENING].casefold()).randint(1, most)
        runs.append("".join(sentences[:count]).strip())
        del sentences[:count]
    return runs


def _sentences(text: str) -> list[str]:
    sentences, start = [], 0
    for ending in _ENDING.finditer(text):
        stop, sentence = ending.start() + 1, text[start : ending.end()]
        goes_on = (ending["next"] or "").islower() or _ABBREVIATION.search(text, stop - 6, stop)
        if not goes_on and _is_closed(sentence):
            sentences.append(sentence)
            start = ending.end()
    return [*sentences, text[start:]]


def _is_closed(sentence: str) -> bool:
    closed = all(sentence.count(left) <= sentence.count(right) for left, right in _PAIRS)
    return closed and sentence.count('"') % 2 == 0
