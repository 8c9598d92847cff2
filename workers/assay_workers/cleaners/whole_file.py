"""Cleaning a user's file as it is, outside any experiment."""

import polars as pl

from assay_shared.errors import InputError
from assay_workers.cleaners.pipeline import clean, require_kept_rows
from assay_workers.plugins import Plugin
from assay_workers.registry import CONTROLS


def clean_whole_file(
    rows: pl.DataFrame, steps: list[Plugin], device: str = "cpu", **offered: object
) -> pl.DataFrame:
    for step in steps:
        if any(map(step.takes, CONTROLS)):
            raise InputError(f"{step.name!r} is a control for suites. It cannot clean a file.")
        if step.takes("ask_model") and "ask_model" not in offered:
            raise InputError(f"{step.name!r} asks a model, so it runs only in `assay submit`.")
    return require_kept_rows(clean(rows, steps, 0, device, **offered))
