import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score

from assay_shared.statistics.metrics import Tally, difference
from assay_shared.statistics.paired import Effect, mcnemar, two_way_t
from assay_shared.statistics.verdicts import common_ground, headline, holm, judge, signed_rank
from benchmarks.simulation import WORLDS, false_alarm_rate


def predictions(labels, accuracy, seeds, rng):
    return np.where(rng.random((seeds, len(labels))) < accuracy, labels, (labels + 1) % 3)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1))
def test_macro_f1_is_scikit_learns_over_the_classes_that_are_tested(pairs):
    labels, predicted = np.array(pairs).T
    expected = f1_score(
        labels, predicted, labels=np.unique(labels), average="macro", zero_division=0
    )
    assert Tally.of(labels, predicted, 5).score("macro_f1") == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
def test_the_rows_parts_add_up_to_the_difference(metric):
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 2000, p=[0.7, 0.2, 0.1])
    ours, theirs = (predictions(labels, accuracy, 1, rng)[0] for accuracy in (0.85, 0.75))
    delta, parts = difference(metric, labels, ours, theirs, 3)
    assert parts.sum() == pytest.approx(delta, rel=0.02)


@pytest.mark.parametrize("seeds", [5, 10])
@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
@pytest.mark.parametrize("world", WORLDS)
def test_at_most_seven_in_a_hundred_null_effects_are_called_real(world, metric, seeds):
    assert false_alarm_rate(WORLDS[world], metric, seeds, trials=1000) <= 0.07


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
def test_a_real_gain_is_found_and_lies_in_its_interval(metric):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=1000)
    ours, theirs = (predictions(labels, accuracy, 10, rng) for accuracy in (0.85, 0.80))
    effect = two_way_t(metric, labels, ours, theirs, np.arange(1000))
    assert judge(effect, effect.p_value, seeds=10, margin=0.01) == "helped"
    assert effect.interval[0] < 0.05 < effect.interval[1]


def test_copies_of_a_test_row_add_no_evidence():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=200)
    ours, theirs = (predictions(labels, accuracy, 5, rng) for accuracy in (0.85, 0.80))
    once = two_way_t("accuracy", labels, ours, theirs, np.arange(200))
    copies = (np.tile(values, 10) for values in (labels, ours, theirs, np.arange(200)))
    assert two_way_t("accuracy", *copies).p_value == pytest.approx(once.p_value)


@pytest.mark.parametrize(("rows", "verdict"), [(100, "inconclusive"), (2000, "no_harm")])
def test_equal_predictions_show_no_harm_only_on_enough_rows(rows, verdict):
    labels = np.arange(rows) % 3
    same = predictions(labels, 0.8, 10, np.random.default_rng(0))
    effect = two_way_t("accuracy", labels, same, same, np.arange(rows))
    assert (effect.delta, effect.p_value) == (0, 1)
    assert judge(effect, 1, seeds=10, margin=0.01) == verdict


def test_under_five_seeds_nothing_is_concluded():
    effect = Effect(0.2, 1e-6, 1e-6, 100)
    assert [judge(effect, 0, seeds, 0.01) for seeds in (4, 5)] == ["inconclusive", "helped"]


def test_holm_steps_down_and_never_reorders():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.parametrize("counts", [(0, 5), (7, 7), (12, 30), (49_600, 50_400)])
def test_mcnemar_is_the_exact_binomial_test(counts):
    assert mcnemar(*counts) == pytest.approx(stats.binomtest(counts[0], sum(counts)).pvalue)


def test_mcnemar_without_a_disagreement_is_one():
    assert mcnemar(0, 0) == 1


@pytest.mark.parametrize(
    ("accuracy", "macro_f1", "expected"),
    [
        (["no_harm", "no_harm"], ["helped", "no_harm"], "helped"),
        (["helped", "helped"], ["no_harm", "no_harm"], "no_harm"),
        (["helped", "inconclusive"], ["helped", "helped"], "inconclusive"),
        (["harmed", "inconclusive"], ["helped", "helped"], "harmed"),
    ],
)
def test_the_headline_is_as_weak_as_its_weakest_part(accuracy, macro_f1, expected):
    verdicts = [("accuracy", one) for one in accuracy] + [("macro_f1", one) for one in macro_f1]
    assert headline(verdicts) == expected


def test_doubt_only_weakens_a_verdict():
    assert common_ground("harmed", "helped") == "inconclusive"
    assert common_ground("inconclusive", "helped") == "inconclusive"
    assert common_ground("no_harm", "helped") == "no_harm"
    assert common_ground("harmed", "harmed") == "harmed"


def test_the_test_across_datasets_takes_six():
    assert signed_rank([0.1] * 5) is None
    assert signed_rank([0.1, 0.2, 0.3, 0.4, 0.5, 0.6]) == pytest.approx(2 / 64)
    assert signed_rank([0.0] * 6) == 1
