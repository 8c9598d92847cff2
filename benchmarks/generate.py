"""Labelled rows in an invented language, as many as a benchmark needs.

Repeating a real dataset will not do: it collapses under deduplication, and its vocabulary stops
growing. Here words follow Zipf's law, and each class has a topic that favours some of them.

    python -m benchmarks.generate rows.parquet --rows 1000000
"""

import argparse
from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from assay_shared.arrays import Ints

_FUNCTION_WORDS = """
the of and to a in is that for it was on with as at by but this from not be have are or an they
we you had has will their which were been its more after about would there when can all if into
over than so out up some what no just who also could our before while because very any between
"""
_ONSETS = "b br c ch d f g gr h j k l m n p pl r s sh st t tr v w z"
_RHYMES = """
a e i o u ai ea ee oo ou an en in on un ar er or al el il ol as es is et it ot am em um ad ed id
ack and ent ing ist ow
"""
_WORDS = 1_000_000

_FUNCTION_SHARE = 0.4
_NAME_SHARE = 0.04
"""Words that have a capital in the middle of a sentence."""
_TOPIC_WORDS_PER_ROW = 7
_SECOND_TOPIC_SHARE = 0.14
"""Topic words that come from another class, as in a text about two things."""
_TOPIC_SIZE = 4_000
_TOPIC_POOL = np.arange(150, 30_000)
"""Topics share these words: neither the commonest nor the rare."""

_GAPS = {". ": 0.055, "? ": 0.006, "! ": 0.004, ", ": 0.06, "; ": 0.003, ": ": 0.004, " ": 0.868}
_SENTENCE_ENDS = 3  # The first of the gaps.
_FEWEST_WORDS = 8  # Shorter rows would begin to repeat each other.
_WORDS_PER_CHUNK = 2**20

_WRITERS: dict[str, Callable[[pl.DataFrame, Path], None]] = {
    ".parquet": pl.DataFrame.write_parquet,
    ".jsonl": pl.DataFrame.write_ndjson,
    ".csv": pl.DataFrame.write_csv,
}


def generate_rows(
    count: int, classes: int = 4, seed: int = 0, mean_words: int = 35
) -> pl.DataFrame:
    """`text` and `label` (an Enum). All seeds share one language, so one can test another."""
    if classes < 2 or mean_words <= _FEWEST_WORDS:
        raise ValueError(f"Ask for at least 2 classes and more than {_FEWEST_WORDS} words a row.")
    rng = np.random.default_rng(seed)
    labels = rng.permutation(count) % classes
    topics = np.stack([_topic(label) for label in range(classes)])
    chunks = np.array_split(labels, min(count, count * mean_words // _WORDS_PER_CHUNK) + 1)
    texts = [_texts(chunk, topics, mean_words, rng) for chunk in chunks]
    names = [f"topic_{label:0{len(str(classes - 1))}}" for label in range(classes)]
    return pl.DataFrame(
        {"text": pl.concat(texts), "label": pl.Series(names, dtype=pl.Enum(names)).gather(labels)}
    ).rechunk()


def _topic(label: int) -> Ints:
    """A class's words, from its favourite down."""
    return np.random.default_rng(label).choice(_TOPIC_POOL, _TOPIC_SIZE, replace=False)


def _texts(labels: Ints, topics: Ints, mean_words: int, rng: np.random.Generator) -> pl.Series:
    extra = rng.gamma(shape=3, scale=(mean_words - _FEWEST_WORDS) / 3, size=len(labels))
    lengths = _FEWEST_WORDS + extra.round().astype(np.int64)
    return _punctuate(_draw_words(labels, lengths, topics, mean_words, rng), lengths, rng)


def _draw_words(
    labels: Ints, lengths: Ints, topics: Ints, mean_words: int, rng: np.random.Generator
) -> Ints:
    """The words of every row in turn, as places in the vocabulary."""
    row_of = np.arange(len(labels)).repeat(lengths)
    function_words = len(_FUNCTION_WORDS.split())
    words = function_words + _zipf(len(row_of), _WORDS - function_words, rng, head=150, power=1.6)

    role = rng.random(len(row_of))
    functional = np.flatnonzero(role < _FUNCTION_SHARE)
    words[functional] = _zipf(len(functional), function_words, rng, head=3, power=1.1)

    # Longer rows get no more topic words, or they would be trivial to classify.
    topical = np.flatnonzero(role > 1 - _TOPIC_WORDS_PER_ROW / mean_words)
    second = (labels + rng.integers(1, len(topics), len(labels))) % len(topics)
    strays = rng.random(len(topical)) < _SECOND_TOPIC_SHARE
    topic = np.where(strays, second[row_of[topical]], labels[row_of[topical]])
    words[topical] = topics[topic, _zipf(len(topical), _TOPIC_SIZE, rng, head=25, power=1.2)]
    return words


def _zipf(count: int, ranks: int, rng: np.random.Generator, *, head: int, power: float) -> Ints:
    """Ranks with chances proportional to `(head + rank) ** -power`, by inverting the integral."""
    first, last = head ** (1 - power), (head + ranks) ** (1 - power)
    drawn = (first + rng.random(count) * (last - first)) ** (1 / (1 - power)) - head
    return np.asarray(drawn, np.int64).clip(0, ranks - 1)


def _punctuate(words: Ints, lengths: Ints, rng: np.random.Generator) -> pl.Series:
    gaps = rng.choice(len(_GAPS), len(words), p=list(_GAPS.values()))
    ends_sentence = gaps < _SENTENCE_ENDS
    last = lengths.cumsum() - 1
    gaps[last], ends_sentence[last] = len(_GAPS), True
    capital = np.roll(ends_sentence, 1) | (rng.random(len(words)) < _NAME_SHARE)
    spelled = _vocabulary().gather(words + _WORDS * capital)
    lines = (spelled + pl.Series([*_GAPS, ".\n"]).gather(gaps)).str.join("")
    return lines.str.split("\n").explode().head(len(lengths))


@cache
def _vocabulary() -> pl.Series:
    """The words from commonest to rarest, then each again with a capital. Common ones are short."""
    rng = np.random.default_rng(0)
    syllables = pl.Series(map("".join, product(_ONSETS.split(), _RHYMES.split())))
    first, second = np.divmod(rng.permutation(len(syllables) ** 2), len(syllables))
    short = syllables.gather(rng.permutation(len(syllables))[:300])
    long = syllables.gather(first) + syllables.gather(second)
    words = pl.concat([pl.Series(_FUNCTION_WORDS.split()), short, long]).head(_WORDS)
    return pl.concat([words, words.str.to_titlecase()]).rechunk()


def main() -> None:
    parser = argparse.ArgumentParser(description="Write labelled rows in an invented language.")
    parser.add_argument("output", type=Path, help=f"a file that ends in {', '.join(_WRITERS)}")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--classes", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mean-words", type=int, default=35)
    given = parser.parse_args()
    if given.output.suffix not in _WRITERS:
        parser.error(f"The output must end in one of {', '.join(_WRITERS)}.")
    try:
        rows = generate_rows(given.rows, given.classes, given.seed, given.mean_words)
    except ValueError as error:
        parser.error(str(error))
    _WRITERS[given.output.suffix](rows, given.output)


if __name__ == "__main__":
    main()
