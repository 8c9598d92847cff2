"""Detaching, interrupting, resuming and cancelling runs, with no fleet."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

import assay
from benchmarks.generate import generate_rows
from tests.rig import has_ended, start, wait_for
from tests.suites import command, records, submit, write_suite

# A step that does what a file beside it says, and notes each process that it runs in.
STEP = """
import os, pathlib, subprocess, time

def moody(rows):
    here = pathlib.Path(__file__).parent
    if (here / "hang").exists():
        helper = subprocess.Popen(["sleep", "600"])
        (here / f"{helper.pid}.pid").touch()
        (here / f"{os.getpid()}.pid").touch()
    while (here / "hang").exists():
        time.sleep(0.02)
    if (here / "fail").exists():
        raise ValueError("Not today.")
    try:
        (here / "fail once").unlink()
    except FileNotFoundError:
        return rows.head(300)
    raise ValueError("Not yet.")
"""
MOODY = {"cleaners": ["keep_first", "steps:moody"], "seeds": 1, "dataset": {"test": "test.csv"}}


@pytest.fixture(autouse=True)
def _moody_step(tmp_path):
    (tmp_path / "steps.py").write_text(STEP)
    generate_rows(100, classes=3, seed=1).write_csv(tmp_path / "test.csv")
    yield
    (tmp_path / "hang").unlink(missing_ok=True)
    sys.modules.pop("steps", None)


def hanging(folder):
    """The ids of the step's process and of the one that it started."""
    wait_for(lambda: len(list(folder.glob("*.pid"))) == 2, "the step")
    return [int(file.stem) for file in folder.glob("*.pid")]


def wait_until_gone(pids):
    wait_for(lambda: all(map(has_ended, pids)), "the step's processes to end", seconds=30)


def status(folder):
    return json.loads(command("status", "--json", cwd=folder).stdout)


def test_resuming_retries_what_failed_and_keeps_the_rest(tmp_path):
    (tmp_path / "fail").touch()
    first = submit(tmp_path, **MOODY)
    assert [one.state for one in first.results.failures] == ["failed", "skipped"]
    before = records(first.folder, "fit")

    (tmp_path / "fail").unlink()
    second = assay.resume(first.results.run_id[-6:])
    assert (second.ok, second.folder) == (True, first.folder)
    assert records(second.folder, "fit")[:-1] == before
    moody = [one for one in status(tmp_path)["attempts"] if one["unit"].endswith("moody")]
    assert [one["outcome"] for one in moody] == ["failed", "done"]
    assert "Not today." in moody[0]["error"]


def test_resuming_does_not_mix_two_versions_of_a_plug_in(tmp_path):
    (tmp_path / "fail").touch()
    submit(tmp_path, **MOODY)
    (tmp_path / "steps.py").write_text("def moody(rows): return rows")
    assert "Submit the suite again" in assay.resume("last").results.failures[0].error
    assert submit(tmp_path, **MOODY).ok


def test_a_suite_may_ask_for_retries(tmp_path):
    (tmp_path / "fail once").touch()
    assert submit(tmp_path, **MOODY, retries=1, backoff_seconds=0).ok
    assert not (tmp_path / "fail once").exists()


def test_a_unit_past_its_time_limit_is_killed_with_all_that_it_started(tmp_path):
    submit(tmp_path, **MOODY)  # So that nothing is compiled under the limit.
    (tmp_path / "hang").touch()
    outcome = submit(tmp_path, **MOODY | {"cleaners": ["steps:moody"]}, time_limit_seconds=8)
    assert "stopped after 8 s" in outcome.results.failures[0].error
    assert [arm.cleaner for arm in outcome.results.arms] == ["none"]
    wait_until_gone(hanging(tmp_path))


def test_failing_fast_trains_nothing_after_a_failure(tmp_path):
    (tmp_path / "fail").touch()
    ended = command("submit", write_suite(tmp_path, **MOODY), "--fail-fast", cwd=tmp_path)
    assert ended.returncode == 1
    assert "first failure" in ended.stdout
    assert status(tmp_path)["units"]["fit"]["done"] == 0


def test_ctrl_c_stops_a_run_and_says_how_to_resume_it_from_anywhere(tmp_path):
    (tmp_path / "hang").touch()
    with start("submit", write_suite(tmp_path, **MOODY), "--output=out", cwd=tmp_path) as process:
        step = hanging(tmp_path)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)
    assert process.returncode == 130
    wait_until_gone(step)
    assert status(tmp_path)["state"] == "interrupted"

    (tmp_path / "hang").unlink()
    advice = errors.split("To carry on: assay ")[1].split()
    assert command(*advice, cwd=Path(os.environ["ASSAY_HOME"])).returncode == 0
    assert len(records(tmp_path / "out", "fit")) == 3


def test_a_run_goes_on_when_its_terminal_closes(tmp_path):
    (tmp_path / "hang").touch()
    with start("submit", write_suite(tmp_path, **MOODY), "--output=out", cwd=tmp_path) as process:
        hanging(tmp_path)
        process.send_signal(signal.SIGHUP)
        process.stdout.close(), process.stderr.close()
        (tmp_path / "hang").unlink()
    assert len(records(tmp_path / "out", "fit")) == 3


def test_a_detached_run_can_be_followed_cancelled_and_reported(tmp_path):
    (tmp_path / "hang").touch()
    suite = write_suite(tmp_path, **MOODY)
    run_id = command("submit", suite, "--detach", "--output=out", cwd=tmp_path).stdout.strip()
    step = hanging(tmp_path)
    [listed] = json.loads(command("runs", "--json", cwd=tmp_path).stdout)
    assert (listed["run_id"], listed["state"], listed["stage"]) == (run_id, "running", "clean")
    assert "has not ended" in command("report", run_id, cwd=tmp_path).stderr

    assert command("cancel", run_id, cwd=tmp_path).returncode == 0
    wait_until_gone(step)
    assert status(tmp_path)["state"] == "cancelled"
    reported = command("report", "--output=again", cwd=tmp_path)
    assert (reported.returncode, "was cancelled" in reported.stdout) == (1, True)
    assert records(tmp_path / "again", "dataset")


def test_a_report_does_not_replace_that_of_another_run_unasked(tmp_path):
    suite = write_suite(tmp_path)
    first = assay.submit(suite, output="out").results.run_id
    second = assay.submit(suite, output="out", overwrite=True).results.run_id
    with pytest.raises(assay.InputError, match="not empty"):
        assay.resume(first)
    assert records(tmp_path / "out")[0]["run_id"] == second


@pytest.mark.parametrize("name", ["last", "nothing", "%", ""])
def test_a_run_that_is_not_there_is_a_clear_error(name):
    with pytest.raises(assay.InputError, match="The ledger has no run"):
        assay.resume(name)


def test_the_doctor_names_a_store_that_cannot_be_written(tmp_path):
    assert command("doctor", cwd=tmp_path).returncode == 0
    ended = command(
        "doctor", "--json", cwd=tmp_path, ASSAY_ARTIFACTS_URL=str(tmp_path / "steps.py")
    )
    grades = {one["subject"]: one["grade"] for one in json.loads(ended.stdout)}
    assert (ended.returncode, grades["store"], grades["database"]) == (1, "problem", "ok")
