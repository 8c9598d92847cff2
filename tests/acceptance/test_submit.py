"""`assay submit`, from a suite to the output folder."""

import json
import subprocess
import sys

import polars as pl
import pytest

import assay
from benchmarks.generate import generate_rows
from tests.suites import ROOT, accuracies, command, records, submit, write_suite

SPREAD = {"mean", "std", "min", "max", "values"}


def test_the_quickstart_finds_that_evidence_helps_and_keep_first_does_not(tmp_path):
    ended = command("submit", ROOT / "suites/quickstart.yaml", cwd=tmp_path)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert "On tickets with classic defects, evidence helped" in ended.stdout
    assert "keep_first helped" not in ended.stdout
    [output] = (tmp_path / "assay-output").iterdir()
    assert {"report.html", "REPORT.md", "results.json", "measurements.jsonl"} <= {
        p.name for p in output.iterdir()
    }


def test_results_and_measurements_keep_the_public_contract(tmp_path):
    outcome = submit(tmp_path, defects=["none", "classic"], tags={"team": "search", "try": 2})
    results = json.loads((outcome.folder / "results.json").read_text())
    assert (results["status"], results["failures"], results["audits"]) == ("completed", [], [])
    assert {"name", "train_rows", "test_rows", "classes"} <= results["datasets"][0].keys()
    assert all(
        arm[key].keys() == SPREAD
        for arm in results["arms"]
        for key in ("rows", "accuracy", "macro_f1", "train_seconds")
    )
    mean = {(arm["defects"], arm["cleaner"]): arm["accuracy"]["mean"] for arm in results["arms"]}
    [damaged] = [
        c for c in results["comparisons"] if (c["defects"], c["metric"]) == ("classic", "accuracy")
    ]
    assert damaged["delta"] == pytest.approx(
        mean["classic", "keep_first"] - mean["classic", "none"]
    )
    assert damaged["ci_low"] < damaged["delta"] < damaged["ci_high"]
    assert damaged["p_value"] <= damaged["p_adjusted"]

    lines = records(outcome.folder)
    assert {line["record_type"] for line in lines} == {
        "run",
        "stage",
        "dataset",
        "hygiene",
        "dispute",
        "fit",
    }
    for line in lines:
        assert (line["schema_version"], line["run_id"]) == (1, results["run_id"])
        assert line["tags"] == {"team": "search", "try": 2}
        assert line["time"].endswith("Z")


def test_one_thread_or_four_give_the_same_predictions(tmp_path):
    write_suite(tmp_path, defects=["classic"], cleaners=["evidence"], probes=["bag", "linear"])
    found = []
    for threads in ("1", "4"):
        limits = dict.fromkeys(
            ("ASSAY_THREADS", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"), threads
        )
        command(
            "submit",
            "suite.yaml",
            "--output",
            threads,
            cwd=tmp_path,
            ASSAY_HOME=f"home{threads}",
            **limits,
        )
        found.append(sorted(record["predictions"] for record in records(tmp_path / threads, "fit")))
    assert len(found[0]) == 8
    assert found[0] == found[1]


def test_a_seeds_result_does_not_depend_on_what_else_is_run(tmp_path, monkeypatch):
    keys = {"sample": {"train_rows": 200}}
    alone = accuracies(submit(tmp_path, seeds=[5], defects=["classic"], **keys).results)
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "another"))
    among = submit(
        tmp_path,
        seeds=[9, 5],
        defects=["junk", "classic"],
        cleaners=["majority", "keep_first"],
        **keys,
    )
    assert alone == {arm: accuracies(among.results)[arm][1:] for arm in alone}


def test_identical_work_is_done_once_and_a_change_is_never_answered_from_the_store(tmp_path):
    def reused(**keys):
        return [arm.reused_fits for arm in submit(tmp_path, **keys).results.arms]

    assert reused() == [0, 2]  # keep_first finds nothing to drop.
    assert reused() == [2, 2]
    assert reused(seeds=3) == [2, 3]
    assert reused(probes=[{"name": "bag", "epochs": 2}]) == [0, 2]
    generate_rows(600, classes=3, seed=1).write_csv(tmp_path / "train.csv")
    assert reused() == [0, 2]


