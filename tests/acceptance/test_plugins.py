"""Other people's cleaners, defects and probes."""

import sys
from importlib.metadata import entry_points

import pytest

import assay
from tests.suites import command, install_cleaner, records, submit, write_suite

PLUGINS = """
import os
import numpy as np
import polars as pl
from assay_workers.defects.damage import added
from limits import LONGEST

def short(rows, *, least: int = 0):
    print("chatter")
    return rows.filter(pl.col("text").str.len_chars().is_between(least, LONGEST))

def raises(rows):
    raise ValueError("no luck")

def crashes(rows):
    os._exit(9)

def exits(rows):
    raise SystemExit(0)

def invents(rows):
    return rows.with_columns(row=pl.col("row") + 10**6)

def drops_all(rows):
    return rows.clear()

def peeks(rows, *, truth):
    return rows

def shouting(rows, *, rng):
    return added(rows.head(10).with_columns(pl.col("text").str.to_uppercase()))

type Weights = list[Array]

def typed(
    rows: Frame, *, most: float = float("inf"), sizes=(1, 2), key=len,
    quoted: "Array" = None, bare: Array | None = None, aliased: Weights | None = None,
):
    assert (most, sizes, key) == (float("inf"), (1, 2), len)
    return rows

def first_class(problem):
    return np.zeros(len(problem.test), int)
"""


@pytest.fixture(autouse=True)
def _plugins(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # The tests edit files within a second.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "mine.py").write_text(PLUGINS)
    (tmp_path / "limits.py").write_text("LONGEST = 200")
    yield
    for module in ("mine", "limits"):
        sys.modules.pop(module, None)


def test_a_cleaner_a_kind_of_defects_and_a_probe_can_be_the_users_own(tmp_path):
    cleaner = {"name": "mine:short", "least": 100}
    outcome = submit(
        tmp_path,
        seeds=1,
        defects=["mine:shouting"],
        cleaners=[cleaner],
        probes=["mine:first_class"],
    )
    baseline, cleaned = outcome.results.arms
    assert baseline.rows.mean == outcome.results.datasets[0].train_rows + 10 > cleaned.rows.mean
    assert baseline.accuracy.mean == cleaned.accuracy.mean < 0.5


def test_a_plug_in_that_fails_takes_only_its_own_arm_down(tmp_path):
    broken = {
        "mine:raises": "mine:raises raised ValueError: no luck (mine.py, line 13)",
        "mine:crashes": "died with status 9",
        "mine:invents": "returned rows that it was not given",
        "mine:drops_all": "dropped all",
    }
    write_suite(tmp_path, seeds=1, cleaners=["mine:short", *broken])
    ended = command("submit", "suite.yaml", "--output", "out", "--json", cwd=tmp_path)
    results = assay.Results.model_validate_json(ended.stdout)
    assert (ended.returncode, results.status, "Traceback" in ended.stderr) == (1, "partial", False)
    assert [arm.cleaner for arm in results.arms] == ["none", "mine:short"]
    errors = {failure.unit: failure.error for failure in results.failures}
    for name, complaint in broken.items():
        assert complaint in errors[f"clean small seed 1 none/{name}"]
        assert (
            errors[f"fit small seed 1 none/{name} bag"]
            == f"It needs: clean small seed 1 none/{name}."
        )
        assert f"clean small seed 1 none/{name}" in (tmp_path / "out/REPORT.md").read_text()
    assert records(tmp_path / "out", "run")[0]["status"] == "partial"


def test_an_edit_to_what_a_plug_in_imports_is_not_answered_from_the_store(tmp_path):
    before = submit(tmp_path, seeds=1, cleaners=["mine:short"]).results.arms[1].rows.mean
    (tmp_path / "limits.py").write_text("LONGEST = 150")
    assert submit(tmp_path, seeds=1, cleaners=["mine:short"]).results.arms[1].rows.mean < before


def test_a_plug_ins_defaults_reach_it_as_they_are(tmp_path):
    assert submit(tmp_path, seeds=1, cleaners=["mine:typed"]).ok


def test_a_plug_ins_options_are_checked_before_the_run(tmp_path):
    with pytest.raises(assay.InputError, match="Did you mean 'least'"):
        submit(tmp_path, cleaners=[{"name": "mine:short", "leest": 1}])


def test_an_entry_point_is_not_passed_over_for_a_built_in_of_its_name(tmp_path, monkeypatch):
    install_cleaner(tmp_path, "junk", "def junk(rows): return rows")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("assay_workers.plugins._installed", lambda group: entry_points(group=group))
    with pytest.raises(assay.InputError, match="could be junk_plugin:junk or Assay's own"):
        submit(tmp_path, cleaners=[{"name": "own", "steps": ["junk"]}])


def test_a_step_that_exits_does_not_pass_for_done(tmp_path):
    write_suite(tmp_path)
    with pytest.raises(assay.AssayError, match="mine:exits raised SystemExit"):
        assay.clean("train.csv", cleaner="mine:exits")


def test_a_plug_in_cannot_ask_which_rows_are_defects(tmp_path):
    with pytest.raises(assay.InputError, match="Only Assay's own controls"):
        submit(tmp_path, cleaners=["mine:peeks"])
