"""Words, and where a value is mentioned in a text, however it is spaced, cased or punctuated."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import accumulate, compress, count
from typing import NamedTuple

import regex

from assay_workers.text.scripts import UNSPACED_SCRIPTS

LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_SCRIPTS}]]"
WORD = regex.compile(rf"{LETTER}+|[{UNSPACED_SCRIPTS}\p{{So}}]\p{{M}}*", regex.VERSION1)
"""In a script without spaces each character is a word, as is an emoji."""
TITLES = "Mr|Mrs|Ms|Mx|Miss|Dr|Prof|Professor|Sir|Dame|Rev|Mme|Mlle|Herr|Frau|Sra|Señor|Señora"

_TITLES = frozenset(TITLES.casefold().split("|"))
_AROUND_WORDS = regex.compile(f"({WORD.pattern})", regex.VERSION1)
_MOST_WORDS = 32
_normalize = partial(unicodedata.normalize, "NFKC")


def fold(value: str) -> str:
    """Equal for the spellings of one value."""
    return " ".join(_normalize(value).casefold().split())


def is_title(word: str) -> bool:
    return word.casefold() in _TITLES


def forms(value: str, label: str) -> list[str]:
    """What gives an entity away: its value and, of a person, each of the names."""
    if label != "person":
        return [value]
    names = (word for word in WORD.findall(value) if len(word) > 1 and not is_title(word))
    # In `Ludwig van Beethoven`, `van` is no name.
    return [value, *(name for name in names if value.islower() or not name.islower())]


class Spelling(NamedTuple):
    """What the mentions of a value have in common."""

    words: tuple[str, ...]
    needs_capital: bool
    """`will` is no mention of `Will`."""


def spell(value: str) -> Spelling:
    """A long value is known by its first words, which keeps a search for it linear."""
    words = WORD.findall(value)[:_MOST_WORDS]
    capitalised = len(words) == 1 and words[0].isalpha() and words[0][0].isupper()
    return Spelling(_folded(words), capitalised)


def mentions(text: str, wanted: Collection[Spelling]) -> Iterator[tuple[int, int, Spelling]]:
    """The start and end of each run of whole words that has one of the spellings."""
    lengths = defaultdict(set)
    for spelling in wanted:
        if spelling.words:
            lengths[spelling.words[0]].add(len(spelling.words))
    pieces = _AROUND_WORDS.split(text)
    written, edges = pieces[1::2], list(accumulate(map(len, pieces)))
    words = _folded(written)
    for place in compress(count(), map(lengths.__contains__, words)):
        for length in lengths[words[place]]:
            run = words[place : place + length]
            for needs_capital in (False,) if written[place].islower() else (False, True):
                if (run, needs_capital) in wanted:
                    end = edges[2 * (place + len(run)) - 1]
                    yield edges[2 * place], end, Spelling(run, needs_capital)


def _folded(words: Iterable[str]) -> tuple[str, ...]:
    """As `fold` does it, without a Python call for each word."""
    return tuple(map(str.casefold, map(_normalize, words)))
