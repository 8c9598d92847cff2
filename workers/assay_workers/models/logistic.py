"""Multinomial logistic regression on sparse rows of unit length, by dual coordinate ascent.

At the optimum the weights are `C * sum(row * residual)`, where a row's residual is its one-hot
label minus its predicted probabilities. The solver stores a residual for each row, and corrects
one row's at a time. The passes that this takes depend on C, and hardly on the number of rows.
"""

from typing import NamedTuple

import numpy as np

from assay_shared.arrays import Floats, Ints
from assay_workers.jit import kernel
from assay_workers.text.tfidf import Sparse

_MAX_PASSES = 500
# The mean distance between stored and true residuals, as a share of their size.
_TOLERANCE = 2e-3
# The squared value of the constant feature that carries the biases.
_BIAS_FEATURE = 0.02
# Up to this many classes, a loop over them is too short to be worth vectorising.
_FEW_CLASSES = 7


class Model(NamedTuple):
    weights: Floats
    biases: Floats


def fit(rows: Sparse, labels: Ints, classes: int, inverse_penalty: float) -> Model:
    """Minimise `inverse_penalty * cross_entropy + |weights|**2 / 2`. Every class needs a row."""
    model = Model(np.zeros((rows.width, classes), np.float32), np.zeros(classes, np.float32))
    residuals = np.zeros((rows.height, classes), np.float32)
    totals = np.zeros(classes)
    labels = labels.astype(np.int32)
    model.biases[:] = np.log(np.bincount(labels))
    rng = np.random.default_rng(0)  # The order changes the path to the one optimum, no more.
    for _ in range(_MAX_PASSES):
        order = rng.permutation(rows.height)
        if _improve(model, rows, labels, order, residuals, totals, inverse_penalty) < _TOLERANCE:
            break
        # A constant feature is penalised and a bias must not be, so the penalty's centre follows
        # the biases (the method of multipliers), until each class's residuals sum to nothing.
        model.biases[:] += inverse_penalty * _BIAS_FEATURE * totals
    return model


@kernel
def predict(model: Model, rows: Sparse) -> Ints:
    predictions = np.empty(len(rows.bounds) - 1, np.int32)
    scores = np.empty_like(model.biases)
    for row in range(len(predictions)):
        _score(model, rows, row, scores)
        predictions[row] = scores.argmax()
    return predictions


@kernel
def _improve(
    model: Model,
    rows: Sparse,
    labels: Ints,
    order: Ints,
    residuals: Floats,
    totals: Floats,
    inverse_penalty: float,
) -> float:
    """One pass. Returns how wrong the stored residuals were, to compare with the tolerance."""
    classes = len(model.biases)
    predicted, step, slack = (
        np.empty(classes, np.float32),
        np.empty(classes, np.float32),
        np.empty(classes, np.float32),
    )
    one, gain = np.float32(1), np.float32(inverse_penalty * (1 + _BIAS_FEATURE))
    error = size = 0.0
    for row in order:
        _score(model, rows, row, predicted)
        _softmax(predicted)
        # A Newton step, kept to a sum of zero. The curvature is the larger of those at the stored
        # and the predicted probability, so that it cannot overshoot between them.
        for label in range(classes):
            stored = np.float32(label == labels[row]) - residuals[row, label]
            curvature = max(stored, predicted[label])
            damping = one / (one + gain * curvature)
            step[label], slack[label] = (stored - predicted[label]) * damping, curvature * damping
        excess = total_slack = np.float32(0)
        for label in range(classes):
            excess += step[label]
            total_slack += slack[label]
        error += abs(one - predicted[labels[row]] - residuals[row, labels[row]])
        size += one - predicted[labels[row]]
        for label in range(classes):
            change = step[label] - slack[label] * (excess / total_slack)
            residuals[row, label] += change
            totals[label] += change
            step[label] = change * np.float32(inverse_penalty)
        _add(model, rows, row, step)
    return error / size if size else 0.0


@kernel
def _softmax(scores: Floats) -> None:
    highest, total = scores[0], np.float32(0)
    for score in scores:
        highest = max(highest, score)
    for label in range(len(scores)):
        scores[label] = np.exp(scores[label] - highest)
        total += scores[label]
    for label in range(len(scores)):
        scores[label] /= total


@kernel
def _score(model: Model, rows: Sparse, row: int, scores: Floats) -> None:
    entries = range(rows.bounds[row], rows.bounds[row + 1])
    if len(scores) <= _FEW_CLASSES:
        for label in range(len(scores)):
            score = model.biases[label]
            for at in entries:
                score += rows.values[at] * model.weights[rows.columns[at], label]
            scores[label] = score
        return
    for label in range(len(scores)):
        scores[label] = model.biases[label]
    for at in entries:
        column, value = rows.columns[at], rows.values[at]
        for label in range(len(scores)):
            scores[label] += value * model.weights[column, label]


@kernel
def _add(model: Model, rows: Sparse, row: int, step: Floats) -> None:
    for label in range(len(step)):
        model.biases[label] += np.float32(_BIAS_FEATURE) * step[label]
    for at in range(rows.bounds[row], rows.bounds[row + 1]):
        column, value = rows.columns[at], rows.values[at]
        for label in range(len(step)):
            model.weights[column, label] += value * step[label]
