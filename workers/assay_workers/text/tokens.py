"""Texts as token ids, so that each text is tokenised once and an arm is a list of indices."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assay_shared.arrays import Ints
from assay_shared.suite import Tokenizer
from assay_workers.text import scan
from assay_workers.text.equality import stable_hashes
from assay_workers.text.interning import PADDING, intern
from assay_workers.text.scripts import UNSPACED_SCRIPTS

# A character has the last role whose pattern it matches, and is otherwise a gap.
_ROLES: dict[Tokenizer, dict[int, str]] = {
    "ascii": {scan.WORD: r"[a-z0-9_']"},
    "unicode": {
        scan.SYMBOL: r"\p{Extended_Pictographic}",
        scan.WORD: r"[\w']",
        scan.UNSPACED: f"[{UNSPACED_SCRIPTS}]",
        scan.GAP: r"\p{Variation_Selector}",  # Or the one that ends an emoji would start a word.
    },
}
# Scanning takes about ten times the memory of the text that it reads.
_CHUNK_BYTES = 2**23


@dataclass(frozen=True)
class Lexicon:
    """Distinct tokens in sorted order. A token's id is its place here."""

    words: pl.Series

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        """A number for each token that is the same in any lexicon, on any machine."""
        return stable_hashes(self.words)

    @cached_property
    def by_hash(self) -> Ints:
        return self.hashes.argsort()


@dataclass(frozen=True)
class Tokens:
    """Text `i` is the tokens `ids[starts[i]:ends[i]]`."""

    ids: NDArray[np.int32]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    lexicon: Lexicon

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, texts: Ints) -> Tokens:
        """Select texts without copying their tokens."""
        return Tokens(self.ids, self.starts[texts], self.ends[texts], self.lexicon)


def tokenize(texts: pl.Series, tokenizer: Tokenizer = "unicode") -> Tokens:
    """Lower-case and split, in reading order.

    `unicode` reads a script without spaces as characters, each followed by the pair that it ends.
    """
    texts = texts.cast(pl.String).fill_null("")
    chunk_of = texts.str.len_bytes().cast(pl.Int64).cum_sum() // _CHUNK_BYTES
    firsts = chunk_of.is_first_distinct().arg_true()
    chunks = (texts[first:last] for first, last in pairwise([*firsts, len(texts)]))
    return concatenate([_tokenize_chunk(chunk, tokenizer) for chunk in chunks])


def concatenate(parts: list[Tokens]) -> Tokens:
    """The texts of every part in turn, under one lexicon."""
    if len(parts) == 1:
        return parts[0]
    words = pl.concat([pl.Series(dtype=pl.String), *(part.lexicon.words for part in parts)])
    lexicon = words.unique().sort()
    places = words.cast(pl.Enum(lexicon)).to_physical().cast(pl.Int32).to_numpy()
    ids, starts, ends = [np.empty(0, np.int32)], [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    first_id = first_word = 0
    for part in parts:
        ids.append(places[first_word:][part.ids])
        starts.append(part.starts + first_id)
        ends.append(part.ends + first_id)
        first_id += len(part.ids)
        first_word += len(part.lexicon)
    return Tokens(
        np.concatenate(ids), np.concatenate(starts), np.concatenate(ends), Lexicon(lexicon)
    )


def _tokenize_chunk(texts: pl.Series, tokenizer: Tokenizer) -> Tokens:
    folded = (_normalize(texts) if tokenizer == "unicode" else texts).str.to_lowercase()
    data = np.frombuffer(folded.str.join(" ").cast(pl.Binary).item() + PADDING, np.uint8)
    starts, ends = scan.find_spans(data, _roles(data, tokenizer))
    ids, words = intern(data, starts, ends)
    text_ends = (folded.str.len_bytes() + 1).cum_sum().to_numpy()
    bounds = np.insert(ends.searchsorted(text_ends), 0, 0)
    return Tokens(ids, bounds[:-1], bounds[1:], Lexicon(words))


def _normalize(texts: pl.Series) -> pl.Series:
    # NFKC costs more than all the rest of tokenising, and never changes ASCII.
    wide = (texts.str.len_bytes() > texts.str.len_chars()).arg_true()
    normal = texts.gather(wide).str.normalize("NFKC")
    normal = normal.str.replace_all("\N{RIGHT SINGLE QUOTATION MARK}", "'", literal=True)
    return texts.clone().scatter(wide, normal)


def _roles(data: scan.Bytes, tokenizer: Tokenizer) -> scan.Bytes:
    """A table by code point, filled in only for the characters that occur."""
    codes = np.flatnonzero(scan.characters_in(data))
    characters = pl.Series(map(chr, codes.tolist()))
    roles = np.zeros(scan.CODE_POINTS, np.uint8)
    for role, pattern in _ROLES[tokenizer].items():
        roles[codes[characters.str.contains(pattern).to_numpy()]] = role
    return roles