@pytest.mark.parametrize(
    ("key", "value"), [("order", "appended"), ("vocabulary", "source"), ("tokenizer", "ascii")]
)
def test_each_protocol_option_changes_the_result(tmp_path, key, value):
    table = generate_rows(600, classes=3).with_columns(pl.col("text").str.replace_all("a", "ä"))
    table.write_csv(tmp_path / "train.csv")
    defects = [{"name": "both", "steps": ["classic", "junk"]}]
    default, changed = (
        accuracies(submit(tmp_path, defects=defects, protocol=p).results)
        for p in ({}, {key: value})
    )
    assert default != changed


@pytest.mark.parametrize(("overlap", "scored"), [("drop", 90), ("keep", 100)])
def test_test_rows_that_are_in_train_are_counted_and_by_default_not_scored(
    tmp_path, overlap, scored
):
    test = generate_rows(100, classes=3, seed=1)
    test.write_csv(tmp_path / "test.csv")
    pl.concat([generate_rows(500, classes=3), test.head(10)]).write_csv(tmp_path / "train.csv")
    keys = {"sample": {"train_rows": 30}, "protocol": {"test_overlap": overlap}}
    [dataset] = submit(tmp_path, {"test": "test.csv"}, **keys).results.datasets
    assert (dataset.test_overlap, dataset.test_rows) == (10, scored)


def test_the_rows_of_a_run_can_be_had_as_files(tmp_path):
    generate_rows(600, classes=3).with_row_index("key", 1001).write_csv(tmp_path / "train.csv")
    outcome = submit(tmp_path, {"id": "key"}, defects=["classic"])
    assert (
        command(
            "rows", outcome.results.run_id, "--output", "rows", "--seed", 2, cwd=tmp_path
        ).returncode
        == 0
    )
    kept, changes, predictions = (
        pl.read_csv(tmp_path / f"rows/small/classic/keep_first/seed-2.{kind}.csv")
        for kind in ("kept", "changes", "bag.predictions")
    )
    damaged, cleaned = outcome.results.arms
    assert (len(kept), len(kept) + len(changes)) == (cleaned.rows.values[1], damaged.rows.values[1])
    assert set(changes.select("step", "reason").rows()) == {
        ("validate", "empty_text"),
        ("exact_duplicates", "duplicate"),
    }
    assert (predictions["id"] == predictions["row"] + 1000).all()
    assert (predictions["label"] == predictions["predicted"]).mean() == cleaned.accuracy.values[1]
    assert set(kept["id"]).isdisjoint(predictions["id"])


class TestOutputFolder:
    def test_one_that_is_not_empty_is_refused(self, tmp_path):
        submit(tmp_path)
        ended = command("submit", "suite.yaml", "--output", "out", cwd=tmp_path)
        assert (ended.returncode, "--overwrite" in ended.stderr) == (2, True)

    def test_overwrite_leaves_the_users_files(self, tmp_path):
        first = submit(tmp_path)
        (first.folder / "notes.txt").write_text("mine")
        second = submit(tmp_path)
        assert (first.folder / "notes.txt").read_text() == "mine"
        assert {line["run_id"] for line in records(first.folder)} == {second.results.run_id}

    def test_a_users_file_with_one_of_assays_names_is_not_replaced(self, tmp_path):
        (tmp_path / "out").mkdir()
        (tmp_path / "out/REPORT.md").write_text("mine")
        with pytest.raises(assay.InputError, match=r"REPORT\.md is not as Assay wrote it"):
            submit(tmp_path)
        assert (tmp_path / "out/REPORT.md").read_text() == "mine"


def test_the_main_job_loads_no_heavy_library(tmp_path):
    write_suite(tmp_path, cleaners=["evidence"], probes=["bag", "linear"])
    script = "import sys, assay; assert assay.submit('suite.yaml').ok; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"torch", "sklearn", "datasets", "pandas", "celery"}.isdisjoint(loaded)


def test_help_loads_no_numerical_library():
    script = "import sys, assay.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"numpy", "polars", "pydantic", "sqlalchemy"}.isdisjoint(loaded)
