"""The scorers that run a Hugging Face model. Planning needs no torch, so each imports its work."""

from collections.abc import Callable
from typing import Annotated

import polars as pl
from pydantic import Field, PositiveInt

from assay_workers.scorers.contract import as_scores, uses_references

ModelName = Annotated[str, Field(min_length=1)]
"""A Hugging Face id, or a folder."""

_ROWS_AT_ONCE = 20_000


def evaluator(
    texts: pl.DataFrame, *, device: str = "cpu", model: ModelName, revision: str = "main"
) -> pl.DataFrame:
    """The output of an encoder that has one, averaged over the windows of a long text."""
    from assay_workers.scorers.one_output import score_texts

    return _in_slices(texts, lambda some: score_texts(list(some["text"]), model, revision, device))


@uses_references
def pair_metric(
    texts: pl.DataFrame, *, device: str = "cpu", model: ModelName, revision: str = "main"
) -> pl.DataFrame:
    """The output of an encoder that reads a reference and then a text, as BLEURT does."""
    from assay_workers.scorers.one_output import score_pairs

    pairs = texts.select("reference", "text")
    return _in_slices(pairs, lambda some: score_pairs(some.rows(), model, revision, device))


def perplexity(
    texts: pl.DataFrame,
    *,
    device: str = "cpu",
    model: ModelName = "openai-community/gpt2",
    revision: str = "main",
    max_tokens: Annotated[int, Field(ge=2, le=16_384)] = 2_048,
) -> pl.DataFrame:
    """Minus the logarithm of perplexity: the mean log probability of a text's tokens."""
    from assay_workers.scorers.token_losses import mean_log_probabilities

    settings = (model, revision, device, max_tokens)
    return _in_slices(texts, lambda some: mean_log_probabilities(list(some["text"]), *settings))


@uses_references
def bertscore(
    texts: pl.DataFrame,
    *,
    device: str = "cpu",
    model: ModelName = "FacebookAI/roberta-base",
    revision: str = "main",
    layer: PositiveInt | None = None,
) -> pl.DataFrame:
    """BERTScore's F1, with neither weights for rare words nor rescaling."""
    from assay_workers.scorers.token_matching import match_pairs

    pairs = texts.select("reference", "text").rows()
    return as_scores(match_pairs(pairs, model, revision, device, layer))


def _in_slices(
    texts: pl.DataFrame, work: Callable[[pl.DataFrame], list[float | str]]
) -> pl.DataFrame:
    """A tokenizer's output takes dozens of times the memory of its texts."""
    return as_scores(one for some in texts.iter_slices(_ROWS_AT_ONCE) for one in work(some))
