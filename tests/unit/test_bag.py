import numpy as np
import polars as pl
import pytest

from assay_workers.probes.bag import bag, to_bags
from assay_workers.text.luck import normal_rows, shuffles
from assay_workers.text.tokens import tokenize
from assay_workers.text.vocabulary import most_frequent
from benchmarks.generate import generate_rows
from benchmarks.parity import compare_with_torch, make_problem
from tests.tables import rows


@pytest.mark.parametrize(
    ("classes", "mean_words", "count"), [(2, 9, 1500), (4, 35, 1000), (3, 250, 450), (77, 12, 2000)]
)
def test_the_kernel_trains_as_pytorch_does(classes, mean_words, count):
    train = generate_rows(count, classes, seed=1, mean_words=mean_words)
    test = generate_rows(1000, classes, seed=2, mean_words=mean_words)
    parity = compare_with_torch(make_problem(train, test))
    assert parity.agreement >= 0.995
    assert parity.error < 0.01


def test_a_short_last_batch_and_empty_texts_train_as_in_pytorch():
    table = rows(*[(text, str(place % 3)) for place, text in enumerate(["", "a b", "b b c"] * 22)])
    assert compare_with_torch(make_problem(table, table)).error < 0.01


def test_the_seed_alone_decides_the_result():
    problem = make_problem(generate_rows(300, seed=1), generate_rows(300, seed=2))
    first, again, other = (bag(problem, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_other_texts_in_the_lexicon_do_not_change_a_prediction():
    train, test = generate_rows(300, seed=1), generate_rows(600, seed=2)
    fewer, more = (bag(make_problem(train, test.head(size)), seed=1) for size in (200, 600))
    assert np.array_equal(fewer, more[:200])


def test_rare_tokens_and_empty_texts_are_the_unknown_word():
    tokens = tokenize(pl.Series(["a a b", "", "a b c"]))
    bags = to_bags(tokens, most_frequent(tokens, limit=2))
    assert bags.words.tolist() == [1, 1, 2, 0, 1, 2, 0]
    assert bags.bounds.tolist() == [0, 3, 4, 7]


def test_taking_texts_out_leaves_the_others_in_their_order():
    tokens, kept = tokenize(generate_rows(200)["text"]), np.arange(0, 200, 2)
    whole, part = (
        shuffles(some, 3, np.random.default_rng(0)) for some in (tokens, tokens.take(kept))
    )
    assert [order[order % 2 == 0].tolist() for order in whole] == kept[part].tolist()
    assert len({tuple(order) for order in whole}) == 3


def test_copies_of_a_text_are_spread_over_the_epoch():
    [order] = shuffles(tokenize(pl.Series(["a", "b"] * 500)), 1, np.random.default_rng(0))
    assert sorted(order) == list(range(1000))
    assert 0.4 < np.mean(order[1:] % 2 == order[:-1] % 2) < 0.6


def test_embeddings_start_as_independent_normal_values():
    hashes = tokenize(pl.Series([f"w{number}" for number in range(5000)])).lexicon.hashes
    start = normal_rows(hashes, 64, np.random.default_rng(0))
    assert np.abs(np.cov(start.T) - np.eye(64)).max() < 0.1
    assert len(np.unique(start, axis=0)) == 5000
