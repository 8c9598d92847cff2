"""How often a sweep claims too much, on simulated predictions."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from assay.studies.cleaning.sweeping import Fitted
from assay.sweeps.ranking import is_beaten, rank
from assay_shared.records.cleaning import Arm

ROWS, SEEDS, REPETITIONS = 300, 5, 300
LABELS = np.arange(ROWS) % 2
TEST = pl.DataFrame({"cluster": np.arange(ROWS)})


def entrant(rng, accuracy, name="cleaner", baseline=None, disputed=()):
    """Its luck with the rows is shared by its seeds, and each seed has luck of its own."""
    luck = np.where(rng.random((SEEDS, ROWS)) < 0.7, rng.random(ROWS), rng.random((SEEDS, ROWS)))
    right = luck < accuracy + rng.normal(0, 0.01, (SEEDS, 1))
    measured = SimpleNamespace(
        plan=SimpleNamespace(margin=0.01),
        common_seeds=lambda *_: list(range(SEEDS)),
        predictions=lambda *_: np.where(right, LABELS, 1 - LABELS),
        rival_labels=lambda *_: disputed,
        labels=lambda _: LABELS,
        test=lambda _: TEST,
    )
    return Fitted(
        title="data",
        test_hash="rows",
        name=name,
        identity=rng.random(),
        score=right.mean(),
        costs={},
        baseline=baseline,
        measured=measured,
        arm=Arm("data", "none", name),
        probe="bag",
        metric="accuracy",
    )


def ranking(entrants):
    [found] = rank(enumerate(entrants, 1)).rankings
    return found


def test_of_two_equal_settings_one_rarely_wins():
    rng = np.random.default_rng(1)
    rankings = [ranking([entrant(rng, 0.8), entrant(rng, 0.8)]) for _ in range(3 * REPETITIONS)]
    assert 0 < np.mean([one.has_winner for one in rankings]) <= 0.05


def test_among_many_equal_settings_the_luckiest_is_rarely_said_to_beat_anything():
    rng, claims = np.random.default_rng(2), []
    for _ in range(REPETITIONS):
        baseline = entrant(rng, 0.8, "none")
        found = ranking([baseline, *(entrant(rng, 0.8, baseline=baseline) for _ in range(10))])
        effect = found.places[0].effect
        claims.append(
            (
                found.has_winner,
                any(map(is_beaten, found.places)),
                bool(effect and effect.verdict == "helped"),
                found.places[-1].lead.p_value < 0.05,
            )
        )
    *corrected, uncorrected = np.mean(claims, axis=0)
    assert max(corrected) <= 0.05
    assert uncorrected > 0.3


def test_among_many_harmful_settings_the_luckiest_is_rarely_said_to_do_no_harm():
    rng, verdicts = np.random.default_rng(5), []
    for _ in range(REPETITIONS):
        baseline = entrant(rng, 0.8, "none")
        found = ranking([entrant(rng, 0.789, baseline=baseline) for _ in range(10)])
        verdicts.append(found.places[0].effect.verdict)
    assert np.isin(verdicts, ["no_harm", "helped"]).mean() <= 0.025


def test_a_setting_that_is_much_better_wins():
    rng = np.random.default_rng(3)
    found = ranking([entrant(rng, accuracy) for accuracy in (0.7, 0.9, 0.7, 0.7)])
    assert (found.has_winner, found.places[0].settings) == (True, [2])


@pytest.mark.parametrize("doubter", [0, 1])
def test_a_win_must_hold_on_disputed_labels(doubter):
    rng = np.random.default_rng(4)
    other_labels = np.where(np.arange(ROWS) < ROWS / 2, LABELS, 1 - LABELS)
    found = ranking(
        entrant(rng, accuracy, disputed=[other_labels] if side == doubter else [])
        for side, accuracy in enumerate((0.9, 0.7))
    )
    assert found.places[1].lead.p_adjusted < 0.05
    assert not found.has_winner
