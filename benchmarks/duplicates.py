"""Exact deduplication, and near-duplicates beside datasketch, on rows with planted copies."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
import xxhash

from assay_shared.arrays import Ints
from assay_shared.choice import Choice
from assay_workers.cleaners.pipeline import clean
from assay_workers.registry import CLEANERS
from assay_workers.text.minhash import near_duplicate_groups
from benchmarks.figures import Figure, timed
from benchmarks.generate import generate_rows

_ROWS = 200_000
_ROWS_PER_COPY = 10
_REPEATS = 3


def measure() -> list[Figure]:
    return [_exact(_ROWS), _exact(10 * _ROWS), *_beside_datasketch(), _growth()]


def _exact(count: int) -> Figure:
    rows = _with_copies(count, lambda text, _: text)
    seconds = _seconds_to_clean(rows, "exact_duplicates")
    name = f"exact duplicates, {count:,} rows"
    return Figure(name, count / seconds, "rows/s", at_least=1_500_000)


def _beside_datasketch() -> list[Figure]:
    texts = _with_copies(_ROWS, _altered)["text"]
    ours, our_groups = timed(partial(near_duplicate_groups, texts), _REPEATS)
    theirs, their_groups = timed(partial(_datasketch_groups, texts))
    our_recall, their_recall = _recall(our_groups), _recall(their_groups)
    return [
        Figure(
            "near-duplicates, against datasketch",
            theirs / ours,
            "x",
            f"{ours:.2f} s against {theirs:.1f} s for {_ROWS:,} rows",
            at_least=5,
        ),
        Figure(
            "near-duplicates, recall of planted copies",
            100 * our_recall,
            "%",
            f"datasketch {their_recall:.2%}; other rows merged: "
            f"{_wrongly_merged(our_groups)} against {_wrongly_merged(their_groups)}",
            at_least=100 * their_recall,
        ),
    ]


def _growth() -> Figure:
    small, large = (
        _seconds_to_clean(_with_copies(count, _altered), "near_duplicates")
        for count in (_ROWS // 10, _ROWS)
    )
    detail = f"{small:.2f} s for {_ROWS // 10:,} rows, {large:.2f} s for {_ROWS:,}"
    return Figure("near-duplicates, ten times the rows", large / small, "x", detail, at_most=13)


def _datasketch_groups(texts: pl.Series) -> Ints:
    """Its fast ways together: bulk sketches, a quick hash, half its usual permutations, and words
    for shingles, of which there are far fewer than character n-grams. Candidates are not verified.
    """
    from datasketch import MinHash, MinHashLSH

    words = ({*text.lower().encode().split()} for text in texts)
    sketches = MinHash.generator(words, num_perm=64, hashfunc=xxhash.xxh32_intdigest)
    index = MinHashLSH(threshold=0.6, num_perm=64)
    groups = np.arange(len(texts))
    for place, sketch in enumerate(sketches):
        if found := index.query(sketch):
            groups[place] = min(found)
        else:
            index.insert(place, sketch, check_duplication=False)
    return groups


def _seconds_to_clean(rows: pl.DataFrame, step: str) -> float:
    return timed(partial(clean, rows, CLEANERS.resolve(Choice.of(step))), _REPEATS)[0]


def _with_copies(count: int, alter: Callable[[str, np.random.Generator], str]) -> pl.DataFrame:
    """Rows whose last tenth copies their first tenth."""
    copies, rng = count // _ROWS_PER_COPY, np.random.default_rng(0)
    originals = generate_rows(count - copies)
    altered = pl.Series([alter(text, rng) for text in originals["text"].head(copies)])
    return pl.concat([originals, originals.head(copies).with_columns(text=altered)]).rechunk()


def _altered(text: str, rng: np.random.Generator) -> str:
    at = rng.integers(len(text) - 1)
    alterations = [
        text.upper(),
        text.replace(" ", "  "),
        text[:at] + text[at + 1] + text[at] + text[at + 2 :],
        text[:at] + text[at + 1 :],
        text + "\n\nSent from my phone",
    ]
    return alterations[rng.integers(len(alterations))]


def _recall(groups: Ints) -> float:
    copies = len(groups) // _ROWS_PER_COPY
    return float(np.mean(groups[:copies] == groups[-copies:]))


def _wrongly_merged(groups: Ints) -> int:
    originals = groups[: -(len(groups) // _ROWS_PER_COPY)]
    return len(originals) - len(np.unique(originals))
