from collections import Counter
from functools import cache
from typing import get_args

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay_shared.errors import InputError, SuiteError
from assay_shared.fluency.building import Building, Pairs, SplitSizes
from assay_shared.validation import validate
from assay_workers.fluency.building.dataset import build_dataset, dataset_files
from assay_workers.fluency.candidates import originals
from assay_workers.fluency.split import split_sources
from tests.corpora import corpus, three_layers

MIXTURES = [
    {"mixture": "all"},
    {"mixture": "balanced"},
    {"mixture": "weighted", "weights": {"rules_single": 2, "rules_sampled": 1}},
    {"mixture": "one_method"},
    {"mixture": "per_source", "per_source": 2},
]


def split(rows, seed=0, **sizes):
    sources = originals(rows)
    return sources.join(split_sources(sources, SplitSizes(**sizes), seed), on="source")


@cache
def made():
    candidates = three_layers(corpus([1, 2, 3, 4] * 4))
    return candidates, split_sources(candidates, SplitSizes(validation=6, test=4), 0)


def built(table=None, **options):
    return build_dataset(*made(), Building(**options), 0, table)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 7), min_size=12, max_size=30), st.integers(1, 5), st.integers(0, 99))
def test_sizes_are_exact_and_no_document_crosses(doc_sizes, count, seed):
    rows = corpus(doc_sizes)
    placed = split(rows, seed, validation=count, test=2)
    sizes = Counter(placed["split"])
    assert (sizes["validation"], sizes["test"]) == (count, 2)
    assert sizes[None] < 2 * max(doc_sizes)
    kept = placed.drop_nulls("split")
    assert kept.select("doc", "split").n_unique() == kept["doc"].n_unique()
    assert placed.sort("id").equals(
        split(rows.reverse(), seed, validation=count, test=2).sort("id")
    )


def test_whole_documents_are_used_where_they_add_up():
    sizes = Counter(split(corpus([7, 7, 7, 5, 5, 3, 3, 3]), test=11, validation=0)["split"])
    assert sizes == {"test": 11, "train": 29}


def test_sources_are_left_out_where_no_documents_add_up():
    sizes = Counter(split(corpus([4] * 5), train=9, validation=0, test=5)["split"])
    assert sizes == {"train": 9, "test": 5, None: 6}


def test_sizes_that_cannot_be_met_are_refused():
    with pytest.raises(InputError, match="0 of 20 sources are left for validation"):
        split(corpus([20]))


def test_shares_use_every_source_and_the_splits_are_alike_in_length():
    placed = split(corpus([5_003]).drop("doc"), train=0.45, validation=0.05, test=0.5)
    assert Counter(placed["split"]) == {"train": 2_251, "validation": 250, "test": 2_502}
    means = placed.group_by("split").agg(pl.col("text").str.len_chars().mean())["text"]
    assert means.max() - means.min() < 3  # By chance alone, about 6.


def test_near_duplicates_keep_their_documents_together():
    rows = corpus([2] * 20)
    twins = corpus([2] * 20).with_columns(pl.col("text").str.to_uppercase() + "!")
    twins = twins.with_columns(pl.col("doc") + " again").gather_every(2)
    placed = split(pl.concat([rows, twins]), validation=15, test=15)
    families = placed.select(pl.col("doc").str.strip_suffix(" again"), "split").unique()
    assert Counter(families["split"]) == {"train": 10, "validation": 5, "test": 5}


@pytest.mark.parametrize("mixture", MIXTURES, ids=lambda keys: keys["mixture"])
@settings(max_examples=3)
@given(doc_sizes=st.lists(st.integers(1, 3), min_size=10, max_size=16), seed=st.integers(0, 2**32))
def test_no_source_crosses_splits_under_any_pair_policy(mixture, doc_sizes, seed):
    candidates = three_layers(corpus(doc_sizes, seed), seed)
    manifest = split_sources(candidates, SplitSizes(validation=3, test=3), seed)
    source_of = dict(candidates.select("text", "source").rows())
    for pairs in get_args(Pairs):
        dataset = build_dataset(candidates, manifest, Building(pairs=pairs, **mixture), seed)
        assert list(dataset) == ["train", "validation", "test"]
        for name, table in dataset.items():
            texts = table["text"] if pairs == "none" else [*table["chosen"], *table["rejected"]]
            assert set(map(source_of.get, texts)) <= set(manifest.filter(split=name)["source"])
            assert pairs == "none" or (table["chosen_layer"] < table["rejected_layer"]).all()


def test_filters_choose_candidates_and_their_originals_come_along():
    assert set(built(runs="deeper")["train"].select("run", "layer", "label").rows()) == {
        (None, 0, 1),
        ("deeper", 2, 0),
    }
    assert set(built(methods="rules_single", layers=1)["train"]["run"]) == {None, "rules_single"}


