"""The scorers that run a Hugging Face model. Planning needs no torch, so each imports its work."""

from typing import Annotated

import polars as pl
from pydantic import Field, PositiveInt

from assay_workers.scorers.contract import as_scores, uses_references

ModelName = Annotated[str, Field(min_length=1)]
"""A Hugging Face id, or a folder."""


def evaluator(
    texts: pl.DataFrame, *, device: str = "cpu", model: ModelName, revision: str = "main"
) -> pl.DataFrame:
    """The output of an encoder that has one, averaged over the windows of a long text."""
    from assay_workers.scorers.one_output import score_texts

    return as_scores(score_texts(texts["text"].to_list(), model, revision, device))


@uses_references
def pair_metric(
    texts: pl.DataFrame, *, device: str = "cpu", model: ModelName, revision: str = "main"
) -> pl.DataFrame:
    """The output of an encoder that reads a reference and then a text, as BLEURT does."""
    from assay_workers.scorers.one_output import score_pairs

    return as_scores(score_pairs(texts.select("reference", "text").rows(), model, revision, device))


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

    strings = texts["text"].to_list()
    return as_scores(mean_log_probabilities(strings, model, revision, device, max_tokens))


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
