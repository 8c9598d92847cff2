"""The scorers that run a model, on tiny ones with random weights, and the rules for any scorer."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    BertForSequenceClassification,
    BertTokenizer,
    GPT2Tokenizer,
)

from assay_shared.choice import Choice
from assay_shared.errors import InputError, PluginError, SuiteError
from assay_workers.models.inference import batches_within, running
from assay_workers.plugins import Plugin
from assay_workers.registry import SCORERS
from assay_workers.scorers import token_losses
from assay_workers.scorers.calling import needs_references, score
from assay_workers.scorers.choosing import located, resolve_scorer
from assay_workers.scorers.contract import uses_references
from assay_workers.scorers.prefix_trees import grow_trees
from benchmarks.scorers import plain_loop
from tests.encoders import WORDS, write_encoder

RNG = np.random.default_rng(0)
TEXTS = [" ".join(RNG.choice(WORDS[:3], size)) for size in RNG.integers(1, 11, 60)]
LONG = " ".join(RNG.choice(WORDS, 50))
INVISIBLE = "\u200b"


def scored(name, texts, references=None, **options):
    table = pl.DataFrame({"text": texts, "reference": references})
    result = score(resolve_scorer(Choice.of(name, **options)), table)
    return [error or value for value, error in result.rows()]


def write_causal(folder, kind="gpt2", **config):
    """Its tokens are a few letters, and it passes over all others."""
    vocabulary = ["<|endoftext|>", *"rgbatv"]
    tokenizer = GPT2Tokenizer({token: n for n, token in enumerate(vocabulary)}, [])
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 24}
    layers = {"num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 2}
    rest = {"vocab_size": len(tokenizer), "head_dim": 8, "initializer_range": 0.5, **config}
    torch.manual_seed(0)
    network = AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **sizes | layers | rest))
    network.save_pretrained(folder)
    return network.eval(), tokenizer


@pytest.fixture(scope="module")
def rater(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rater")
    write_encoder(folder, kind=BertForSequenceClassification, num_labels=1)
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS[:-1], "."]
    BertTokenizer({word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def rate(rater):
    network = AutoModelForSequenceClassification.from_pretrained(rater)
    tokenizer = AutoTokenizer.from_pretrained(rater)
    return lambda *texts: network(**tokenizer(*texts, return_tensors="pt")).logits.item()


@pytest.mark.parametrize(
    ("kind", "config"),
    [
        *((kind, {}) for kind in sorted(token_losses.READ_TREES)),
        ("mistral", {"sliding_window": 3}),
        ("bloom", {}),
    ],
)
def test_perplexity_agrees_with_a_plain_loop(tmp_path, monkeypatch, kind, config):
    monkeypatch.setattr(token_losses, "_VOCABULARY_AT_ONCE", 5)
    expected = plain_loop(*write_causal(tmp_path, kind, **config), pl.DataFrame({"text": TEXTS}))
    assert scored("perplexity", TEXTS, model=str(tmp_path)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("kind", ["gpt2", "bloom"])
def test_each_token_of_a_long_text_is_scored_once_with_half_a_window_before_it(tmp_path, kind):
    network, tokenizer = write_causal(tmp_path, kind)
    ids = torch.tensor([0, *tokenizer.encode(LONG)])
    logs = [
        network(ids[None, max(0, (place - 5) // 4 * 4) : place]).logits[0, -1].log_softmax(0)[id]
        for place, id in list(enumerate(ids))[1:]
    ]
    ours = scored("perplexity", [LONG, INVISIBLE], model=str(tmp_path), max_tokens=8)
    assert ours == [pytest.approx(torch.stack(logs).mean().item(), abs=1e-4), "empty"]


def test_a_window_is_no_wider_than_the_model_can_read(tmp_path):
    write_causal(tmp_path)
    perplexity = partial(scored, "perplexity", [LONG], model=str(tmp_path))
    assert perplexity() == perplexity(max_tokens=24) != perplexity(max_tokens=22)


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=60), max_size=30))
def test_each_node_of_a_tree_has_just_the_tokens_before_it_as_ancestors(sequences):
    spelled = {}
    for tree in grow_trees(sequences):
        for place, path in tree.paths.items():
            assert [node for node in range(path[-1] + 1) if tree.ends[node] > path[-1]] == path
            assert [tree.depths[node] for node in path] == list(range(len(path)))
            spelled[place] = [tree.tokens[node] for node in path]
    assert spelled == dict(enumerate(sequences))


def test_a_shared_beginning_is_read_once():
    [tree] = grow_trees([[*range(100), 7], [*range(100), 8, 9], [*range(50)]])
    assert len(tree.tokens) == 103


@given(st.lists(st.integers(0, 150)))
def test_batches_hold_every_input_once_with_little_padding(lengths):
    lengths = np.array(lengths, np.int64)
    batches = list(batches_within(lengths, 100))
    assert sorted(place for batch in batches for place in batch) == list(range(len(lengths)))
    for sizes in (lengths[batch] for batch in batches if len(batch) > 1):
        assert len(sizes) * sizes.max() <= min(100, sizes.sum() + 10)


def test_a_batch_that_runs_out_of_memory_is_halved(rater):
    def work(places):
        if len(places) > 2:
            raise torch.OutOfMemoryError
        return places * 10

    with running("AutoModel", rater, "main", "cpu") as model:
        assert model.in_batches([3, 5, 4, 4, 2], work) == [0, 10, 20, 30, 40]


def test_an_evaluator_gives_its_output_from_any_thread(rater, rate):
    expected = pytest.approx([*map(rate, TEXTS), "empty"], abs=1e-5)
    with ThreadPoolExecutor(3) as threads:
        results = threads.map(partial(scored, "evaluator", model=rater), [[*TEXTS, INVISIBLE]] * 3)
    assert list(results) == [expected] * 3


def test_a_long_text_is_rated_in_windows_that_end_with_sentences(rater, rate):
    one, other = "red " * 9 + ".", "blue green " * 9 + "."
    expected = (10 * rate(one) + 19 * rate(other)) / 29
    halves = (rate("red " * 15) + rate("blue " * 15)) / 2
    ours = scored("evaluator", [f"{one} {other}", "red " * 15 + "blue " * 15], model=rater)
    assert ours == pytest.approx([expected, halves], abs=1e-5)


def test_a_pair_metric_reads_the_reference_first_and_cuts_nothing(rater, rate):
    references = TEXTS[::-1]
    expected = [*map(rate, references, TEXTS, strict=True), "too_long"]
    ours = scored("pair_metric", [*TEXTS, LONG], [*references, "red"], model=rater)
    assert ours == pytest.approx(expected, abs=1e-5)
    assert scored("pair_metric", [LONG], [LONG], model=rater) == ["too_long"]


def test_a_model_that_gives_no_single_trained_score_is_refused(tmp_path):
    with pytest.raises(InputError, match="not trained for this task, and has no classifier"):
        scored("evaluator", TEXTS, model=write_encoder(tmp_path, num_labels=1))
    # The same folder, so this also shows that a model is loaded again once its files change.
    write_encoder(tmp_path, kind=BertForSequenceClassification, num_labels=1)
    assert "empty" not in scored("evaluator", TEXTS, model=str(tmp_path))
    write_encoder(tmp_path, kind=BertForSequenceClassification, num_labels=3)
    with pytest.raises(InputError, match="has 3 outputs"):
        scored("evaluator", TEXTS, model=str(tmp_path))


@pytest.mark.parametrize("layer", [1, None])
def test_bertscore_follows_its_definition(rater, layer):
    network, tokenizer = AutoModel.from_pretrained(rater), AutoTokenizer.from_pretrained(rater)

    def vectors(text):
        states = network(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)
        return torch.nn.functional.normalize(states.hidden_states[layer or 2][0], dim=1)

    def f1(text, reference):
        alike = vectors(text) @ vectors(reference).T
        return 2 / (1 / alike[1:-1].amax(1).mean() + 1 / alike[:, 1:-1].amax(0).mean()).item()

    texts, references = TEXTS[:20], TEXTS[20:24] * 5
    ours = scored("bertscore", [*texts, INVISIBLE], [*references, "red"], model=rater, layer=layer)
    assert ours == pytest.approx([*map(f1, texts, references, strict=True), "empty"], abs=1e-5)


def test_bertscore_sees_the_end_of_a_long_text_and_no_layer_that_is_not_there(rater):
    same, changed = scored("bertscore", [LONG, f"{LONG} red red"], [LONG] * 2, model=rater)
    assert changed < 0.9999 < same
    with pytest.raises(InputError, match="has 2 layers, not 3"):
        scored("bertscore", TEXTS, TEXTS, model=rater, layer=3)


def own(function):
    return Plugin(Choice.of("own"), function, {}, "import_path")


def test_a_scorer_sees_each_text_once_and_errors_are_kept_apart_from_scores():
    def scorer(texts):
        assert texts.rows() == [("1",), ("nan",), ("inf",), ("2",)]
        return texts.select(score=pl.col("text").cast(float), error=pl.Series([None] * 3 + ["odd"]))

    texts = pl.DataFrame({"text": ["1", " \n", "nan", None, "inf", "1", "2"], "reference": "x"})
    result = score(own(scorer), texts)
    assert result["score"].to_list() == [1, None, None, None, None, 1, None]
    errors = [None, "empty", "not_finite", "empty", "not_finite", None, "odd"]
    assert result["error"].to_list() == errors
    assert score(own(scorer), texts.clear()).is_empty()


@pytest.mark.parametrize(
    ("returned", "problem"),
    [
        ([1.0], "must return a polars DataFrame"),
        (pl.DataFrame({"score": [1, 2]}), "one row for each text"),
        (pl.DataFrame({"score": ["good"]}), "not numbers"),
        (pl.DataFrame({"score": [None], "error": ["I read: my text"]}), "short names"),
    ],
)
def test_a_wrong_answer_names_the_scorer(returned, problem):
    with pytest.raises(PluginError, match=f"'own'.*{problem}"):
        score(own(lambda texts: returned), pl.DataFrame({"text": ["my text"]}))


def test_a_scorer_says_whether_it_needs_references():
    scorer = own(uses_references(lambda texts: texts.select(score=pl.col("reference").cast(int))))
    assert needs_references(scorer)
    assert not needs_references(resolve_scorer(Choice.of("perplexity")))
    pairs = pl.DataFrame({"text": "a", "reference": ["1", "2", None]})
    assert score(scorer, pairs).rows() == [(1, None), (2, None), (None, "empty")]
    with pytest.raises(PluginError, match="needs each text's reference"):
        score(scorer, pairs.drop("reference"))


def test_a_model_s_folder_is_relative_to_the_suite_and_pinned_by_its_files(tmp_path):
    folder = write_encoder(tmp_path / "suite" / "mine")
    choice = located(Choice.of("evaluator", model="mine"), tmp_path / "suite")
    assert choice.options == {"model": folder}
    assert len(SCORERS.pin(resolve_scorer(choice).choice).options["revision"]) == 64
    assert located(Choice.of("evaluator", model="a/b"), tmp_path).options == {"model": "a/b"}
    with pytest.raises(SuiteError, match="There is no folder"):
        located(Choice.of("evaluator", model="./mine"), tmp_path)
