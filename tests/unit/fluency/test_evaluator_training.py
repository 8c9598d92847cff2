import shutil

import polars as pl
import pytest
import torch
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    BertForSequenceClassification,
)

from assay_shared.errors import InputError, SuiteError
from assay_shared.fluency.evaluators import Training
from assay_shared.validation import validate
from assay_workers.fluency import training
from assay_workers.fluency.training import STATE, train
from assay_workers.models.first_token import finish_first_token_only
from tests.encoders import write_encoder

GOOD = [f"{'very ' * n}{word} green" for n in range(4) for word in ("a", "the", "thing")]
BAD = [text.replace("green", colour) for colour in ("red", "blue") for text in GOOD]
PAIRS = pl.DataFrame({"chosen": GOOD * 2, "rejected": BAD})
ROWS = pl.DataFrame(
    {
        "text": GOOD + BAD,
        "layer": [0] * 12 + [1] * 12 + [2] * 12,
        "label": [1] * 12 + [0] * 24,
        "score_judge": [None, float("nan")] + [900.0] * 10 + [100.0] * 24,
    }
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


def trained(folder, built, resume=None, seed=0, **options):
    """Each checkpoint, with a copy of its folder."""
    kept = []

    def keep(checkpoint):
        kept.append((checkpoint, shutil.copytree(checkpoint.folder, folder / str(checkpoint.step))))

    train(built, Training(**options), keep, seed=seed, resume=resume)
    return kept


def weights(kept):
    return (kept[1] / "model.safetensors").read_bytes()


def scores(folder, texts):
    inputs = AutoTokenizer.from_pretrained(folder)(texts, padding=True, return_tensors="pt")
    return AutoModelForSequenceClassification.from_pretrained(folder)(**inputs).logits[:, 0]


@pytest.mark.parametrize(
    ("built", "options", "examples"),
    [
        (PAIRS, {"objective": "pairwise"}, 24),
        (ROWS, {"objective": "binary"}, 36),
        (ROWS, {"objective": "regression"}, 36),
        (ROWS, {"objective": "regression", "target": "judge"}, 34),
    ],
)
def test_every_objective_learns_to_score_better_texts_higher(
    tmp_path, model, built, options, examples
):
    quick = {"epochs": 15, "batch_size": 12, "learning_rate": 0.01, "checkpoints": 1}
    ((checkpoint, folder),) = trained(tmp_path, built, model=model, **quick, **options)
    assert (scores(folder, GOOD * 2) > scores(folder, BAD)).all()
    assert checkpoint.examples == examples


@pytest.mark.parametrize("precision", [None, torch.bfloat16, torch.float16])
def test_resuming_gives_the_weights_of_an_unbroken_run(tmp_path, model, monkeypatch, precision):
    monkeypatch.setattr(training, "_precision", lambda _: precision)
    options = {"model": model, "epochs": 2, "batch_size": 5, "learning_rate": 0.01}
    whole = trained(tmp_path / "whole", PAIRS, **options)
    rest = trained(tmp_path / "rest", PAIRS, resume=whole[0][1], **options)
    assert [(one.step, one.steps) for one, _ in whole] == [(4, 10), (7, 10), (10, 10)]
    assert [(folder / STATE).exists() for _, folder in whole] == [True, True, False]
    assert len(set(map(weights, whole))) == 3
    assert list(map(weights, rest)) == list(map(weights, whole[1:]))


def test_out_of_memory_it_goes_on_from_the_latest_checkpoint(tmp_path, model, monkeypatch):
    forward, sizes = BertForSequenceClassification.forward, []

    def cramped(network, input_ids, **others):
        sizes.append(len(input_ids))
        if len(sizes) == 3:
            raise torch.OutOfMemoryError
        return forward(network, input_ids, **others)

    monkeypatch.setattr(BertForSequenceClassification, "forward", cramped)
    kept = trained(tmp_path, ROWS, model=model, objective="binary", batch_size=12)
    assert [one.step for one, _ in kept] == [1, 2, 3]
    assert sizes == [12, 12, 12, 6, 6]


def test_a_checkpoint_has_the_kept_layers_and_the_trained_length(tmp_path, model):
    kept = trained(tmp_path, PAIRS, model=model, layers=1, max_tokens=6, checkpoints=50)
    assert [one.step for one, _ in kept] == [1, 2]
    network = AutoModelForSequenceClassification.from_pretrained(kept[-1][1])
    assert (len(network.bert.encoder.layer), network.config.num_labels) == (1, 1)
    assert AutoTokenizer.from_pretrained(kept[-1][1]).model_max_length == 6


@pytest.mark.parametrize("family", ["bert", "electra", "roberta", "xlm-roberta"])
def test_finishing_only_the_first_token_changes_no_score(family):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "vocab_size": 9}
    config = AutoConfig.for_model(family, num_hidden_layers=2, initializer_range=0.5, **sizes)
    network = AutoModelForSequenceClassification.from_config(config).eval()
    tokens = torch.tensor([[2, 3, 4, 5], [2, 6, 7, 8]])
    whole = network(tokens).logits
    finish_first_token_only(network)
    assert network.base_model(tokens).last_hidden_state.shape == (2, 1, 8)
    assert torch.allclose(network(tokens).logits, whole, atol=1e-4)


@pytest.mark.parametrize(
    ("built", "options", "message"),
    [
        (ROWS, {}, "needs a dataset of pairs"),
        (PAIRS, {"objective": "binary"}, "rows, not pairs"),
        (PAIRS.clear(), {}, "empty"),
        (ROWS.head(12), {"objective": "binary"}, "nothing to learn"),
        (ROWS, {"objective": "regression", "target": "judges"}, "Did you mean 'score_judge'"),
        (PAIRS, {"layers": 3}, "no weights that fit bert.encoder.layer.2"),
        (PAIRS, {"learning_rate": 1e30, "checkpoints": 1, "epochs": 2}, "diverged"),
    ],
)
def test_what_cannot_be_trained_is_refused(tmp_path, model, built, options, message):
    with pytest.raises(InputError, match=message):
        trained(tmp_path, built, model=model, **options)


def test_a_target_is_refused_where_it_would_be_ignored():
    with pytest.raises(SuiteError, match="needs `objective: regression`"):
        validate(Training, {"target": "judge"})
