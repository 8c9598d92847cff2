"""On a real card: the CPU's answers, the same ones each time, and within the memory there is."""

import shutil
from contextlib import contextmanager
from functools import partial

import numpy as np
import polars as pl
import pytest
import torch
from transformers import BertForSequenceClassification

from assay_shared.choice import Choice
from assay_shared.fluency.evaluators import Training
from assay_workers.fluency.training import train
from assay_workers.models import training
from assay_workers.privacy.entities import find_entities
from assay_workers.probes.bag import bag, make_start
from assay_workers.probes.bag_stack import Stack, fit_many
from assay_workers.probes.transformer import transformer
from assay_workers.scorers import token_losses
from assay_workers.scorers.calling import score
from assay_workers.scorers.choosing import resolve_scorer
from benchmarks.parity import make_problem
from tests.encoders import colours, write_encoder
from tests.unit.fluency.test_evaluator_training import PAIRS
from tests.unit.fluency.test_scorers import LONG, TEXTS, write_causal
from tests.unit.privacy.test_entities import BIO, write_tagger
from tests.unit.test_bag_stack import OPTIONS, problem, start

COLOURS = make_problem(colours(90), colours(60))
QUICK = {"seed": 0, "epochs": 12, "batch_size": 10, "learning_rate": 0.01}


@contextmanager
def half_the_memory_of(work, card):
    """Runs the work, then leaves too little room to do so again in the same way."""
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats(card)
    before, answer = torch.cuda.memory_reserved(card), work()
    room = (before + torch.cuda.max_memory_reserved(card)) / 2
    failures = torch.cuda.memory_stats(card)["num_ooms"]
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info(card)[1], card)
    try:
        yield answer
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0, card)
    assert torch.cuda.memory_stats(card)["num_ooms"] > failures


@pytest.mark.parametrize(
    "shape", [(2, 2, 9), (65, 2, 9), (300, 2, 250), (1000, 4, 35), (1500, 77, 12), (900, 150, 20)]
)
def test_bag_predicts_as_the_cpu_kernel_does(card, shape):
    one = problem(*shape)
    [answer] = fit_many([partial(make_start, one, **OPTIONS)], card)
    assert np.mean(answer == bag(one, **OPTIONS)) >= 0.995


def test_its_company_changes_no_bit_of_a_bag(card):
    def learned(starts, fit):
        stack = Stack(starts, card)
        stack.fit()
        return stack.embeddings.values.split([len(one.embeddings) for one in starts])[fit]

    one, others = start(300, 5), [start(700, 5, seed=seed) for seed in range(40)]
    assert torch.equal(learned([one], 0), learned([*others, one, start(70, 5)], 40))


def test_bags_that_do_not_fit_at_once_give_the_same_predictions(card):
    one = problem(1000, 4, 35)
    makers = [partial(make_start, one, **OPTIONS | {"seed": seed}) for seed in range(60)]
    with half_the_memory_of(partial(fit_many, makers, card), card) as expected:
        assert np.array_equal(fit_many(makers, card), expected)


@pytest.mark.parametrize("first_with_bfloat16", [(0, 0), (99, 0)])
def test_a_transformer_learns_in_either_half_precision(
    card, tmp_path, monkeypatch, first_with_bfloat16
):
    monkeypatch.setattr(training, "_FIRST_WITH_BFLOAT16", first_with_bfloat16)
    answer = transformer(COLOURS, devices=(card,), model=write_encoder(tmp_path), **QUICK)
    assert answer.tolist() == COLOURS.labels[:60].tolist()


def test_a_transformer_learns_with_its_layers_on_two_devices(card, tmp_path):
    answer = transformer(COLOURS, devices=(card, "cpu"), model=write_encoder(tmp_path), **QUICK)
    assert answer.tolist() == COLOURS.labels[:60].tolist()


def test_a_transformer_learns_from_a_batch_that_does_not_fit(card, tmp_path):
    model, many = write_encoder(tmp_path, intermediate_size=2**13), colours(900)
    options = QUICK | {"epochs": 60, "batch_size": 900, "learning_rate": 0.003}
    fit = partial(transformer, make_problem(many, many), devices=(card,), model=model, **options)
    with half_the_memory_of(fit, card):
        assert fit().tolist() == many["label"].to_physical().to_list()


def test_a_resumed_evaluator_has_the_weights_of_an_unbroken_run(card, tmp_path):
    settings = Training(model=write_encoder(tmp_path / "encoder"), epochs=2, batch_size=5)

    def checkpoints(name, resume=None):
        def keep(checkpoint):
            kept.append(shutil.copytree(checkpoint.folder, tmp_path / name / str(checkpoint.step)))

        kept = []
        train(PAIRS, settings, keep, seed=0, resume=resume, devices=(card,))
        return kept

    whole = checkpoints("whole")
    rest = checkpoints("rest", resume=whole[0])
    first, last, again = (
        (folder / "model.safetensors").read_bytes() for folder in (whole[0], whole[-1], rest[-1])
    )
    assert first != last == again


def assert_scores_as_on_a_cpu(card, name, model):
    texts = pl.DataFrame({"text": [*TEXTS, LONG], "reference": [LONG, *TEXTS]})
    scorer = resolve_scorer(Choice.of(name, model=str(model)))
    there, here = (score(scorer, texts, device)["score"].drop_nulls() for device in (card, "cpu"))
    assert here.n_unique() > 20
    assert there.to_list() == pytest.approx(here.to_list(), abs=1e-4)


@pytest.mark.parametrize("kind", [*sorted(token_losses.READ_TREES), "bloom"])
def test_perplexity_is_the_cpu_s(card, tmp_path, kind):
    write_causal(tmp_path, kind)
    assert_scores_as_on_a_cpu(card, "perplexity", tmp_path)


@pytest.mark.parametrize("name", ["bertscore", "evaluator", "pair_metric"])
def test_an_encoder_s_scores_are_the_cpu_s(card, tmp_path, name):
    write_encoder(tmp_path, kind=BertForSequenceClassification, num_labels=1)
    assert_scores_as_on_a_cpu(card, name, tmp_path)


def test_entities_are_the_cpu_s(card, tmp_path):
    texts, model = (
        pl.Series(["Ann met the Court", "Annika Lee, " * 40]),
        write_tagger(tmp_path, BIO),
    )
    there, here = (find_entities(texts, model, "main", device) for device in (card, "cpu"))
    assert len(here) == 42
    assert there.drop("score").equals(here.drop("score"))
