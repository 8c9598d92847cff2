"""When two texts count as equal."""

import polars as pl

TRIMMED = pl.col("text").str.strip_chars()
"""Texts are exact duplicates if this is equal, and empty if this is."""
