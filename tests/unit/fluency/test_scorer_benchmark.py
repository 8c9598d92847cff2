import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from assay_shared.statistics import ranks
from assay_shared.statistics.jackknife import deal, jackknife
from assay_workers.fluency.benchmark import benchmark, mean_ranks
from assay_workers.fluency.cases import own_cases


def scored(values):
    texts = pl.Series(range(len(values)), dtype=pl.Int64).cast(pl.String)
    return pl.DataFrame({"text": texts, "score": pl.Series(values, dtype=pl.Float64)})


def rated(ratings):
    return scored(ratings).rename({"score": "rating"}).with_row_index("cluster")


def values(found, scorer):
    return {one.metric: one.value for one in found.figures if one.scorer == scorer}


def test_correlations_are_scipys_with_ties_on_both_sides():
    rng = np.random.default_rng(0)
    ratings = rng.integers(0, 4, 40)
    scores = ratings + rng.integers(0, 5, 40)
    found = benchmark(rated(ratings), {"a": scored(scores), "flat": scored([1] * 40)}, 0)
    expected = stats.spearmanr(ratings, scores)[0], stats.kendalltau(ratings, scores)[0]
    assert tuple(values(found, "a").values()) == pytest.approx(expected)
    assert values(found, "flat") == {"spearman": 0, "kendall": 0}
    assert all(one.ci_low < one.value < one.ci_high for one in found.figures)
    first = found.differences[0]
    assert (first.scorer, first.baseline, first.delta) == ("a", "flat", pytest.approx(expected[0]))
    assert first.p_adjusted < 0.01


def test_a_tie_is_half_right_and_a_pair_without_a_finite_score_is_lost():
    pairs = pl.DataFrame({"chosen": list("0012345x"), "rejected": list("10011111")})
    scores = scored([2, 1, float("inf"), float("nan"), None, 3])
    found = benchmark(pairs.with_row_index("cluster"), {"a": scores}, 0)
    assert values(found, "a") == {"strict_accuracy": 2 / 8, "tie_aware_accuracy": 2.5 / 8}
    assert (found.rows, found.unscored) == (8, {"a": 4})


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.sets(st.integers(0, 10), min_size=1))
def test_failing_on_any_texts_costs_a_perfect_scorer(failed):
    scores = [None if place in failed else place for place in range(11)]
    found = benchmark(rated(range(11)), {"a": scored(scores)}, 0)
    assert found.unscored == {"a": len(failed)}
    assert max(values(found, "a").values()) < 0.9


def test_a_scorer_that_scores_nothing_is_the_worst_possible():
    found = benchmark(rated([1, 2, 2, 3, 5]), {"a": scored([])}, 0)
    assert values(found, "a") == pytest.approx({"spearman": -1, "kendall": -1})


def test_equal_scorers_do_not_differ_and_a_perfect_one_is_still_uncertain():
    found = benchmark(rated(range(9)), {"a": scored(range(9)), "b": scored(range(9))}, 0)
    assert {(one.delta, one.p_value) for one in found.differences} == {(0, 1)}
    assert all(one.ci_low < 0.9 for one in found.figures)


@pytest.mark.parametrize("cases", [rated([]), rated([1]), rated([2, 2, 2])])
def test_too_little_to_measure_gives_no_figures(cases):
    found = benchmark(cases, {"a": scored([1, 2, 3])}, 0)
    assert (found.rows, found.figures, found.headline("a")) == (len(cases), [], None)


def test_scorers_rank_by_weighted_mean_rank_and_weight_zero_has_no_say():
    scores = {"up": scored([1, 2, 3]), "flat": scored([0, 0, 0]), "down": scored([3, 2, 1])}
    up, down = (benchmark(rated(order), scores, 0) for order in ([1, 2, 3], [3, 2, 1]))
    ranked = mean_ranks(list(scores), [up, down, up], [1, 3, 0])
    assert list(ranked.items()) == [("down", 1.5), ("flat", 2), ("up", 2.5)]
    assert list(mean_ranks(list(scores), [up, down], [1, 1])) == list(scores)


def test_built_rows_are_rated_by_layer_and_clustered_by_source():
    built = pl.DataFrame({"text": list("0123"), "layer": [0, 1, 0, 2], "source": list("aabb")})
    found = benchmark(own_cases(built), {"a": scored([5, 3, 5, 1])}, 0)
    assert (found.clusters, found.headline("a").value) == (2, pytest.approx(1))


@pytest.mark.parametrize("clusters", [15, 150])
def test_intervals_of_accuracy_cover_the_truth_when_pairs_come_in_clusters(clusters):
    rng, covered = np.random.default_rng(0), []
    for seed in range(250):
        cluster = np.arange(clusters).repeat(rng.integers(1, 12, clusters))
        folds = deal(cluster, seed)
        ours, theirs = (
            jackknife(lambda rows, won=won: won[rows].sum() / rows.sum(), folds)
            for won in rng.random(len(cluster)) < rng.beta(1.6, 0.4, (2, clusters))[:, cluster]
        )
        low, high = ours.interval(0)
        covered.append((low <= 0.8 <= high, ours.minus(theirs).p_value > 0.05))
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.035)


def test_intervals_of_a_correlation_cover_the_truth():
    rng, covered = np.random.default_rng(0), []
    truth = 6 / np.pi * np.arcsin(0.6 / 2)  # Spearman's, for normals that correlate by 0.6.
    for seed in range(100):
        sides = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 30).repeat(3, axis=0).T
        folds = deal(np.arange(30).repeat(3), seed)
        found = jackknife(lambda rows, sides=sides: ranks.spearman(*sides[:, rows]), folds)
        low, high = found.interval(-1)
        covered.append(low <= truth <= high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.045)
