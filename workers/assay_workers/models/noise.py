"""How many labels are wrong, and where they go, judged from a panel's opinions.

Wrong labels fall on easy texts too, while a model's own mistakes thin out as it grows confident.
That difference is all that tells the two apart.
"""

from dataclasses import dataclass

import numpy as np

from assay_shared.arrays import Floats, Ints
from assay_workers.models.calibration import Calibration, Fit

_RATES = np.arange(0, 0.5, 0.01).clip(min=0.001)
# Half the 95% point of chi-squared: a rate that falls this far short of the best is rejected.
_REJECTED_NATS = 1.92
_NEGLIGIBLE_NATS = 6.0
_OVERLAP_NATS = 0.02
# A class that kept fewer of its labels than this could not be told from another.
_LEAST_INTACT = 0.4
# Up to this share of disputable labels is no sign that anything went wrong.
_ORDINARY_RATE = 0.05
_NOTABLE_RATE = 0.14
# To models that have learned less than this, any data looks noisy, so it is taken for ordinary.
_FEWEST_EXPLAINED_LABELS = 100


@dataclass(frozen=True)
class Noise:
    rate: float
    """The share of labels that are wrong: the mean of all rates, weighted by their likelihood.
    If the models have learned too little to tell, it is held to an ordinary rate; `high` is not."""
    low: float
    high: float
    """A 95% interval. It is wide where the texts are too hard to tell noise from difficulty."""
    widespread: bool
    """Whether there is good reason to think that more labels are wrong than is ordinary."""
    channel: Floats
    """For each true class, the probability of each label."""


def estimate_noise(calibration: Calibration) -> Noise:
    """Try every rate with each pattern of mistakes, and keep the pattern that fits best."""
    sample = calibration.sample()
    start = sample.fit(_channel(_RATES[0], _any_class(len(sample.shares))))
    guesses = sample.predict(start.weights, sample.shares).argmax(axis=1)
    pattern, fits = _best_pattern(sample, start, guesses)
    rates, shortfalls = _RATES[: len(fits)], fits.max() - fits
    low, high = rates[shortfalls < _REJECTED_NATS][[0, -1]].tolist()
    if _explained_labels(sample, start) < _FEWEST_EXPLAINED_LABELS:
        low, shortfalls = 0.0, np.where(rates <= _ORDINARY_RATE, shortfalls, np.inf)
    rate = float(np.average(rates, weights=np.exp(shortfalls.min() - shortfalls)))

    # With two classes the interval often reaches zero, however noisy the labels are. Models that
    # are right more often than not are then believed if their estimate is far from ordinary.
    notable = rate > _NOTABLE_RATE and np.mean(guesses == sample.labels) > 0.5
    widespread = bool(low > _ORDINARY_RATE or notable)
    return Noise(rate, min(low, rate), max(high, rate), widespread, _channel(rate, pattern))


def _explained_labels(sample: Calibration, fit: Fit) -> float:
    """What the texts tell about the labels, counted in the information that one label holds."""
    surprises = -np.log(sample.shares[sample.labels], dtype=np.float64)
    return float((fit.log_likelihood + surprises.sum()) / surprises.mean())


def _best_pattern(sample: Calibration, start: Fit, guesses: Ints) -> tuple[Floats, Floats]:
    """The pattern, and its log-likelihood at each rate."""
    classes = len(sample.shares)
    # Look-alikes are picked to suit these rows, so they pay for being named. They also explain
    # a little of any classes that shade into each other, such as ratings, so they pay by the row.
    look_alike_cost = 2 * classes * np.log(classes - 1) + _OVERLAP_NATS * len(sample.labels)
    costs = [
        (_any_class(classes), 0.0),
        (_by_class_size(sample.shares), 0.0),
        (_look_alike(sample, guesses), look_alike_cost),
    ]
    profiles = [(pattern, _profile(sample, pattern, start) - cost) for pattern, cost in costs]
    return max(profiles, key=lambda profile: profile[1].max())


def _profile(sample: Calibration, pattern: Floats, start: Fit) -> Floats:
    """The log-likelihood at each rate in turn, until it has fallen well below its peak.

    It is averaged over the weights. At their best alone, doubtful models and sound labels would
    explain well-separated classes as well as sure models and noisy labels do.
    """
    fit, fits = start, list[float]()
    for rate in _RATES:
        channel = _channel(rate, pattern)
        if channel.diagonal().min() < _LEAST_INTACT:
            break
        fit = sample.fit(channel, fit.weights)
        fits.append(fit.log_evidence)
        if fits[-1] < max(fits) - _NEGLIGIBLE_NATS:
            break
    return np.array(fits or [-np.inf])


def _channel(rate: float, pattern: Floats) -> Floats:
    """A pattern holds the chance of each mistake, for each unit of the overall rate."""
    channel = (rate * pattern).astype(np.float32)
    np.fill_diagonal(channel, 0)
    np.fill_diagonal(channel, 1 - channel.sum(axis=1))
    return channel


def _any_class(classes: int) -> Floats:
    """A slip of the hand: any other label is as likely."""
    return np.full((classes, classes), 1 / (classes - 1))


def _by_class_size(shares: Floats) -> Floats:
    """A guess, or a shuffled column: common labels are given more often."""
    return np.tile(shares / (1 - np.square(shares).sum()), (len(shares), 1))


def _look_alike(sample: Calibration, guesses: Ints) -> Floats:
    """A misunderstanding: nearly all of a class's mistakes go to the label it gets most often."""
    classes = len(sample.shares)
    confusions = np.zeros((classes, classes))
    np.add.at(confusions, (guesses, sample.labels), 1)
    np.fill_diagonal(confusions, -1)
    pattern = 0.1 * _any_class(classes)
    pattern[np.arange(classes), confusions.argmax(axis=1)] += 0.9
    return pattern
