"""`bag` beside fastText at equal accuracy, each from text files to its score."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from assay_workers.probes.bag import bag
from benchmarks.data import scratch
from benchmarks.figures import Figure, faster
from benchmarks.parity import make_problem
from benchmarks.tuning import time_to_reach

_EQUAL_ACCURACY = 0.005
_RATES = (0.01, 0.03, 0.1)
# On one thread fastText sets only a tenth of its table, so the rest must be fresh, zeroed pages.
_FRESH_PAGES = {"MALLOC_MMAP_THRESHOLD_": str(2**17)}


def against_fasttext(name: str, train: pl.DataFrame, test: pl.DataFrame) -> Iterator[Figure]:
    """Both have to come within half a point of what `bag` scores by default."""
    files = [str(_write(rows)) for rows in (train, test)]
    wanted = _bag(files, 6, _RATES[0]) - _EQUAL_ACCURACY
    command = [sys.executable, "-m", "benchmarks.plain_fasttext", *files, str(wanted)]
    peer = json.loads(subprocess.check_output(command, env=os.environ | _FRESH_PAGES))
    for schedule, (ours, how) in time_to_reach(wanted, partial(_bag, files), _RATES).items():
        theirs, their_way = peer[schedule]
        note = f"; {how} against {their_way}"
        yield faster(f"bag against fastText, {schedule}: {name}", ours, theirs, note, at_least=5)


def _write(rows: pl.DataFrame) -> Path:
    """fastText neither shuffles nor tokenises, so both are done for it, and not timed."""
    words = pl.col("text").str.to_lowercase().str.extract_all(r"[a-z0-9_']+").list.join(" ")
    lines = rows.sample(fraction=1, shuffle=True, seed=0).select(
        pl.format("__label__{}\t{}", "label", words)
    )
    lines.write_csv(path := scratch() / "rows.txt", include_header=False, quote_style="never")
    return path


def _bag(files: list[str], epochs: int, rate: float) -> float:
    train, test = (
        pl.read_csv(file, separator="\t", has_header=False, new_columns=["label", "text"])
        for file in files
    )
    classes = pl.Enum(pl.concat([train["label"], test["label"]]).unique().sort())
    train, test = (rows.cast({"label": classes}) for rows in (train, test))
    predictions = bag(make_problem(train, test), seed=0, epochs=epochs, learning_rate=rate)
    return float(np.mean(predictions == test["label"].to_physical().to_numpy()))
