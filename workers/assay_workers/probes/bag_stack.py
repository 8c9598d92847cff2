"""`bag` in PyTorch, many fits at once. On a GPU one small fit is bound by launches, not by work.

The fits' embeddings are stacked in one table, and one step trains a batch of every fit. Gradients
are written out, because autograd's would be as large as the table.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
import polars as pl
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from assay_shared.arrays import Ints
from assay_workers.devices import within_memory
from assay_workers.probes.bag import Start, make_start
from assay_workers.probes.bag_batches import Batch, Batches, count_steps
from assay_workers.probes.bag_kernel import BATCH, WIDTH
from assay_workers.probes.lazy_adam import LazyAdam
from assay_workers.probes.problem import Problem, Texts
from assay_workers.text.tokens import tokenize

# Making a start takes a core longer than the fit should take a GPU.
_HOST_THREADS = 8
_TEXTS_PER_PREDICTION = 2**14


def fit_many(makers: Sequence[Callable[[], Start]], device: str) -> list[Ints]:
    """Each fit's predictions for its test texts."""
    with ThreadPoolExecutor(_HOST_THREADS) as threads:
        starts = list(threads.map(lambda make: make(), makers))
    alike = defaultdict(list)
    for place in sorted(range(len(starts)), key=lambda place: -count_steps(starts[place])):
        alike[len(starts[place].biases), starts[place].learning_rate].append(place)
    predictions: dict[int, Ints] = {}
    for places in alike.values():
        attempt = partial(_fit_in_stacks, [starts[place] for place in places], device)
        answers = within_memory(attempt, len(places), "Sample fewer rows, or set `device: cpu`.")
        predictions.update(zip(places, answers, strict=True))
    return [predictions[place] for place in range(len(starts))]


@cache
def warm_up(device: str) -> None:
    """Start CUDA and load the kernels, so that no fit is timed with that."""
    strings = pl.Series(["a b", "b c"])
    texts = Texts(strings, tokenize(strings))
    problem = Problem(texts, np.arange(2), 2, texts, texts)
    fit_many([partial(make_start, problem, 0, 2, 0.01, 2)], device)


def _fit_in_stacks(starts: list[Start], device: str, size: int) -> list[Ints]:
    return [
        predictions
        for first in range(0, len(starts), size)
        for predictions in Stack(starts[first : first + size], device).fit()
    ]


class Stack:
    """Fits with the same classes and learning rate, in order of their steps, most first.

    A head has a row for each class: its weights, then its bias. Its products are taken in double
    precision, which TF32 leaves alone, and where the order of a sum, which cuBLAS picks by the
    number of fits, is lost in rounding.
    """

    def __init__(self, starts: Sequence[Start], device: str) -> None:
        self._starts, self._device, self._classes = starts, device, len(starts[0].biases)
        self._first_words = np.cumsum([0, *(len(start.embeddings) for start in starts)])
        embeddings = torch.cat([self._tensor(start.embeddings) for start in starts])
        heads = np.concatenate([np.c_[start.weights, start.biases] for start in starts])
        schedule = count_steps(starts[0]), starts[0].learning_rate
        self.embeddings = LazyAdam(embeddings, *schedule)
        self._heads = LazyAdam(self._tensor(heads).float(), *schedule)
        self._head_rows = torch.arange(len(heads), device=device).view(len(starts), -1)
        self._class_numbers = torch.arange(self._classes, device=device)

    def fit(self) -> list[Ints]:
        for step, batch in enumerate(Batches(self._starts, self._first_words, self._device), 1):
            self.train(batch, step)
        return [self._predict(fit) for fit in range(len(self._starts))]

    def train(self, batch: Batch, step: int) -> None:
        fits = len(batch.labels)
        words = self.embeddings.catch_up(batch.distinct_words, step)
        heads = self._heads.catch_up(self._head_rows[:fits].flatten(), step)
        weights = heads.values.view(fits, self._classes, -1).double()
        inputs = self._inputs(batch.words, batch.text_starts).view(fits, BATCH, -1)

        odds = (inputs @ weights.mT).softmax(2)
        truth = batch.labels[..., None] == self._class_numbers
        errors = (odds - truth.double()) * batch.shares[..., None]
        self._heads.add_gradient(heads, (errors.mT @ inputs).flatten(0, 1).float(), step)
        by_text = (errors @ weights[..., :WIDTH] / batch.lengths[..., None]).flatten(0, 1).float()
        by_word = embedding_bag(batch.readers, by_text, batch.word_starts, mode="sum")
        self.embeddings.add_gradient(words, by_word, step)

    def _predict(self, fit: int) -> Ints:
        start, (first, end) = self._starts[fit], self._first_words[fit : fit + 2].tolist()
        after = count_steps(start) + 1
        self.embeddings.catch_up(torch.arange(first, end, device=self._device), after)
        weights = self._heads.catch_up(self._head_rows[fit], after).values.double()
        words = self._tensor(start.test.words.view(np.int32)).long() + first
        inputs = self._inputs(words, self._tensor(start.test.bounds[:-1]))
        best = [(some @ weights.T).argmax(1) for some in torch.split(inputs, _TEXTS_PER_PREDICTION)]
        return torch.cat(best).int().cpu().numpy()

    def _inputs(self, words: Tensor, text_starts: Tensor) -> Tensor:
        """Each text's mean embedding, then a 1 for the bias."""
        means = embedding_bag(words, self.embeddings.values, text_starts, mode="mean")
        return pad(means.double(), (0, 1), value=1.0)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)
