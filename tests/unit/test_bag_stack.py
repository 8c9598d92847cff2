"""`bag`'s engine for the gpu pool, here on the CPU."""

from functools import partial

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from assay_shared.errors import AssayError
from assay_workers.probes import bag_batches, bag_kernel, bag_stack
from assay_workers.probes.bag import bag, make_start
from assay_workers.probes.bag_batches import Batch, Batches
from assay_workers.probes.bag_stack import Stack, fit_many
from benchmarks.generate import generate_rows
from benchmarks.parity import make_problem
from tests.tables import rows

OPTIONS = {"seed": 1, "epochs": 6, "learning_rate": 0.01, "max_tokens": 19_998}


def problem(count, classes=4, words=12):
    return make_problem(
        generate_rows(count, classes, 1, words), generate_rows(1000, classes, 2, words)
    )


def start(count, classes=4, **options):
    return make_start(problem(count, classes), **OPTIONS | options)


def learned(starts, fit):
    stack = Stack(starts, "cpu")
    stack.fit()
    return stack.embeddings.values.split([len(one.embeddings) for one in starts])[fit].numpy()


def test_fits_of_every_shape_at_once_predict_as_the_kernel_does():
    fits = [
        (problem(700, 2, 9), OPTIONS),
        (problem(300, 2, 250), OPTIONS),
        (problem(450, 4, 35), OPTIONS | {"max_tokens": 300, "epochs": 9}),
        (problem(1000, 4, 35), OPTIONS | {"seed": 2}),
        (problem(640, 4, 35), OPTIONS | {"learning_rate": 0.05}),
        (problem(1500, 77, 12), OPTIONS),
        (problem(200, 77, 120), OPTIONS),
    ]
    answers = fit_many([partial(make_start, one, **options) for one, options in fits], "cpu")
    for (one, options), answer in zip(fits, answers, strict=True):
        assert np.mean(answer == bag(one, **options)) >= 0.995


@pytest.mark.parametrize("count", [2, 64, 65])
def test_short_batches_and_empty_texts_train_as_in_the_kernel(count):
    table = rows(*[(["", "a b", "b b c"][n % 3], str(n % 2)) for n in range(count)])
    one = make_start(make_problem(table, table), **OPTIONS)
    model = bag_kernel.new_model(one.embeddings, one.weights, one.biases)
    bag_kernel.train(model, one.train, one.labels, one.orders, one.learning_rate)
    assert learned([one], 0) == pytest.approx(model.embeddings[::3], abs=1e-4)


def test_neither_its_company_nor_the_stretches_change_a_bit_of_a_fit(monkeypatch):
    one = start(300, 5)
    alone = learned([one], 0)
    monkeypatch.setattr(bag_batches, "_TOKENS_PER_FIT_AND_STRETCH", 5000)
    assert np.array_equal(alone, learned([start(700, 5, seed=2), one, start(70, 5)], 1))


def test_out_of_memory_fewer_train_at_once_with_the_same_result(monkeypatch):
    makers = [partial(start, 100 + 30 * seed, seed=seed) for seed in range(5)]
    expected, sizes, room = fit_many(makers, "cpu"), [], 2

    def cramped(starts, device):
        sizes.append(len(starts))
        if len(starts) > room:
            raise torch.OutOfMemoryError
        return Stack(starts, device)

    monkeypatch.setattr(bag_stack, "Stack", cramped)
    assert np.array_equal(fit_many(makers, "cpu"), expected)
    assert sizes == [5, 3, 2, 2, 1]
    room = 0
    with pytest.raises(AssayError, match=r"out of memory.*Sample fewer rows"):
        fit_many(makers, "cpu")


def test_a_step_stays_on_its_device_and_never_waits_for_it():
    """A fake tensor refuses another device's, and has no values for the host to read."""
    starts = [start(100), start(70)]
    first_words = np.cumsum([0, *(len(one.embeddings) for one in starts)])
    batch = next(iter(Batches(starts, first_words, "cpu")))
    with FakeTensorMode():
        stack = Stack(starts, "meta")
        stack.train(Batch(*(torch.empty(t.shape, dtype=t.dtype, device="meta") for t in batch)), 1)
    assert stack.embeddings.values.device.type == "meta"
