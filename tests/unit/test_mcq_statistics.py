"""The statistics of fixed models on the same questions, against scipy and statsmodels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar as their_mcnemar
from statsmodels.stats.proportion import proportion_confint

from assay_shared.statistics.paired import ALPHA, mcnemar
from assay_shared.statistics.position_bias import chi_square, expected_choices
from assay_shared.statistics.shares import paired_difference, wilson

OPTION_COUNTS = {
    "two": [2],
    "four": [4],
    "nearly all four": [3, *[4] * 30, 5],
    "two to thirteen": [2, 3, 4, 4, 4, 5, 5, 6, 7, 8, 10, 13],
    "seventy-seven": [77],
}


@given(st.integers(0, 100_000), st.integers(0, 100_000))
def test_wilson_agrees_with_statsmodels(right, wrong):
    asked = max(right + wrong, 1)
    expected = proportion_confint(right, asked, method="wilson")
    assert wilson(right, asked) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("asked", [1, 7, 50, 99_999])
def test_wilson_holds_a_score_of_none_or_all(asked):
    assert (wilson(0, asked)[0], wilson(asked, asked)[1]) == (0, 1)


@pytest.mark.parametrize(
    "counts",
    [(0, 1), (3, 3), (2, 9), (500, 524), (0, 1_024), (49_700, 50_300), (48_000, 52_000)],
)
def test_mcnemar_agrees_with_statsmodels_up_to_100_000_discordant_pairs(counts):
    expected = their_mcnemar([[0, counts[0]], [counts[1], 0]], exact=True).pvalue
    assert mcnemar(*counts) == pytest.approx(expected, rel=1e-8, abs=1e-300)


@pytest.mark.parametrize("pairs", [20, 200, 2_000])
@pytest.mark.parametrize("shares", [(0.01, 0.01), (0.2, 0.05), (0.4, 0.4), (0, 0.3)])
def test_the_interval_of_a_paired_difference_covers_the_truth(pairs, shares):
    runs = np.random.default_rng(0).multinomial(pairs, [*shares, 1 - sum(shares)], 3_000)
    ends = np.array([paired_difference(ours, theirs, pairs) for ours, theirs, _ in runs])
    truth = shares[0] - shares[1]
    covered = np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1]))
    assert 0.93 <= covered <= (0.97 if pairs == 2_000 else 1)


def simulate(rng, counts, questions, accuracy, leaning=0.0, right=None):
    """A model that knows some answers. Of its guesses, the share `leaning` is the first option."""
    options = rng.choice(counts, questions)
    right = rng.integers(options) if right is None else right
    guess = np.where(rng.random(questions) < leaning, 0, rng.integers(options))
    chosen = np.where(rng.random(questions) < accuracy, right, guess)
    return np.bincount(chosen, minlength=options.max()), expected_choices(options, right, chosen)


def flagged(runs, *world, **keys):
    rng = np.random.default_rng(1)
    tests = [chi_square(*simulate(rng, *world, **keys)) for _ in range(runs)]
    return np.mean([test is not None and test.p_value < ALPHA for test in tests])


def test_chi_square_agrees_with_scipy():
    observed, expected = simulate(np.random.default_rng(0), [3, 4, 5], 600, 0.5, leaning=0.1)
    theirs = stats.chisquare(observed, expected)
    assert chi_square(observed, expected) == pytest.approx((theirs.statistic, 4, theirs.pvalue))


def test_sparse_positions_are_pooled_and_too_few_answers_get_no_test():
    theirs = stats.chisquare([30, 10], [20, 20])
    assert chi_square([30, 8, 1, 1], [20, 17, 2, 1]).p_value == pytest.approx(theirs.pvalue)
    assert chi_square([8, 0, 0, 0], [2, 2, 2, 2]) is None


@pytest.mark.parametrize("counts", OPTION_COUNTS.values(), ids=OPTION_COUNTS)
@pytest.mark.parametrize(("questions", "accuracy"), [(40, 0), (500, 0), (500, 0.8)])
def test_at_most_7_percent_of_unbiased_runs_are_flagged(counts, questions, accuracy):
    assert flagged(1_000, counts, questions, accuracy) <= 0.07


def test_an_accurate_model_is_not_blamed_for_where_the_right_answers_fell():
    lopsided = np.repeat([0, 1, 2, 3], [140, 20, 20, 20])
    assert flagged(300, [4], 200, 0.9, right=lopsided) <= 0.07


@pytest.mark.parametrize("counts", OPTION_COUNTS.values(), ids=OPTION_COUNTS)
def test_a_model_that_guesses_the_first_option_is_flagged(counts):
    assert flagged(100, counts, 300, 0.5, leaning=0.8) >= 0.95
