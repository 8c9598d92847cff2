"""One fit on one thread: `bag` beside PyTorch and fastText, and `linear` beside scikit-learn."""

from collections.abc import Iterator
from functools import partial

import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from assay_workers.data.sampling import sample
from assay_workers.probes.bag import bag
from assay_workers.probes.linear import linear
from assay_workers.probes.problem import Problem
from benchmarks.data import read_split, title
from benchmarks.fasttext_peer import against_fasttext
from benchmarks.figures import Figure, timed
from benchmarks.parity import compare_with_torch, make_problem

_CASES = [
    ("ag_news", 3_000, 30),
    ("ag_news", 20_000, 30),
    ("imdb", 3_000, 15),
    ("banking77", 3_000, 15),
]


def measure() -> Iterator[Figure]:
    torch.set_num_threads(1)
    for dataset, size, target in _CASES:
        train, test = (
            sample(read_split(dataset, "train"), size, "balanced", 0),
            read_split(dataset, "test"),
        )
        problem, name = make_problem(train, test), f"{title(dataset)}, {len(train):,} rows"
        with threadpool_limits(1):
            yield from _bag(problem, name, target)
            yield from against_fasttext(name, train, test)
            ours, _ = timed(lambda: linear(make_problem(train, test)), repeats=3)  # noqa: B023
            theirs, _ = timed(partial(_scikit_learn, problem), repeats=2)
        detail = f"{1000 * ours:.0f} ms against {1000 * theirs:.0f} ms, both from text"
        yield Figure(f"linear against scikit-learn: {name}", theirs / ours, "x", detail, at_least=2)


def _bag(problem: Problem, name: str, target: int) -> Iterator[Figure]:
    """Ours includes the vocabulary, the start and the predictions; PyTorch's is its loop alone."""
    ours, _ = timed(partial(bag, problem, seed=0), repeats=9)
    parity = min((compare_with_torch(problem) for _ in range(3)), key=lambda one: one.torch_seconds)
    detail = f"{1000 * ours:.1f} ms against {1000 * parity.torch_seconds:.0f} ms"
    yield Figure(
        f"bag against PyTorch: {name}", parity.torch_seconds / ours, "x", detail, at_least=target
    )
    yield Figure(f"the same predictions: {name}", 100 * parity.agreement, "%", at_least=99.5)


def _scikit_learn(problem: Problem) -> None:
    model = make_pipeline(
        TfidfVectorizer(sublinear_tf=True), LogisticRegression(alpha=0.1, max_iter=1000)
    )
    model.fit(problem.train.strings.to_list(), problem.labels).predict(
        problem.test.strings.to_list()
    )
