"""Comparisons, controls, gates and versions."""

import polars as pl
import pytest

from benchmarks.generate import generate_rows
from tests.suites import accuracies, command, submit, write_suite

GIVEN_TEST = {"test": "test.csv"}


@pytest.fixture(autouse=True)
def _data(tmp_path):
    generate_rows(1200, classes=3).write_csv(tmp_path / "train.csv")
    generate_rows(1500, classes=3, seed=1).write_csv(tmp_path / "test.csv")


def verdicts(results):
    return {(one.defects, one.cleaner, one.baseline): one.verdict for one in results.headlines}


def test_controls_bracket_a_cleaner(tmp_path):
    results = submit(
        tmp_path,
        GIVEN_TEST,
        seeds=5,
        defects=["none", "classic"],
        cleaners=["evidence", "oracle", "random"],
        probes=["linear"],
        compare=[{"cleaner": "evidence", "baseline": "random"}],
    ).results
    found, scores = verdicts(results), accuracies(results)
    assert (
        found["classic", "evidence", "none"] == found["classic", "evidence", "random"] == "helped"
    )
    assert found["classic", "random", "none"] == "harmed"
    assert scores["classic", "oracle", "linear"] == scores["none", "none", "linear"]
    rows = {(arm.defects, arm.cleaner): arm.rows.values for arm in results.arms}
    assert rows["classic", "random"] == rows["classic", "evidence"]
    recovered = {one.cleaner: one.recovered for one in results.comparisons if one.recovered}
    assert recovered["oracle"] == pytest.approx(1)
    [hygiene] = [
        one for one in results.hygiene if (one.defects, one.cleaner) == ("classic", "evidence")
    ]
    assert {one.defect for one in hygiene.detection} == {"conflicts", "skew", "blanks"}
    assert all(one.precision > 0.6 and one.recall > 0.8 for one in hygiene.detection)


def test_a_cleaner_that_changes_nothing_has_no_difference_and_p_one(tmp_path):
    results = submit(tmp_path, seeds=5).results
    assert {(c.delta, c.ci_low, c.p_value, c.verdict) for c in results.comparisons} == {
        (0, 0, 1, "no_harm")
    }


def test_a_hundred_test_rows_are_inconclusive_and_say_what_they_could_detect(tmp_path):
    keys = {"sample": {"test_rows": 100}, "defects": ["blanks"], "probes": ["linear"]}
    [headline] = submit(tmp_path, GIVEN_TEST, seeds=10, **keys).results.headlines
    assert headline.verdict == "inconclusive"
    assert "could detect an effect of about" in headline.caveats[0]
    assert "more test rows" in headline.caveats[0]


def test_leakage_is_reported_as_inflation_against_the_same_data_without_it(tmp_path):
    leakage = {"name": "leakage", "rate": 0.5}
    results = submit(
        tmp_path, GIVEN_TEST, defects=[leakage], cleaners=["none"], probes=["linear"]
    ).results
    assert [(one.reference, one.ci_low > 0.02) for one in results.leakage] == [("none", True)] * 2


def test_the_summary_pools_recovery_over_datasets(tmp_path):
    datasets = [{"name": f"d{number}", "train": "train.csv", **GIVEN_TEST} for number in range(6)]
    keys = {
        "defects": ["none", "label_flips"],
        "cleaners": ["oracle"],
        "sample": {"train_rows": 600},
    }
    summary = submit(tmp_path, datasets=datasets, probes=["linear"], **keys).results.summary
    [flips] = [one for one in summary if (one.defects, one.metric) == ("label_flips", "accuracy")]
    assert (flips.wins, flips.losses, len(flips.datasets)) == (6, 0, 6)
    assert (flips.p_value, flips.recovered) == pytest.approx((2 / 64, 1))


@pytest.mark.parametrize(
    ("gate", "seeds", "status"),
    [
        ("no_harm", 5, 0),
        ({"min_gain": 0.01, "metric": "accuracy"}, 5, 0),
        ({"min_gain": 0.5}, 5, 1),
        ("no_harm", 3, 1),
    ],
)
def test_a_gate_sets_the_exit_status_and_asks_for_evidence(tmp_path, gate, seeds, status):
    write_suite(
        tmp_path,
        GIVEN_TEST,
        defects=["label_flips"],
        cleaners=["oracle"],
        probes=["linear"],
        gate=gate,
        seeds=seeds,
    )
    ended = command("submit", "suite.yaml", cwd=tmp_path)
    assert ended.returncode == status
    assert ("passed." if status == 0 else "failed.") in ended.stdout


def test_versions_share_a_test_set_that_none_of_them_trains_on(tmp_path):
    train, test = (pl.read_csv(tmp_path / name) for name in ("train.csv", "test.csv"))
    leaked = test.head(50).with_columns(pl.col("text").str.to_uppercase())
    pl.concat([train, leaked]).write_csv(tmp_path / "leaky.csv")
    first = train["label"][0]
    train.filter((pl.col("label") != first) | (pl.int_range(pl.len()) < 30)).write_csv(
        tmp_path / "thin.csv"
    )
    dataset = GIVEN_TEST | {"versions": {"leaky": "leaky.csv", "thin": "thin.csv"}}
    results = submit(tmp_path, dataset, seeds=5, cleaners=["none"], probes=["linear"]).results
    assert [version.test_rows_removed for version in results.datasets[0].versions] == [0, 50, 0]
    assert verdicts(results) == {
        ("none", "leaky", "none"): "no_harm",
        ("none", "thin", "none"): "harmed",
    }
    assert f"Recall fell for {first!r}" in results.headlines[1].caveats[-1]


def test_sampled_versions_that_share_their_rows_share_their_samples(tmp_path):
    pl.read_csv(tmp_path / "train.csv").reverse().write_csv(tmp_path / "reversed.csv")
    dataset = GIVEN_TEST | {"versions": {"reversed": "reversed.csv"}}
    results = submit(tmp_path, dataset, sample={"train_rows": 300}, cleaners=["none"]).results
    assert [one.delta for one in results.comparisons] == [0, 0]


def test_a_version_cannot_excuse_wrecked_labels_by_disputing_the_test(tmp_path):
    train = pl.read_csv(tmp_path / "train.csv")
    dataset = {"versions": {"wrecked": "wrecked.csv"}}
    first, second = train["label"].unique().sort()[:2]
    train.with_columns(pl.col("label").replace(first, second)).write_csv(tmp_path / "wrecked.csv")
    results = submit(tmp_path, dataset, seeds=5, cleaners=["none"]).results
    assert results.headlines[0].verdict == "harmed"


def test_a_rare_class_and_one_that_only_the_test_has_are_named(tmp_path):
    for file, label in (("train.csv", "rare"), ("test.csv", "unseen")):
        with (tmp_path / file).open("a") as rows:
            rows.write(f"a row that is {label},{label}\n")
    outcome = submit(
        tmp_path,
        GIVEN_TEST,
        sample={"train_rows": 100},
        cleaners=["evidence"],
        probes=["bag", "linear"],
    )
    notes = outcome.results.datasets[0].notes
    assert outcome.ok
    assert "all kept: 'rare'" in notes[0]
    assert "only the test rows have" in notes[1]
    assert "'unseen'" in notes[1]
