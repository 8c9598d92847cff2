"""`embed`, and the two steps that are built on it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay_shared.choice import Choice
from assay_shared.errors import InputError
from assay_workers.cleaners import semantic_duplicates
from assay_workers.cleaners.pipeline import clean
from assay_workers.registry import CLEANERS
from assay_workers.text import embeddings
from assay_workers.text.embeddings import embed
from tests.tables import cleaned, rows

pytest.importorskip("sentence_transformers", reason="needs the embeddings extra")

SHORT, PARAPHRASE = "How do I reset my password?", "How can I reset my password?"
OTHER = "The parcel arrived two weeks late, and the box was open."


@pytest.fixture(scope="module")
def model():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    try:
        embed(pl.Series(["ready"]), name)
    except InputError as error:
        pytest.skip(f"needs {name}: {error}")
    return name


@pytest.fixture
def encoded(model, monkeypatch):
    """The texts that reach the model, starting from an empty cache with room for three vectors."""
    encoder, texts = embeddings._load(model, "cpu"), []
    encode = encoder.encode

    def record(batch, **options):
        texts.extend(batch)
        return encode(batch, **options)

    monkeypatch.setattr(encoder, "encode", record)
    monkeypatch.setitem(embeddings._caches, "cpu", embeddings._Cache(6_000))
    return texts


def test_each_text_gets_a_unit_row_in_silence(model, capfd):
    vectors = embed(pl.Series([SHORT, OTHER, PARAPHRASE, ""]), model)
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[2] > 0.9 > 0.5 > vectors[0] @ vectors[1]
    assert embed(pl.Series(dtype=pl.String), model).shape == (0, vectors.shape[1])
    assert capfd.readouterr() == ("", "")


def test_threads_embed_each_distinct_text_once(model, encoded):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(embed, [pl.Series([SHORT, OTHER, SHORT])] * 4, [model] * 4))
    assert sorted(encoded) == [SHORT, OTHER]
    assert all(np.array_equal(result, results[0][[2, 1, 0]]) for result in results)


def test_a_full_cache_forgets_the_text_used_longest_ago(model, encoded):
    for text in "abcadab":
        embed(pl.Series([text]), model)
    assert "".join(encoded) == "abcdb"


def test_a_vector_does_not_depend_on_the_texts_beside_it(model, monkeypatch):
    monkeypatch.setitem(embeddings._caches, "cpu", embeddings._Cache(0))
    alone = embed(pl.Series([SHORT]), model)[0]
    assert embed(pl.Series([OTHER, PARAPHRASE, SHORT]), model)[2] == pytest.approx(alone, abs=1e-6)


def test_out_of_memory_the_same_vectors_come_from_smaller_batches(model, monkeypatch):
    import torch

    texts = pl.Series(list("abcdefg"))
    monkeypatch.setitem(embeddings._caches, "cpu", embeddings._Cache(0))
    expected, sizes = embed(texts, model), []

    def room_for_two(_, given):
        sizes.append(len(given[0]["input_ids"]))
        if sizes[-1] > 2:
            raise torch.OutOfMemoryError

    with embeddings._load(model, "cpu").register_forward_pre_hook(room_for_two):
        assert embed(texts, model) == pytest.approx(expected, abs=1e-5)
    assert sizes == [7, 4, 2, 2, 2, 1]


@pytest.mark.parametrize(
    ("step", "option"),
    [
        ("semantic_duplicates", "model"),
        ("resolve_conflicts", "embeddings"),
        ("repair_labels", "embeddings"),
        ("cleanlab_issues", "embeddings"),
        ("semhash", "embeddings"),
    ],
)
def test_a_step_embeds_on_the_device_that_it_is_offered(step, option, monkeypatch):
    if CLEANERS.extras.get(step) == "peers":
        pytest.importorskip(step.removesuffix("_issues"), reason="needs the peers extra")

    def refuse(model, device):
        raise LookupError(f"{model} on {device}")

    monkeypatch.setattr(embeddings, "_load", refuse)
    table = rows(*((f"text {min(n, 20)}", "ab"[n % 2]) for n in range(22)))
    with pytest.raises(LookupError, match="any/model on cuda:1"):
        clean(table, CLEANERS.resolve(Choice.of(step, **{option: "any/model"})), device="cuda:1")


def test_a_model_that_cannot_be_loaded_names_the_remedy(tmp_path):
    with pytest.raises(InputError, match="folder of a downloaded one"):
        embed(pl.Series([SHORT]), str(tmp_path / "missing"))


def test_a_paraphrase_is_a_semantic_duplicate(model):
    table = rows((PARAPHRASE, "a"), (OTHER, "a"), (SHORT, "a"), (SHORT, "b"))
    result = cleaned(table, "semantic_duplicates", model=model)
    assert result["reason"].to_list() == ["semantic_duplicate", None, None, None]
    assert result["duplicate_of"][0] == 2
    assert 0.95 < result["confidence"][0] < 1
    assert cleaned(table, "semantic_duplicates", model=model, threshold=1)["kept"].all()
    assert cleaned(table, "semantic_duplicates", model=model, across_labels=True)["kept"].sum() == 2


@given(st.permutations(range(10, 50)), st.integers(1, 50))
def test_neither_row_order_nor_blocks_change_a_chain_of_neighbours(steps, block):
    def on_a_circle(texts, *_):
        angles = texts.cast(pl.Float32).to_numpy() / 10
        return np.stack([np.cos(angles), np.sin(angles)], axis=1)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(semantic_duplicates, "embed", on_a_circle)
        patch.setattr(semantic_duplicates, "_BLOCK", block)
        result = cleaned(rows(*((str(step), "a") for step in steps)), "semantic_duplicates")
    # A cosine of 0.95 reaches three steps, but not four.
    twins = [steps[row] for row in result["duplicate_of"].fill_null(result["row"])]
    assert twins == [step - (step - 10) % 4 for step in steps]


def test_semhash_keeps_the_first_of_similar_rows(model):
    pytest.importorskip("semhash", reason="needs the peers extra")
    table = rows((PARAPHRASE, "a"), (OTHER, "a"), (SHORT, "b"), (OTHER, "a"))
    result = cleaned(table, "semhash", embeddings=model)
    assert result["reason"].to_list() == [None, None, "semantic_duplicate", "semantic_duplicate"]
    assert result["duplicate_of"].to_list() == [None, None, 0, 1]


def test_semhash_without_its_default_model_names_the_option(monkeypatch):
    pytest.importorskip("semhash", reason="needs the peers extra")

    def unreachable(name):
        raise FileNotFoundError(name)

    monkeypatch.setattr("model2vec.StaticModel.from_pretrained", unreachable)
    with pytest.raises(InputError, match="`embeddings`"):
        cleaned(rows((SHORT, "a")), "semhash")
