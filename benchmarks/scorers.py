"""Perplexity against a plain loop, and BERTScore against its package: agreement and speed."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl

from assay_shared.choice import Choice
from assay_workers.scorers.calling import score
from assay_workers.scorers.choosing import resolve_scorer
from benchmarks.data import public_folder
from benchmarks.figures import Figure, timed
from benchmarks.generate import generate_rows

Scoring = Callable[[pl.DataFrame], list[float]]

_CAUSAL, _ENCODER, _LAYER = "openai-community/gpt2", "FacebookAI/roberta-base", 10
# Each sample's dataset, split and column, its rows, and the words of a text that stands in.
_SAMPLES = {
    "sentences": ("jfleg", "validation", "sentence", 160, 20),
    "paragraphs": ("paragraphs_onestop", "train", "text", 48, 65),
}


def measure() -> Iterator[Figure]:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    samples = {name: _sample(*about) for name, about in _SAMPLES.items()}
    network: Any = AutoModelForCausalLM.from_pretrained(_CAUSAL)
    loop = partial(plain_loop, network, AutoTokenizer.from_pretrained(_CAUSAL))
    for name, pairs in samples.items():
        half = pairs.head(len(pairs) // 2)
        both = pl.concat([half["text"], half["reference"]]).to_frame("text")
        ours = Choice.of("perplexity", model=_CAUSAL)
        yield from _compare(ours, f"unrelated {name}", pairs, "a plain loop", loop)
        yield from _compare(ours, f"{name} and edited copies", both, "a plain loop", loop)
    if find_spec("bert_score"):
        from bert_score import BERTScorer

        package = partial(_bert_score, BERTScorer(_ENCODER, _LAYER, device="cpu"))
        for name, pairs in samples.items():
            ours = Choice.of("bertscore", model=_ENCODER)
            yield from _compare(ours, f"pairs of {name}", pairs, "bert-score", package)


def plain_loop(network: Any, tokenizer: Any, texts: pl.DataFrame) -> list[float]:
    import torch

    scores = []
    with torch.inference_mode():
        for text in texts["text"]:
            ids = tokenizer.encode(text, add_special_tokens=False)
            given = torch.tensor([[tokenizer.bos_token_id, *ids]])
            scores.append(-network(given, labels=given).loss.item())
    return scores


def _bert_score(scorer: Any, pairs: pl.DataFrame) -> list[float]:
    _, _, f1 = scorer.score(pairs["text"].to_list(), pairs["reference"].to_list())
    return list(f1.tolist())


def _compare(
    choice: Choice, sample: str, texts: pl.DataFrame, peer: str, theirs: Scoring
) -> Iterator[Figure]:
    ours = partial(score, resolve_scorer(choice))
    for warm_up in (ours, theirs):
        warm_up(texts.head(2))
    our_seconds, scored = timed(partial(ours, texts))
    their_seconds, expected = timed(partial(theirs, texts))
    name = f"{choice.name} of {len(texts)} {sample}"
    yield Figure(
        f"{name}, speed against {peer}",
        their_seconds / our_seconds,
        "x",
        f"{our_seconds:.1f} s against {their_seconds:.1f} s",
        at_least=2 if choice.name == "perplexity" else None,
    )
    difference = np.abs(scored["score"].to_numpy() - expected).max()
    yield Figure(f"{name}, largest difference", difference * 1e6, "millionths", at_most=1_000)


def _sample(dataset: str, split: str, column: str, rows: int, words: int) -> pl.DataFrame:
    """Distinct references, and as each one's text, a copy that lacks one word."""
    if folder := public_folder(dataset):
        texts = pl.read_ndjson(folder / f"{split}.jsonl.gz")[column]
    else:
        texts = generate_rows(rows * 2, 2, 0, words)["text"]
    references = texts.filter(texts.str.contains(r"\S \S")).unique(maintain_order=True)
    rng, pairs = np.random.default_rng(0), []
    for reference in references.sample(rows, seed=0):
        kept = reference.split()
        del kept[rng.integers(len(kept))]
        pairs.append((" ".join(kept), reference))
    return pl.DataFrame(pairs, ["text", "reference"], orient="row")
