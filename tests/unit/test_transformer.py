from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch._subclasses.fake_tensor import FakeTensorMode
from transformers import BertConfig, BertForSequenceClassification

from assay_shared.errors import InputError
from assay_workers.models.pretrained import load_classifier, pin_revision, spread
from assay_workers.probes import fine_tuning
from assay_workers.probes.fine_tuning import batches_by_length
from assay_workers.probes.transformer import transformer
from benchmarks.parity import make_problem
from tests.encoders import colours, write_encoder
from tests.tables import rows

PROBLEM = make_problem(colours(90), colours(60))


@pytest.fixture
def model(tmp_path):
    return write_encoder(tmp_path / "encoder")


@pytest.fixture
def heads(monkeypatch):
    """Each head that is trained, by its seed."""
    found = []

    def load(*arguments):
        network = load_classifier(*arguments)
        found.append((arguments[-1], network.classifier.weight))
        return network

    monkeypatch.setattr(fine_tuning, "load_classifier", load)
    return found


def test_it_learns_in_silence(model, capfd):
    capfd.readouterr()
    answer = transformer(PROBLEM, seed=0, model=model, epochs=12, batch_size=10, learning_rate=0.01)
    assert answer.tolist() == PROBLEM.labels[:60].tolist()
    assert capfd.readouterr() == ("", "")


def test_the_seed_alone_decides_a_fit_even_on_threads(model, heads):
    state = torch.get_rng_state()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda seed: transformer(PROBLEM, seed=seed, model=model), (1, 2, 1)))
    first, again, other = (head for _, head in sorted(heads, key=lambda one: one[0]))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_out_of_memory_it_takes_the_same_steps_in_smaller_parts(tmp_path, heads, monkeypatch):
    model = write_encoder(tmp_path, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    forward, sizes = BertForSequenceClassification.forward, []

    def cramped(network, input_ids, **others):
        sizes.append(len(input_ids))
        if len(input_ids) > 5 and len(sizes) > 2:
            raise torch.OutOfMemoryError
        return forward(network, input_ids, **others)

    options = {"seed": 0, "model": model, "batch_size": 20, "learning_rate": 0.003}
    transformer(PROBLEM, **options)
    monkeypatch.setattr(BertForSequenceClassification, "forward", cramped)
    transformer(PROBLEM, **options)
    assert (sizes[-1], len(heads)) == (5, 4)
    assert torch.allclose(heads[0][1], heads[-1][1], atol=1e-5)


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
def test_it_learns_in_mixed_precision(model, monkeypatch, precision):
    monkeypatch.setattr(fine_tuning, "_precision", lambda _: precision)
    answer = transformer(PROBLEM, seed=0, model=model, epochs=12, batch_size=10, learning_rate=0.01)
    assert answer.tolist() == PROBLEM.labels[:60].tolist()


@given(st.integers(1, 700), st.integers(1, 40))
def test_an_epoch_has_every_row_once_and_at_most_one_short_batch(count, size):
    rng = np.random.default_rng(count)
    batches = batches_by_length(rng.permutation(count), rng.integers(1, 99, count), size, rng)
    assert sorted(np.concatenate(batches)) == list(range(count))
    assert len(batches) == -(-count // size)
    assert max(map(len, batches)) <= size


def test_batches_need_little_padding_and_come_in_no_order():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 129, 6400)
    widths = [lengths[b].max() for b in batches_by_length(np.arange(6400), lengths, 32, rng)]
    assert 32 * sum(widths) < 1.1 * lengths.sum()
    assert 0.4 < np.mean(np.diff(widths) > 0) < 0.6


def test_a_published_head_is_replaced(tmp_path):
    model = write_encoder(tmp_path, kind=BertForSequenceClassification, num_labels=3)
    one, other = (load_classifier(model, "main", 3, seed).classifier.weight for seed in (1, 2))
    assert not torch.equal(one, other)


def test_layers_are_spread_over_a_group_and_their_inputs_follow_them():
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 4}
    network = BertForSequenceClassification(BertConfig(**sizes, attn_implementation="eager"))
    spread(network, ("cpu", "meta"))
    with FakeTensorMode(allow_non_fake_inputs=True):  # It refuses tensors of two devices.
        scores = network(torch.ones(2, 5, dtype=torch.long)).logits
    homes = [next(layer.parameters()).device.type for layer in network.bert.encoder.layer]
    assert homes == ["cpu", "cpu", "meta", "meta"]
    assert scores.device.type == "cpu"


def test_a_folder_s_revision_follows_its_files(model):
    first, again = pin_revision(model, "main"), pin_revision(model, "main")
    assert first == again != pin_revision(write_encoder(model, seed=1), "main")


@pytest.mark.parametrize("lost", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_model_that_cannot_be_loaded_names_the_remedy(model, lost):
    torch.save({}, Path(model, "pytorch_model.bin"))  # A pickle is never read in its place.
    Path(model, lost).unlink()
    with pytest.raises(InputError, match=r"Cannot load the model.*has safetensors weights"):
        transformer(PROBLEM, seed=0, model=model)


def test_weights_that_do_not_fit_are_not_replaced_with_random_ones(model):
    BertConfig.from_pretrained(model, intermediate_size=8).save_pretrained(model)
    with pytest.raises(InputError, match="no weights that fit"):
        transformer(PROBLEM, seed=0, model=model)


def test_texts_are_cut_and_a_cut_too_long_for_the_model_is_refused(model):
    table = rows(("red " * 99, "a"), ("", "b"))
    assert len(transformer(make_problem(table, table), seed=0, model=model, max_tokens=24)) == 2
    with pytest.raises(InputError, match="at most 24 tokens"):
        transformer(make_problem(table, table), seed=0, model=model)


def test_a_fit_that_diverges_is_not_scored(model):
    with pytest.raises(InputError, match="Lower `learning_rate`"):
        transformer(PROBLEM, seed=0, model=model, learning_rate=1e30)
