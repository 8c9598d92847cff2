"""Dense Adam for a table of which each step reads few rows: `bag_kernel`'s closed form in torch."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from assay_workers.probes.bag_kernel import BETA1, BETA2, EPSILON, make_schedule

# Sums over the steps to come have converged this far ahead, so a fit's do not depend on how long
# the fits beside it go on.
_HORIZON = 1000


class Rows(NamedTuple):
    """Copies of some rows of a table, as a step finds them."""

    places: Tensor
    values: Tensor
    mean: Tensor
    square: Tensor
    decay: Tensor


class LazyAdam:
    """Steps count from 1. Nothing here makes the host wait for the device."""

    def __init__(self, values: Tensor, steps: int, learning_rate: float) -> None:
        self.values = values
        self._mean, self._square = torch.zeros_like(values), torch.zeros_like(values)
        # A row without moments stays where it is, whenever its last gradient is said to have been.
        self._last_gradient = values.new_zeros(len(values), dtype=torch.int64)
        drift, glide, decay = make_schedule(steps + _HORIZON, learning_rate)
        sums = np.stack([drift, glide], axis=1)
        sums[0] = sums[1]
        self._sums, self._decay = (
            torch.from_numpy(table).to(values) for table in (sums, decay[:, [0, 2, 1]])
        )

    def catch_up(self, places: Tensor, step: int) -> Rows:
        """Take all the steps before this one that these distinct rows have missed."""
        since = self._last_gradient.index_select(0, places)
        decay = self._decay.index_select(0, step - since)
        path = self._sums.index_select(0, since) - decay[:, :2] * self._sums[step]
        drift, glide = path[:, :1], path[:, 1:]
        values, mean, square = (
            table.index_select(0, places) for table in (self.values, self._mean, self._square)
        )
        scale = square.sqrt().div_(glide).add_(EPSILON / drift)
        self.values.index_copy_(0, places, values.addcdiv_(mean, scale, value=-1))
        return Rows(places, values, mean, square, decay)

    def add_gradient(self, rows: Rows, gradient: Tensor, step: int) -> None:
        """The rows move by it when they are next caught up."""
        mean = rows.mean.mul_(rows.decay[:, :1]).add_(gradient, alpha=1 - BETA1)
        square = rows.square.mul_(rows.decay[:, 2:]).addcmul_(gradient, gradient, value=1 - BETA2)
        self._mean.index_copy_(0, rows.places, mean)
        self._square.index_copy_(0, rows.places, square)
        self._last_gradient.index_fill_(0, rows.places, step)
