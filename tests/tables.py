"""Small tables for tests of steps and defects."""

import polars as pl

from assay_shared.choice import Choice
from assay_workers.cleaners.pipeline import clean
from assay_workers.registry import CLEANERS


def rows(*pairs):
    """A table from (text, label) pairs."""
    classes = pl.Enum(sorted({label for _, label in pairs}))
    return pl.DataFrame(pairs, schema={"text": pl.String, "label": classes}, orient="row")


def cleaned(table, name, **options):
    """Every row of the table, with what the named cleaner or step decided."""
    return clean(table, CLEANERS.resolve(Choice.of(name, **options)), seed=0)
