"""A text under edit, as phrases of bare words between stretches that no edit touches.

Edits move words within a phrase and always leave one. So the punctuation, the spacing round it and
the final stop stay as they were, and give no edit away.
"""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from assay_workers.text.scripts import UNSPACED_SCRIPTS

# Control characters, which `str.split` takes for spaces.
_BORDER, _GLUE = "\x1e", "\x1f"

_MARK = r"[\p{gcb=Extend}\p{gcb=SpacingMark}\p{gcb=ZWJ}\p{M}]"
_UNSPACED = rf"[[{UNSPACED_SCRIPTS}]&&\p{{L}}--{_MARK}]"
# Khmer and Myanmar stack a consonant under the one before.
_GRAPHEME = rf"{_UNSPACED}(?:[\u17d2\u1039]{_UNSPACED}|{_MARK})*"
_LETTER = rf"[\p{{L}}\p{{N}}\p{{Sc}}\p{{gcb=Prepend}}%#@°_--{_UNSPACED}--{_MARK}]"
_WORD = rf"{_LETTER}(?:[-'\u2019\u2013.,:/&=?+]*{_LETTER}|{_MARK})*"
_PHRASE = rf"{_WORD}(?: {_WORD})*|(?:{_GRAPHEME}{_GLUE})+"


class Phrase(NamedTuple):
    place: int
    words: list[str]
    """In a script without spaces, graphemes."""
    is_spaced: bool
    opens_with_capital: bool
    """Its first word may have a capital only for starting a sentence."""


def marked(texts: pl.Series) -> pl.Series:
    """What a `Draft` is made from. One pass over all the texts is far faster than one for each."""
    return (
        texts.str.replace_all(f"[{_BORDER}{_GLUE}]", " ")
        .str.replace_all(_GRAPHEME, f"${{0}}{_GLUE}")
        .str.replace_all(_PHRASE, f"{_BORDER}${{0}}{_BORDER}")
    )


class Draft:
    def __init__(self, marked_text: str) -> None:
        self._pieces = marked_text.split(_BORDER)  # Phrases are at the odd places.

    def text(self) -> str:
        return "".join(self._pieces).replace(_GLUE, "")

    def phrases(self, start: float = 0) -> Iterator[Phrase]:
        """All of them, beginning with the one at this share of their length, and wrapping round."""
        pieces = self._pieces
        before, first = start * sum(map(len, pieces[1::2])), 1
        while first < len(pieces) and (before := before - len(pieces[first])) >= 0:
            first += 2
        for place in (*range(first, len(pieces), 2), *range(1, first, 2)):
            if words := pieces[place].split():
                last = pieces[place - 1].rstrip()[-1:]
                opens = words[0][0].isupper() and not (last.isalnum() or last in (",", ";"))
                yield Phrase(place, words, _GLUE not in pieces[place], opens)

    def replace(self, phrase: Phrase, start: int, stop: int, new: list[str]) -> None:
        """The new words belong to no phrase, so that no later edit undoes this one."""
        before, after = phrase.words[:start], phrase.words[stop:]
        if phrase.is_spaced:
            middle = " " * bool(before) + " ".join(new) + " " * bool(after)
            pieces = " ".join(before), middle, " ".join(after)
        else:
            pieces = _GLUE.join(before) + _GLUE, "".join(new), _GLUE.join(after) + _GLUE
        self._pieces[phrase.place : phrase.place + 1] = pieces
