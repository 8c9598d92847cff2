"""The training loop of `bag`: dense Adam's results for the cost of a sparse update.

Dense Adam moves every embedding at every step, but between two gradients a row only coasts on
its moments, and that path has a closed form. So a row is left alone until a batch reads it, and
then takes all the steps that it missed at once. docs/probes.md derives the form.

A batch and an embedding are both one `Vector` wide. Scores are kept class by batch, which makes
the softmax lane-wise, and all three matrix products sums of rows.
"""

from typing import NamedTuple

import numpy as np

from assay_shared.arrays import Floats, Ints
from assay_workers.jit import kernel
from assay_workers.simd import (
    LANES,
    Vector,
    load,
    maximum,
    multiply_add,
    prefetch,
    splat,
    sqrt,
    store,
    sum_lanes,
    table,
)

WIDTH = BATCH = LANES
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8

# A row's weights and its two moments lie side by side, because they are used together.
_STRIDE, _MEAN, _SQUARE = 3, 1, 2
# Denormal floats are slow. Values this small are far below what EPSILON lets matter.
_NEGLIGIBLE = 1e-30
_LOWEST_EXPONENT = -25.0
_PREFETCH_AHEAD = 6


class Bags(NamedTuple):
    """Text `i` is the mean of the embeddings `words[bounds[i]:bounds[i + 1]]`, never of none."""

    words: Ints
    bounds: Ints


class Model(NamedTuple):
    """Parameters, each row followed by Adam's moments. Biases are packed a vector at a time."""

    embeddings: Floats
    weights: Floats
    biases: Floats
    classes: int


def new_model(embeddings: Floats, weights: Floats, biases: Floats) -> Model:
    """A model that starts from these parameters, shaped as in PyTorch."""
    packed_biases = np.pad(biases, (0, -len(biases) % LANES)).reshape(-1, LANES)
    tables = [table(_STRIDE * len(start)) for start in (embeddings, weights, packed_biases)]
    for rows, start in zip(tables, (embeddings, weights, packed_biases), strict=True):
        rows[::_STRIDE] = start
    return Model(tables[0], tables[1], tables[2], len(biases))


