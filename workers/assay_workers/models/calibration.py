"""Turning a panel's opinions into probabilities, when the labels to fit them to are noisy.

A text's true class is a softmax of the weighted opinions. Its label then comes through a channel:
a matrix that holds, for each true class, the probability of each label.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from assay_shared.arrays import Floats, Ints

# A weak prior, which keeps the weights finite when the classes are perfectly separable.
_WEIGHT_VARIANCE = 25.0
_MOST_STEPS = 30
_UNMIXING_ROUNDS = 10
_SETTLED_NATS = 0.05
# A few weights need no more than this many rows or, with few classes, scores.
_SAMPLE_ROWS, _SAMPLE_SCORES = 3_000, 100_000


class Fit(NamedTuple):
    weights: Floats
    log_likelihood: float
    log_precision: float
    """How much more narrowly the labels pin the weights down than the prior did."""

    @property
    def log_evidence(self) -> float:
        """The likelihood averaged over all weights, by Laplace's approximation."""
        return self.log_likelihood - self.log_precision


@dataclass(frozen=True)
class Calibration:
    """Opinions by model, row and class, with the rows' labels. The rows are in random order."""

    opinions: Floats
    labels: Ints
    shares: Floats
    """Each label's share of the rows."""

    @classmethod
    def of(cls, opinions: Floats, labels: Ints) -> Calibration:
        counts = np.bincount(labels, minlength=opinions.shape[2]) + 0.5
        return cls(opinions, labels, (counts / counts.sum()).astype(np.float32))

    def sample(self) -> Calibration:
        size = max(_SAMPLE_ROWS, _SAMPLE_SCORES // len(self.shares))
        return Calibration(self.opinions[:, :size], self.labels[:size], self.shares)

    def posteriors(self, channel: Floats) -> Floats:
        """The probability of each true class, given a row's text and its label."""
        joint = self.predict(self.sample().fit(channel).weights, self._true_shares(channel))
        joint *= channel.T[self.labels]
        joint /= joint.sum(axis=1, keepdims=True)
        return joint

    def predict(self, weights: Floats, shares: Floats) -> Floats:
        """The probability of each true class, given only a row's text."""
        scores = combine(weights, self.opinions) + np.log(shares)
        # The floor keeps every label possible, and out of the slow range of denormal floats.
        odds: Floats = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(min=-30))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def fit(self, channel: Floats, start: Floats | None = None) -> Fit:
        """The likeliest weights, by Gauss-Newton steps that are halved if they overshoot."""
        shares, emissions = self._true_shares(channel), channel.T[self.labels]
        start = np.zeros(len(self.opinions)) if start is None else start
        best, step, gain = self._assess(start, shares, emissions)
        for _ in range(_MOST_STEPS):
            if gain < _SETTLED_NATS:
                break
            trial, next_step, next_gain = self._assess(best.weights + step, shares, emissions)
            if trial.log_likelihood > best.log_likelihood:
                best, step, gain = trial, next_step, next_gain
            else:
                step, gain = step / 2, gain / 2
        return best

    def _true_shares(self, channel: Floats) -> Floats:
        """The classes' shares before the channel mixed them, by expectation-maximisation."""
        shares = self.shares
        for _ in range(_UNMIXING_ROUNDS):
            expected = np.einsum("c,cl->l", shares, channel)
            shares = shares * np.einsum("cl,l->c", channel, self.shares / expected)
        return shares

    def _assess(
        self, weights: Floats, shares: Floats, emissions: Floats
    ) -> tuple[Fit, Floats, float]:
        """How good the weights are, a step that should improve them, and by how much."""
        predicted = self.predict(weights, shares)
        joint = predicted * emissions
        likelihoods = joint.sum(axis=1, keepdims=True)
        slopes = np.einsum("mrc,rc->mr", self.opinions, joint / likelihoods - predicted)
        slope = slopes.sum(axis=1, dtype=np.float64) - weights / _WEIGHT_VARIANCE
        curvature = np.einsum("mr,nr->mn", slopes, slopes) + np.eye(len(weights)) / _WEIGHT_VARIANCE
        step = np.linalg.solve(curvature, slope)
        penalty = np.square(weights).sum() / (2 * _WEIGHT_VARIANCE)
        fit = Fit(
            weights,
            log_likelihood=float(np.log(likelihoods).sum(dtype=np.float64) - penalty),
            log_precision=float(np.linalg.slogdet(curvature * _WEIGHT_VARIANCE).logabsdet / 2),
        )
        return fit, step, float((slope * step).sum() / 2)


def combine(weights: Floats, opinions: Floats) -> Floats:
    """How far each text speaks for each class, as a log, whatever the classes' sizes."""
    # Unlike `@`, einsum stays out of BLAS, whose sums depend on its number of threads.
    combined: Floats = np.einsum("m,mrc->rc", weights.astype(np.float32), opinions)
    return combined
