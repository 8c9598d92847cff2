"""Texts as token ids, so that each text is tokenised once and an arm is a list of indices."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
import xxhash
from numpy.typing import NDArray

from assay_shared.arrays import Ints

Tokenizer = Literal["unicode", "ascii"]

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_ASCII_TOKEN = r"[a-z0-9_']+"
_UNICODE_TOKEN = rf"[[\w']--{_UNSPACED}]+|{_UNSPACED}|\p{{Extended_Pictographic}}"
# Tokens take many times the memory of their text until they become ids.
_CHUNK_BYTES = 2**22


@dataclass(frozen=True)
class Lexicon:
    """Distinct tokens in sorted order. A token's id is its place here."""

    words: pl.Series

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        """A number for each token that is the same in any lexicon, on any machine."""
        encoded = self.words.cast(pl.Binary).to_list()
        return np.fromiter(map(xxhash.xxh3_64_intdigest, encoded), np.uint64, len(encoded))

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

    def take(self, texts: Ints) -> "Tokens":
        """Select texts without copying their tokens."""
        return Tokens(self.ids, self.starts[texts], self.ends[texts], self.lexicon)


def tokenize(texts: pl.Series, tokenizer: Tokenizer = "unicode") -> Tokens:
    """Lower-case and split. `unicode` reads scripts without spaces as characters and pairs."""
    chunk_of = (texts.str.len_bytes().cast(pl.Int64).cum_sum() // _CHUNK_BYTES).alias("chunk")
    chunks = pl.DataFrame([texts.alias("text"), chunk_of]).partition_by("chunk")
    return concatenate([_tokenize_chunk(chunk["text"], tokenizer) for chunk in chunks])


def concatenate(parts: list[Tokens]) -> Tokens:
    """The texts of every part in turn, under one lexicon."""
    if len(parts) == 1:
        return parts[0]
    words = pl.concat([pl.Series(dtype=pl.String), *(part.lexicon.words for part in parts)])
    lexicon = words.unique().sort()
    ids, starts, ends = [np.empty(0, np.int32)], [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    offset = 0
    for part in parts:
        ids.append(_places(part.lexicon.words, lexicon)[part.ids])
        starts.append(part.starts + offset)
        ends.append(part.ends + offset)
        offset += len(part.ids)
    return Tokens(
        np.concatenate(ids), np.concatenate(starts), np.concatenate(ends), Lexicon(lexicon)
    )


def _tokenize_chunk(texts: pl.Series, tokenizer: Tokenizer) -> Tokens:
    split = _split(texts, tokenizer)
    lengths = split.list.len().to_numpy().astype(np.int64)
    words = split.explode().drop_nulls()
    lexicon = words.unique().sort()
    ends = lengths.cumsum()
    return Tokens(_places(words, lexicon), ends - lengths, ends, Lexicon(lexicon))


def _split(texts: pl.Series, tokenizer: Tokenizer) -> pl.Series:
    if tokenizer == "ascii":
        return texts.str.to_lowercase().str.extract_all(_ASCII_TOKEN)
    folded = texts.str.normalize("NFKC").str.to_lowercase()
    folded = folded.str.replace_all("\N{RIGHT SINGLE QUOTATION MARK}", "'", literal=True)
    tokens = folded.str.extract_all(_UNICODE_TOKEN)
    if not folded.str.contains(_UNSPACED).any():
        return tokens
    # Matches cannot overlap, so the pairs at odd places come from runs less their first character.
    shifted = folded.str.replace_all(f"{_UNSPACED}({_UNSPACED}*)", "$1")
    pairs = [runs.str.extract_all(f"{_UNSPACED}{{2}}") for runs in (folded, shifted)]
    return tokens.list.concat(pairs)


def _places(words: pl.Series, lexicon: pl.Series) -> NDArray[np.int32]:
    return words.cast(pl.Enum(lexicon)).to_physical().cast(pl.Int32).to_numpy(writable=True)
