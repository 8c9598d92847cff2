"""What is left of a text without its case, its spacing and its signature."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator

import polars as pl

_SHORTEST_SIGNATURE, _LONGEST_SIGNATURE = 8, 160
_REPEATS_THAT_MAKE_A_SIGNATURE = 3
_SIGN_OFF = re.compile(r"\n|--|\N{EM DASH}|\bsent (?:from|via)\b", re.IGNORECASE)


def fold(texts: pl.Series) -> pl.Series:
    """The texts without case, spacing, invisible characters and compatibility forms."""
    return pl.Series(map(_fold, texts.str.replace_all(r"\p{Cf}", "")), dtype=pl.String)


def fold_unsigned(texts: pl.Series) -> pl.Series:
    """The folded texts, less the signatures that the texts themselves reveal.

    A signature is an ending that turns one text into another. So is a second sentence, so it must
    also do that to several texts, or be set off like a signature and not outweigh its message.
    """
    folded = fold(texts)
    extended = pl.DataFrame(
        list(_extensions(folded)), {"folded": pl.String, "ending": pl.String}, orient="row"
    )
    repeats = Counter(extended["ending"])
    signatures = {end for end, count in repeats.items() if count >= _REPEATS_THAT_MAKE_A_SIGNATURE}
    doubtful = extended.filter(~pl.col("ending").is_in(signatures)).join(
        pl.DataFrame({"folded": folded, "text": texts}), on="folded"
    )
    for whole, ending, text in doubtful.unique().iter_rows():
        if 2 * len(ending) <= len(whole) and _is_set_off(ending, text):
            signatures.add(ending)
    return _strip(folded, signatures) if signatures else folded


def _fold(text: str) -> str:
    # Case folding alone keeps the dotless i apart from its capital.
    return "".join(unicodedata.normalize("NFKC", text).upper().casefold().split())


def _extensions(folded: pl.Series) -> Iterator[tuple[str, str]]:
    """Each text that is another text and an ending, with that ending."""
    starts: list[str] = []
    for text in folded.filter(folded != "").unique().sort():
        while starts and not text.startswith(starts[-1]):
            starts.pop()
        if starts and _SHORTEST_SIGNATURE <= len(text) - len(starts[-1]) <= _LONGEST_SIGNATURE:
            yield text, text[len(starts[-1]) :]
        starts.append(text)


def _is_set_off(ending: str, text: str) -> bool:
    marks = _SIGN_OFF.finditer(text[-2 * _LONGEST_SIGNATURE :])
    return any(_fold(mark.string[mark.start() :]) == ending for mark in marks)


def _strip(folded: pl.Series, signatures: set[str]) -> pl.Series:
    lengths_by_end: dict[str, set[int]] = defaultdict(set)
    for signature in signatures:
        lengths_by_end[signature[-_SHORTEST_SIGNATURE:]].add(len(signature))

    def unsigned(text: str) -> str:
        lengths = lengths_by_end.get(text[-_SHORTEST_SIGNATURE:], ())
        found = [size for size in lengths if size < len(text) and text[-size:] in signatures]
        return text[: -max(found)] if found else text

    return pl.Series(map(unsigned, folded), dtype=pl.String)
