"""`bag`'s kernel and plain PyTorch on one problem, from the same start and batch order."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import torch

from assay_shared.arrays import Floats, Ints
from assay_workers.data.labels import class_names, class_numbers
from assay_workers.probes import bag_kernel
from assay_workers.probes.bag import to_bags
from assay_workers.probes.bag_kernel import Bags
from assay_workers.probes.problem import Problem, Texts
from assay_workers.text.tokens import tokenize
from assay_workers.text.vocabulary import most_frequent
from benchmarks.figures import timed
from benchmarks.plain_torch import EPOCHS, Classifier


@dataclass(frozen=True)
class Parity:
    agreement: float
    """The share of test predictions that are the same."""
    error: float
    """The distance between the two sets of embeddings, over the distance that they moved."""
    torch_seconds: float
    """Of PyTorch's training loop alone."""


def make_problem(train: pl.DataFrame, test: pl.DataFrame) -> Problem:
    strings = pl.concat([train["text"], test["text"]])
    texts = Texts(strings, tokenize(strings, "ascii"))
    training, testing = (
        texts.take(part) for part in np.split(np.arange(len(strings)), [len(train)])
    )
    return Problem(
        training, class_numbers(train["label"]), len(class_names(train["label"])), testing, training
    )


def compare_with_torch(problem: Problem) -> Parity:
    known = most_frequent(problem.vocabulary.tokens, 19_998)
    train, test = (to_bags(texts.tokens, known) for texts in (problem.train, problem.test))
    rng = np.random.default_rng(0)
    orders: Ints = np.stack([rng.permutation(len(problem.labels)) for _ in range(EPOCHS)])
    torch.manual_seed(0)
    reference = Classifier(len(known) + 1, problem.classes)
    start: list[Floats] = [weights.detach().numpy().copy() for weights in reference.parameters()]

    model = bag_kernel.new_model(*start)
    bag_kernel.train(model, train, problem.labels, orders, learning_rate=0.01)
    arguments = as_lists(train), problem.labels.tolist(), orders.tolist()
    seconds, _ = timed(lambda: reference.learn(*arguments))

    learned = reference.embeddings.weight.detach().numpy()
    return Parity(
        agreement=float(
            np.mean(bag_kernel.predict(model, test) == reference.predict(as_lists(test)))
        ),
        error=float(
            np.linalg.norm(model.embeddings[::3] - learned) / np.linalg.norm(learned - start[0])
        ),
        torch_seconds=seconds,
    )


def as_lists(bags: Bags) -> list[list[int]]:
    return [words.tolist() for words in np.split(bags.words, bags.bounds[1:-1])]
