"""`bag`, many fits at once: its speed beside plain PyTorch on one card, and its predictions."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from assay_workers.data.sampling import sample
from assay_workers.devices import hardware, visible_gpus
from assay_workers.probes.bag import Start, bag, make_start
from assay_workers.probes.bag_stack import fit_many, warm_up
from assay_workers.probes.problem import Problem
from benchmarks.data import read_split, title
from benchmarks.figures import Figure, timed
from benchmarks.parity import as_lists, make_problem
from benchmarks.plain_torch import EPOCHS, Classifier

_DATASETS = ("ag_news", "imdb", "banking77")
_ROWS, _TEST_ROWS = 3_000, 1_000
_FITS_ON_A_GPU, _FITS_ON_A_CPU = 100, 5


def measure() -> Iterator[Figure]:
    device, count = ("cuda:0", _FITS_ON_A_GPU) if visible_gpus() else ("cpu", _FITS_ON_A_CPU)
    for dataset in _DATASETS:
        train = sample(read_split(dataset, "train"), _ROWS, "balanced", 0)
        test = sample(read_split(dataset, "test"), _TEST_ROWS, "balanced", 0)
        problem, name = make_problem(train, test), f"{title(dataset)}, {len(train):,} rows"
        yield from _compare(problem, name, device, count)


def _compare(problem: Problem, name: str, device: str, count: int) -> Iterator[Figure]:
    """Ours includes the vocabularies, the starts, the copies and the predictions."""
    makers = [partial(make_start, problem, seed, EPOCHS, 0.01, 19_998) for seed in range(count)]
    warm_up(device)
    ours, answers = timed(partial(fit_many, makers, device), repeats=1 if device == "cpu" else 3)
    same = [np.mean(answer == bag(problem, seed=seed)) for seed, answer in enumerate(answers)]
    detail = f"the worst of {count} fits on {hardware([device])}"
    if device == "cpu":
        detail += "; there is no GPU, so speed is unmeasured"
    yield Figure(
        f"stacked bag, the kernel's predictions: {name}",
        100 * float(min(same)),
        "%",
        detail,
        at_least=99.5,
    )
    if device != "cpu":
        _plain_seconds(makers[0], device)  # Its own warm-up.
        theirs = sum(_plain_seconds(make, device) for make in makers)
        detail = f"{count} fits in {ours:.2f} s against {theirs:.1f} s on {hardware([device])}"
        yield Figure(
            f"stacked bag against PyTorch: {name}", theirs / ours, "x", detail, at_least=20
        )


def _plain_seconds(make: Callable[[], Start], device: str) -> float:
    """Of its training loop and its predictions, for which the host waits."""
    start = make()
    model = Classifier(len(start.embeddings), len(start.biases)).to(device)
    train = as_lists(start.train), start.labels.tolist(), start.orders.tolist()
    test = as_lists(start.test)

    def fit() -> None:
        model.learn(*train)
        model.predict(test)

    return timed(fit)[0]