def train(model: Model, bags: Bags, labels: Ints, orders: Ints, learning_rate: float) -> None:
    """Train in place. Each row of `orders` is one epoch's order of the texts."""
    steps = len(orders) * -(-len(labels) // BATCH)
    words = len(model.embeddings) // _STRIDE
    most_words = min(words, BATCH * int(np.diff(bags.bounds).max()))
    scratch = _Scratch(
        means=table(BATCH),
        transposed=table(WIDTH),
        mean_gradients=table(BATCH),
        scores=table(model.classes),
        weight_gradients=table(model.classes),
        bias_gradients=table(len(model.biases) // _STRIDE),
        word_gradients=table(most_words),
        batch_words=np.zeros(most_words + 1, np.uint32),
        slot=np.zeros(words, np.uint32),
        last_read=np.zeros(words, np.int32),
        last_gradient=np.zeros(words, np.int32),
    )
    _train(
        model, bags, labels.astype(np.int32), orders, make_schedule(steps, learning_rate), scratch
    )


def predict(model: Model, bags: Bags) -> Ints:
    return _predict(model, bags, table(BATCH), table(WIDTH), table(model.classes))


class _Scratch(NamedTuple):
    means: Floats
    transposed: Floats
    mean_gradients: Floats
    scores: Floats
    weight_gradients: Floats
    bias_gradients: Floats
    word_gradients: Floats
    batch_words: Ints
    slot: Ints  # A word's place in `batch_words` and `word_gradients`.
    last_read: Ints
    last_gradient: Ints


class _Schedule(NamedTuple):
    """Sums over all steps from t on; the sum over a stretch is the difference of two."""

    drift: Floats  # The distance that m / EPSILON moves a row, where sqrt(v) is negligible.
    glide: Floats  # The distance that m / sqrt(v) moves a row, where EPSILON is negligible.
    decay: Floats  # After k steps: BETA1 ** k, BETA2 ** k and (BETA1 / sqrt(BETA2)) ** k.


@kernel
def make_schedule(steps: int, learning_rate: float) -> _Schedule:
    drift, glide, decay = np.zeros(steps + 2), np.zeros(steps + 2), np.ones((steps + 2, 3))
    rates = (BETA1, BETA2, BETA1 / np.sqrt(BETA2))
    for step in range(steps, 0, -1):
        size = learning_rate / (1 - BETA1**step)
        drift[step] = size + rates[0] * drift[step + 1]
        glide[step] = size * np.sqrt(1 - BETA2**step) + rates[2] * glide[step + 1]
    for gap in range(1, steps + 2):
        for which in range(3):
            power = decay[gap - 1, which] * rates[which]
            decay[gap, which] = power if power > 1e-12 else 0.0
    return _Schedule(drift, glide, decay)


@kernel
def _catch_up(rows: Floats, row: int, since: int, now: int, schedule: _Schedule) -> None:
    """Take Adam's steps `since` to `now - 1`, of which only the first had a gradient."""
    gap, at = now - since, _STRIDE * row
    drift = schedule.drift[since] - schedule.decay[gap, 0] * schedule.drift[now]
    glide = schedule.glide[since] - schedule.decay[gap, 2] * schedule.glide[now]
    direction = load(rows, at + _MEAN) / (sqrt(load(rows, at + _SQUARE)) + EPSILON * glide / drift)
    store(rows, at, multiply_add(direction, -glide, load(rows, at)))


@kernel
def _add_gradient(rows: Floats, row: int, gradient: Vector, gap: int, decay: Floats) -> None:
    """Fold a gradient into moments that are `gap` steps old."""
    at = _STRIDE * row
    mean = gradient * (1 - BETA1)
    square = multiply_add(gradient * (1 - BETA2), gradient, _NEGLIGIBLE)
    store(rows, at + _MEAN, multiply_add(load(rows, at + _MEAN), decay[gap, 0], mean))
    store(rows, at + _SQUARE, multiply_add(load(rows, at + _SQUARE), decay[gap, 1], square))


@kernel
def _multiply(factors: Floats, rows: Floats, product: Floats) -> None:
    """`product = factors @ rows`, two rows at a time so that each load feeds two sums."""
    for first in range(0, len(factors), 2):
        second = min(first + 1, len(factors) - 1)
        upper = lower = splat(0.0)
        for inner in range(factors.shape[1]):
            row = load(rows, inner)
            upper = multiply_add(row, factors[first, inner], upper)
            lower = multiply_add(row, factors[second, inner], lower)
        store(product, first, upper)
        store(product, second, lower)


@kernel
def _exp(x: Vector) -> Vector:
    """For x <= 0, to five digits: a short series for x / 128, squared seven times."""
    small = maximum(x, _LOWEST_EXPONENT) * (1 / 128)
    power = splat(1 / 120)
    for coefficient in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        power = multiply_add(power, small, coefficient)
    for _ in range(7):
        power = power * power
    return power


@kernel
def _score(
    model: Model, bags: Bags, texts: Ints, means: Floats, transposed: Floats, scores: Floats
) -> None:
    for place, text in enumerate(texts):
        start, end = bags.bounds[text], bags.bounds[text + 1]
        total = splat(0.0)
        for word in bags.words[start:end]:
            total = total + load(model.embeddings, _STRIDE * word)
        store(means, place, total * (1 / (end - start)))
    for column in range(WIDTH):
        for place in range(BATCH):
            transposed[column, place] = means[place, column]
    _multiply(model.weights[::_STRIDE], transposed, scores)
    for label in range(model.classes):
        bias = model.biases[_STRIDE * (label // LANES), label % LANES]
        store(scores, label, load(scores, label) + bias)


@kernel
def _scores_to_gradients(scores: Floats, texts: Ints, labels: Ints) -> None:
    """Replace the scores with the gradient of the batch's mean cross-entropy."""
    highest, total = load(scores, 0), splat(0.0)
    for label in range(len(scores)):
        highest = maximum(highest, load(scores, label))
    for label in range(len(scores)):
        odds = _exp(load(scores, label) - highest)
        store(scores, label, odds)
        total = total + odds
    share = np.float32(1 / len(texts))
    scale = share / total
    for label in range(len(scores)):
        store(scores, label, load(scores, label) * scale)
    for place, text in enumerate(texts):
        scores[labels[text], place] -= share
    scores[:, len(texts) :] = 0


@kernel
def _wake_words(
    embeddings: Floats, bags: Bags, texts: Ints, step: int, schedule: _Schedule, scratch: _Scratch
) -> Ints:
    """The batch's distinct words, with their embeddings brought up to date."""
    found = 0
    for text in texts:
        for word in bags.words[bags.bounds[text] : bags.bounds[text + 1]]:
            # Whether a word is new cannot be predicted, so count it rather than branch on it.
            scratch.batch_words[found] = word
            found += scratch.last_read[word] != step
            scratch.last_read[word] = step
    words = scratch.batch_words[:found]
    for slot, word in enumerate(words):
        for part in range(_STRIDE):
            prefetch(embeddings, _STRIDE * words[min(slot + _PREFETCH_AHEAD, found - 1)] + part)
        scratch.slot[word] = slot
        if scratch.last_gradient[word]:
            _catch_up(embeddings, word, scratch.last_gradient[word], step, schedule)
    return words


@kernel
def _update_embeddings(
    embeddings: Floats,
    bags: Bags,
    texts: Ints,
    words: Ints,
    step: int,
    decay: Floats,
    scratch: _Scratch,
) -> None:
    gradients = scratch.word_gradients
    for place, text in enumerate(texts):
        start, end = bags.bounds[text], bags.bounds[text + 1]
        share = load(scratch.mean_gradients, place) * (1 / (end - start))
        for word in bags.words[start:end]:
            store(gradients, scratch.slot[word], load(gradients, scratch.slot[word]) + share)
    for slot in range(len(words) - 1, -1, -1):
        word = words[slot]
        ahead = _STRIDE * words[max(slot - _PREFETCH_AHEAD, 0)]
        prefetch(embeddings, ahead + _MEAN)
        prefetch(embeddings, ahead + _SQUARE)
        _add_gradient(
            embeddings, word, load(gradients, slot), step - scratch.last_gradient[word], decay
        )
        store(gradients, slot, 0.0)
        scratch.last_gradient[word] = step


@kernel
def _update_head(model: Model, step: int, schedule: _Schedule, scratch: _Scratch) -> None:
    _multiply(scratch.scores, scratch.means, scratch.weight_gradients)
    for label in range(model.classes):
        scratch.bias_gradients[label // LANES, label % LANES] = sum_lanes(
            load(scratch.scores, label)
        )
    for rows, gradients in (
        (model.weights, scratch.weight_gradients),
        (model.biases, scratch.bias_gradients),
    ):
        for row in range(len(gradients)):
            _add_gradient(rows, row, load(gradients, row), 1, schedule.decay)
            _catch_up(rows, row, step, step + 1, schedule)


@kernel
def _train(
    model: Model, bags: Bags, labels: Ints, orders: Ints, schedule: _Schedule, scratch: _Scratch
) -> None:
    step = 1
    for order in orders:
        for first in range(0, len(order), BATCH):
            texts = order[first : first + BATCH]
            words = _wake_words(model.embeddings, bags, texts, step, schedule, scratch)
            _score(model, bags, texts, scratch.means, scratch.transposed, scratch.scores)
            _scores_to_gradients(scratch.scores, texts, labels)
            _multiply(scratch.scores.T, model.weights[::_STRIDE], scratch.mean_gradients)
            _update_embeddings(model.embeddings, bags, texts, words, step, schedule.decay, scratch)
            _update_head(model, step, schedule, scratch)
            step += 1
    for word, since in enumerate(scratch.last_gradient):
        if since:
            _catch_up(model.embeddings, word, since, step, schedule)


@kernel
def _predict(model: Model, bags: Bags, means: Floats, transposed: Floats, scores: Floats) -> Ints:
    count = len(bags.bounds) - 1
    predictions = np.empty(count, np.int32)
    for first in range(0, count, BATCH):
        texts = np.arange(first, min(first + BATCH, count))
        _score(model, bags, texts, means, transposed, scores)
        for place, text in enumerate(texts):
            predictions[text] = scores[:, place].argmax()
    return predictions
