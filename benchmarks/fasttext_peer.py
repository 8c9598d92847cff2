"""`bag` beside fastText, each from a text file to its predictions, on one thread."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from assay_workers.probes.bag import bag
from benchmarks.data import scratch
from benchmarks.figures import Figure, faster, timed
from benchmarks.parity import make_problem

_RATES, _EPOCHS = (0.1, 0.5, 1.0), (1, 2, 3, 4, 6, 10, 15, 25)
_EQUAL_ACCURACY = 0.005


def against_fasttext(name: str, train: pl.DataFrame, test: pl.DataFrame) -> Iterator[Figure]:
    """fastText gets the fewest epochs with which its best rate comes near `bag`'s accuracy."""
    train = train.sample(fraction=1, shuffle=True, seed=0).with_columns(_words())
    test, file = test.with_columns(_words()), scratch() / "train.txt"
    train.select(pl.format("__label__{}\t{}", "label", "text")).write_csv(
        file, include_header=False, quote_style="never"
    )
    ours, accuracy = timed(partial(_bag, file, test), repeats=5)
    for epochs in _EPOCHS:
        reached, rate = max((_fasttext(file, test, epochs, rate), rate) for rate in _RATES)
        if reached >= accuracy - _EQUAL_ACCURACY:
            break
    theirs, _ = timed(partial(_fasttext, file, test, epochs, rate), repeats=3)
    note = f"; accuracy {accuracy:.1%} against {reached:.1%} after {epochs} epochs at {rate}"
    yield faster(f"bag against fastText: {name}", ours, theirs, note, at_least=5)


def _words() -> pl.Expr:
    """fastText splits only at spaces, so it is given the tokens that `bag` reads."""
    return pl.col("text").str.to_lowercase().str.extract_all(r"[a-z0-9_']+").list.join(" ")


def _bag(file: Path, test: pl.DataFrame) -> float:
    rows = pl.read_csv(file, separator="\t", has_header=False, new_columns=["label", "text"])
    labels = pl.col("label").str.strip_prefix("__label__").cast(test["label"].dtype)
    predictions = bag(make_problem(rows.with_columns(labels), test), seed=0)
    return float(np.mean(predictions == test["label"].to_physical().to_numpy()))


def _fasttext(file: Path, test: pl.DataFrame, epochs: int, rate: float) -> float:
    import fasttext

    model = fasttext.train_supervised(str(file), dim=64, epoch=epochs, lr=rate, thread=1, verbose=0)
    labels, _ = model.predict(test["text"].to_list())
    predicted = [best.removeprefix("__label__") for [best] in labels]
    return float(np.mean(np.array(predicted) == test["label"].cast(pl.String).to_numpy()))
