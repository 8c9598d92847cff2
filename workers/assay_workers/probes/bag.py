"""Probe `bag`: the mean of learned token embeddings, then a linear layer."""

from typing import NamedTuple

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from assay_shared.arrays import Floats, Ints
from assay_workers.jit import kernel
from assay_workers.probes import bag_kernel
from assay_workers.probes.bag_kernel import WIDTH, Bags
from assay_workers.probes.problem import Problem
from assay_workers.text import luck
from assay_workers.text.tokens import Tokens
from assay_workers.text.vocabulary import most_frequent

_UNKNOWN = 0


class Start(NamedTuple):
    """All that decides a fit, whichever engine trains it."""

    embeddings: Floats
    weights: Floats
    biases: Floats
    train: Bags
    labels: Ints
    orders: Ints
    """Each row is one epoch's order of the texts."""
    learning_rate: float
    test: Bags


def bag(
    problem: Problem,
    *,
    seed: int,
    epochs: PositiveInt = 6,
    learning_rate: PositiveFloat = 0.01,
    max_tokens: PositiveInt = 19_998,
) -> Ints:
    start = make_start(problem, seed, epochs, learning_rate, max_tokens)
    model = bag_kernel.new_model(start.embeddings, start.weights, start.biases)
    bag_kernel.train(model, start.train, start.labels, start.orders, learning_rate)
    return bag_kernel.predict(model, start.test)


def make_start(
    problem: Problem, seed: int, epochs: int, learning_rate: float, max_tokens: int
) -> Start:
    rng = np.random.default_rng(seed)
    known = most_frequent(problem.vocabulary.tokens, max_tokens)
    hashes = np.insert(problem.train.tokens.lexicon.hashes[known], _UNKNOWN, 0)
    bound = WIDTH**-0.5  # Where PyTorch starts a linear layer.
    return Start(
        embeddings=luck.normal_rows(hashes, WIDTH, rng),
        weights=rng.uniform(-bound, bound, (problem.classes, WIDTH)),
        biases=rng.uniform(-bound, bound, problem.classes),
        train=to_bags(problem.train.tokens, known),
        labels=problem.labels,
        orders=luck.shuffles(problem.train.tokens, epochs, rng),
        learning_rate=learning_rate,
        test=to_bags(problem.test.tokens, known),
    )


def to_bags(tokens: Tokens, known: Ints) -> Bags:
    """Number the known tokens from 1. Any other token, and an empty text, is word 0."""
    word_of = np.full(len(tokens.lexicon), _UNKNOWN, np.uint32)
    word_of[known] = np.arange(1, len(known) + 1)
    bounds = np.insert(np.maximum(tokens.ends - tokens.starts, 1).cumsum(), 0, 0)
    return Bags(_gather(tokens.ids, tokens.starts, tokens.ends, word_of, bounds), bounds)


@kernel
def _gather(ids: Ints, starts: Ints, ends: Ints, word_of: Ints, bounds: Ints) -> Ints:
    words = np.full(bounds[-1], _UNKNOWN, np.uint32)
    for text in range(len(starts)):
        for place, token in enumerate(ids[starts[text] : ends[text]]):
            words[bounds[text] + place] = word_of[token]
    return words