def test_mixtures_set_the_share_of_each_method():
    every, balanced, weighted, one_method, per_source = (
        built(**mixture)["train"].filter(label=0) for mixture in MIXTURES
    )
    assert Counter(every["method"]) == {"rules_single": 120, "rules_sampled": 30}
    assert Counter(balanced["method"]) == {"rules_single": 30, "rules_sampled": 30}
    assert Counter(weighted["method"]) == {"rules_single": 60, "rules_sampled": 30}
    methods = Counter(one_method.unique(["source", "method"])["method"])
    assert methods.total() == 30
    assert min(methods["rules_single"], methods["rules_sampled"]) >= 10
    assert list(Counter(per_source["source"]).values()) == [2] * 30


@pytest.mark.parametrize(
    ("pairs", "layers"),
    [
        ("parent", {(0, 1): 4, (1, 2): 1}),
        ("original", {(0, 1): 4, (0, 2): 1}),
        ("layers", {(0, 1): 4, (0, 2): 1, (1, 2): 4}),
    ],
)
def test_pairs_within_a_source_follow_their_policy(pairs, layers):
    table = built(pairs=pairs)["test"]
    assert table["chosen_source"].equals(table["rejected_source"])
    found = Counter(table.select("chosen_layer", "rejected_layer").rows())
    assert found == {key: 4 * count for key, count in layers.items()}


def test_across_sources_each_candidate_has_one_partner():
    table = built(pairs="across_sources")["train"]
    assert len(table) == table["rejected_id"].n_unique() == 150
    assert (table["chosen_source"] != table["rejected_source"]).all()
    assert table["chosen_source"].n_unique() > 20


def test_a_dataset_does_not_follow_the_order_of_the_candidates():
    (candidates, manifest), building = made(), Building(pairs="across_sources", mixture="balanced")
    again = build_dataset(candidates.reverse(), manifest, building, 0)
    assert again["train"].equals(build_dataset(candidates, manifest, building, 0)["train"])


def test_a_candidate_that_undid_its_edits_is_not_taught_as_worse():
    candidates, manifest = made()
    first_text = pl.col("text").first().over("source")
    undone = candidates.with_columns(text=pl.when(layer=2).then(first_text).otherwise("text"))
    assert set(build_dataset(undone, manifest, Building(), 0)["train"]["layer"]) == {0, 1}


def test_chosen_scores_become_columns_and_those_that_are_not_finite_are_null():
    score = pl.when(layer=2).then(float("nan")).otherwise(-pl.col("layer"))
    ours = made()[0].select(candidate="id", scorer=pl.lit("gpt"), score=score)
    table = pl.concat([ours, ours.with_columns(scorer=pl.lit("other"))])
    rows = built(table=table, scores=["gpt"])["train"]
    assert set(rows.select("layer", "^score_.*$").rows()) == {(0, 0), (1, -1), (2, None)}
    pairs = built(table=table, scores=["gpt"], pairs="parent", layers=1)["train"]
    assert set(pairs.select("chosen_score_gpt", "rejected_score_gpt").rows()) == {(0, -1)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": "deper"}, "Did you mean 'deeper'"),
        ({"scores": ["gpt"]}, "no scores from 'gpt'"),
        ({"runs": "deeper", "layers": 1}, "nothing to train on"),
        ({"runs": "deeper", "layers": 1, "pairs": "across_sources"}, "nothing to train on"),
        ({"mixture": "weighted", "weights": {"model_single": 1}}, "has the method 'model_single'"),
    ],
)
def test_asking_for_what_is_not_there_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        built(**options)


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        (Building, {"mixture": "weighted"}, "needs `weights`"),
        (Building, {"per_source": 2}, "is for `mixture: per_source`"),
        (SplitSizes, {"train": 0.9}, "add up to 1.1"),
        (SplitSizes, {"test": 1.5}, "whole number"),
    ],
)
def test_wrong_options_are_explained(model, keys, message):
    with pytest.raises(SuiteError, match=message):
        validate(model, keys)


@pytest.mark.parametrize("pairs", ["none", "parent"])
def test_hugging_face_opens_the_files_with_their_splits(tmp_path, pairs):
    from datasets import load_dataset

    dataset = built(pairs=pairs)
    (folder := tmp_path / "dataset").mkdir()
    for name, content in dataset_files(dataset).items():
        (folder / name).write_bytes(content)
    loaded = load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))
    assert {name: rows.to_list() for name, rows in loaded.items()} == {
        name: table.to_dicts() for name, table in dataset.items()
    }
