"""Random labels, always among the classes that the rows have."""

import numpy as np
import polars as pl


def any_labels(labels: pl.Series, count: int, rng: np.random.Generator) -> pl.Series:
    classes = labels.unique().sort()
    return classes.gather(rng.integers(len(classes), size=count))


def other_labels(wrong: pl.Series, labels: pl.Series, rng: np.random.Generator) -> pl.Series:
    """For each of `wrong`, a different one of the classes in `labels`, all equally likely."""
    classes = labels.unique().sort()
    places = classes.to_physical().search_sorted(wrong.to_physical()).to_numpy()
    return classes.gather((places + rng.integers(1, len(classes), size=len(wrong))) % len(classes))
