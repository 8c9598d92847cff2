"""For kinds of defects that make each text from another, in one of several forms."""

from collections.abc import Callable, Sequence
from random import Random

import numpy as np
import polars as pl

Rewrite = Callable[[str, Random], str]


def rewritten(texts: pl.Series, forms: Sequence[Rewrite], rng: np.random.Generator) -> pl.Series:
    """Each text in one of the forms, all equally likely."""
    # For one draw at a time, the standard generator is several times faster than NumPy's.
    random = Random(rng.bytes(16))
    return pl.Series("text", [random.choice(forms)(text, random) for text in texts], pl.String)
