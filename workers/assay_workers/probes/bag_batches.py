"""What each step of a stack of `bag` fits reads, worked out on the device for many steps at once.

A step's sizes depend on the data, and the host must wait for the device to learn them. So it waits
a few times for each stretch of steps, and never within a step.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from assay_shared.arrays import Ints
from assay_workers.probes.bag import Start
from assay_workers.probes.bag_kernel import BATCH

_TOKENS_PER_FIT_AND_STRETCH = 2**17
_FILLER = 0  # A text without words, which fills each epoch's last batch.


class Batch(NamedTuple):
    """A batch of each fit that is still training. Words are rows of the stacked embeddings."""

    labels: Tensor
    """By fit and place, as are the next two."""
    shares: Tensor
    """A text's weight in its batch's mean loss."""
    lengths: Tensor
    words: Tensor
    text_starts: Tensor
    """Where each text starts in `words`."""
    distinct_words: Tensor
    readers: Tensor
    """The text of each use of a word, in the order of `distinct_words`."""
    word_starts: Tensor
    """Where each distinct word starts in `readers`."""


def count_steps(start: Start) -> int:
    return len(start.orders) * -(-len(start.labels) // BATCH)


class Batches:
    """For fits in order of their steps, most first, so that those still training come first."""

    def __init__(self, starts: Sequence[Start], first_words: Ints, device: str) -> None:
        def joined(parts: list[Ints]) -> Tensor:
            return torch.from_numpy(np.concatenate([[0], *parts], dtype=np.int64)).to(device)

        self._steps = [count_steps(start) for start in starts]
        self._word_count = int(first_words[-1])
        self._labels = joined([start.labels for start in starts])
        self._lengths = joined([np.diff(start.train.bounds) for start in starts])
        self._text_starts = self._lengths.cumsum(0) - self._lengths
        self._words = torch.cat(
            [
                torch.from_numpy(start.train.words.view(np.int32)).to(device) + int(first)
                for start, first in zip(starts, first_words[:-1], strict=True)
            ]
        )
        self._texts = torch.from_numpy(_timetable(starts)).to(device)
        mean_length = len(self._words) / len(self._labels)
        self._stretch = max(1, int(_TOKENS_PER_FIT_AND_STRETCH / (BATCH * max(mean_length, 8))))

    def __iter__(self) -> Iterator[Batch]:
        cuts = sorted({*range(0, self._steps[0], self._stretch), *self._steps})
        for first, end in pairwise(cuts):
            training = sum(steps >= end for steps in self._steps)
            yield from self._batches(self._texts[first:end, :training].long())

    def _batches(self, texts: Tensor) -> Iterator[Batch]:
        """`texts` are by step, fit and place."""
        steps, texts_per_step = len(texts), texts[0].numel()
        real = texts != _FILLER
        labels, shares = self._labels[texts], real / real.sum(2, keepdim=True)
        lengths = self._lengths[texts].flatten()
        starts = lengths.cumsum(0) - lengths
        text_of = torch.repeat_interleave(lengths)
        shifts = self._text_starts[texts].flatten() - starts
        words = self._words[
            shifts[text_of] + torch.arange(len(text_of), device=texts.device)
        ].long()

        # A stable sort fixes the order in which a word's gradients are summed. Atomics would not.
        keys, order = (text_of // texts_per_step * self._word_count + words).sort(stable=True)
        keys, uses = torch.unique_consecutive(keys, return_counts=True)
        readers, word_starts = text_of[order] % texts_per_step, uses.cumsum(0) - uses
        distinct_words, step_of = keys % self._word_count, keys // self._word_count

        starts = starts.view(steps, -1)
        text_starts, word_starts = starts - starts[:, :1], word_starts - starts[:, 0][step_of]
        word_cuts = starts[1:, 0].tolist()
        distinct_cuts = torch.searchsorted(
            step_of, torch.arange(1, steps, device=texts.device)
        ).tolist()
        return map(
            Batch,
            labels,
            shares,
            lengths.view_as(texts).clamp(min=1),
            words.tensor_split(word_cuts),
            text_starts,
            distinct_words.tensor_split(distinct_cuts),
            readers.tensor_split(word_cuts),
            word_starts.tensor_split(distinct_cuts),
            strict=True,
        )


def _timetable(starts: Sequence[Start]) -> Ints:
    """Texts by step, fit and place. They are numbered through all the fits, after the filler."""
    texts = np.full((count_steps(starts[0]), len(starts), BATCH), _FILLER, np.int32)
    first = _FILLER + 1
    for fit, start in enumerate(starts):
        filled = np.pad(start.orders + first, ((0, 0), (0, -len(start.labels) % BATCH)))
        texts[: count_steps(start), fit] = filled.reshape(-1, BATCH)
        first += len(start.labels)
    return texts
