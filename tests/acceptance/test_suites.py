"""What a suite can say, and what is said when it is wrong."""

import json

import pytest

import assay
from assay.runs.submitting import dry_run
from assay_shared.suite_file import SuiteFile
from assay_workers.data.catalog import CATALOG
from assay_workers.studies.fluency.naming import check_names, dataset_for
from tests.suites import ROOT, command, write_suite

FLUENCY = ROOT / "suites/fluency.yaml"
START = "suite: s\ndatasets: [{name: d, train: train.csv}]\n"


def arms(suite):
    return [(arm.defects, arm.cleaner, arm.probe, arm.seeds) for arm in dry_run(suite).arms]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "seed: 3", r"line 3: seed: Unknown key 'seed'. Did you mean 'seeds'\?"),
        (
            START + "cleaners:\n- none\n- evidense",
            r"line 5: cleaners\[1\]: .*Did you mean 'evidence'",
        ),
        (START + "probes: [{name: bag, epoch: 3}]", r"probes\[0\].epoch: .*Did you mean 'epochs'"),
        (
            START + "defects: [{name: label_flips, rate: 20}]",
            r"defects\[0\].rate: .*equal to 1, not 20",
        ),
        (START + "cleaners: [{name: c, steps: [junk, validat]}]", r"steps\[1\]: .*'validate'"),
        (START + "protocol: {order: shufled}", r"protocol.order: .*Did you mean 'shuffled'"),
        (START + "seeds: [1, 1]", "1 is listed 2 times"),
        (START + "seeds: 0", "count from 1 to 1,000"),
        (START + "seeds: 3\nseeds: 5", "line 4: the key 'seeds' is given twice"),
        (START + "cleaners: [keep_first, random]", "no cleaner to match with `like`: 'evidence'"),
        (START + "cleaners: [{name: junk, as: none}]", "the baseline's"),
        (
            START + "cleaners: [{name: junk, as: x}, {name: validate, as: x}]",
            "Two different entries",
        ),
        (START + "cleaners: [missing:step]", "Cannot import missing:step"),
        (START + "compare: [{cleaner: evidence, baseline: majority}]", r"compare\[0\].baseline"),
        (START + "cleaners: [none]\ngate: no_harm", "nothing to gate"),
        (START + "matrix: [{dataset: e}]", r"matrix\[0\].dataset: The suite has no dataset 'e'"),
        ("suite: s\ndatasets: [ag_new]", "Did you mean 'ag_news'"),
        ("suite: s\ndatasets: [imdb, imdb]", "The name 'imdb' is used twice"),
        (
            "suite: s\ndatasets: [{name: d, train: no.csv}]",
            r"datasets\[0\].train: no.csv.*no such file",
        ),
        (
            "suite: s\ndatasets:\n- name: d\n  train: train.csv\n  label: lable",
            "line 5: .*Did you mean 'label'",
        ),
        ("suite: s\ndatasets: [{name: d, train: train.csv, config: x}]", "`config` is for the Hub"),
        ("datasets: [imdb]", "The key 'suite' is missing"),
        ("suite: [", "not valid YAML"),
        ("just words", "Expected keys with values"),
        ("", "is empty"),
        ("a: &a [*a]", "nested more than 32"),
        ("suite: !!python/name:os.system", "not valid YAML"),
    ],
)
def test_an_error_gives_its_place_and_its_remedy(tmp_path, text, message):
    suite = write_suite(tmp_path)
    suite.write_text(text)
    with pytest.raises(assay.InputError, match=message):
        dry_run(suite.relative_to(tmp_path))


def test_a_missing_extra_is_reported_with_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setattr("assay_shared.extras.find_spec", lambda _: None)
    with pytest.raises(assay.InputError, match=r"-m pip install 'assay-bench\[peers\]'"):
        dry_run(write_suite(tmp_path, cleaners=["cleanlab"]))


def test_the_defaults_are_evidence_on_two_probes_over_ten_seeds(tmp_path):
    suite = write_suite(tmp_path)
    suite.write_text(START)
    seeds = list(range(1, 11))
    assert arms(suite) == [
        ("none", c, p, seeds) for c in ("none", "evidence") for p in ("bag", "linear")
    ]


def test_a_matrix_runs_its_combinations_and_their_baselines(tmp_path):
    matrix = [
        {"defects": "classic", "cleaner": "majority", "probe": "linear", "seed": 7},
        {"dataset": "small"},
    ]
    assert arms(write_suite(tmp_path, matrix=matrix)) == [
        ("classic", "none", "linear", [7]),
        ("classic", "majority", "linear", [7]),
        ("none", "none", "bag", [1, 2]),
        ("none", "keep_first", "bag", [1, 2]),
    ]


def test_one_name_with_different_options_gives_different_arms(tmp_path):
    flips = [
        "label_flips",
        {"name": "label_flips", "rate": 0.1},
        {"name": "label_flips", "rate": 0.4, "as": "heavy"},
    ]
    names = [arm[0] for arm in arms(write_suite(tmp_path, defects=flips, cleaners=["none"]))]
    assert names == ["label_flips", "label_flips(rate=0.1)", "heavy"]


def test_a_dry_run_prints_the_plan_and_writes_nothing(tmp_path):
    write_suite(tmp_path, row_offset=100, row_limit=200)
    before = set(tmp_path.rglob("*"))
    home = {"ASSAY_HOME": str(tmp_path / "home")}
    plan = json.loads(
        command("submit", "suite.yaml", "--dry-run", "--json", cwd=tmp_path, **home).stdout
    )
    assert plan["datasets"][0]["train_rows"] + plan["datasets"][0]["test_rows"] == 200
    assert (
        "4 draws and 4 fits"
        in command("submit", "suite.yaml", "--dry-run", cwd=tmp_path, **home).stdout
    )
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "suite",
    sorted({*ROOT.glob("suites/*.yaml")} - {ROOT / "suites/sweep.yaml", FLUENCY}),
    ids=lambda path: path.name,
)
def test_every_shipped_suite_is_valid(suite):
    assert dry_run(suite).datasets


def test_the_fluency_suite_is_valid_short_of_the_data_and_models_that_its_plan_needs():
    with SuiteFile.read(FLUENCY).suite() as suite:
        check_names(suite)
        assert all(dataset_for(evaluator, suite.datasets) for evaluator in suite.evaluators)


def test_the_classic_suite_covers_the_catalog():
    assert [one.name for one in dry_run(ROOT / "suites/classic.yaml").datasets] == list(CATALOG)
