"""What a probe is given."""

from dataclasses import dataclass

import polars as pl

from assay_shared.arrays import Ints
from assay_workers.text.tokens import Tokens


@dataclass(frozen=True)
class Texts:
    """Texts as strings and as tokens. All the texts of a problem share one lexicon."""

    strings: pl.Series
    tokens: Tokens

    def __len__(self) -> int:
        return len(self.tokens)

    def take(self, places: Ints) -> Texts:
        return Texts(self.strings.gather(places), self.tokens.take(places))


@dataclass(frozen=True)
class Problem:
    """Learn from `train` and `labels`, then return a class number for each text of `test`."""

    train: Texts
    labels: Ints
    classes: int
    test: Texts
    vocabulary: Texts
    """The texts whose tokens a probe may know: `train`, unless the protocol says `source`."""
