"""A real suite on a real fleet, under faults. `make chaos` runs this for many rounds."""

import json
import os
import random
import shutil
import signal
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import pytest

from benchmarks.generate import generate_rows
from tests.chaos.faults import FAULTS, Target, messages_twice, random_mix
from tests.rig import Rig, start, wait_for
from tests.suites import command, install_cleaner, records, write_suite

SUITE = {
    "dataset": {"test": "test.csv"},
    "rows": 4000,
    "sample": {"train_rows": 2000},
    "seeds": 4,
    "defects": ["classic"],
    "cleaners": ["keep_first", "majority"],
    "probes": ["bag", "linear"],
}
UNITS_BEFORE_THE_LAST_FITS = 22
TRIES = 5
CRASH = """
import os, signal

def crash(rows):
    os.kill(os.getppid(), signal.SIGKILL)
"""
NAMES = ("record_type", "stage", "dataset", "defects", "cleaner", "seed", "probe")
METRICS = ("accuracy", "macro_f1", "rows", "predictions", "hygiene", "kept", "test")


def pytest_generate_tests(metafunc):
    metafunc.parametrize("round", range(1, metafunc.config.getoption("rounds") + 1))


def measured(folder):
    """Each record's metrics, by what it is a record of. Artifacts are named by their content."""
    found = [
        (tuple(map(one.get, NAMES)), [one.get(key) for key in METRICS]) for one in records(folder)
    ]
    assert max(Counter(name for name, _ in found).values()) == 1
    return dict(found)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chaos")
    generate_rows(500, classes=3, seed=1).write_csv(folder / "test.csv")
    write_suite(folder, **SUITE)
    return folder


@pytest.fixture(scope="module")
def expected(folder):
    alone = dict.fromkeys(("ASSAY_BROKER_URL", "ASSAY_DATABASE_URL", "ASSAY_ARTIFACTS_URL"), "")
    home = str(folder / "home")
    ended = command("submit", "suite.yaml", "--output=calm", cwd=folder, ASSAY_HOME=home, **alone)
    assert ended.returncode == 0, ended.stderr
    return measured(folder / "calm")


@pytest.fixture(scope="module")
def rig(installed, folder):
    installed("redis-server"), installed("initdb")
    install_cleaner(folder, "crash", CRASH)
    (folder / "switches").mkdir()
    with Rig(folder) as rig:
        faulty = {
            "PYTHONPATH": os.pathsep.join([str(folder), str(Path(__file__).parent / "site")]),
            "CHAOS_SWITCHES": str(folder / "switches"),
        }
        for name in ("worker-1", "worker-2"):
            rig.start_worker(name, **faulty)
        yield rig


def submit(rig, suite, output, rng):
    """From an empty store, once both workers are up."""
    shutil.rmtree(rig.folder / "artifacts", ignore_errors=True)
    for switch in (rig.folder / "switches").iterdir():
        switch.unlink()
    wait_for(rig.has_workers_ready, "the workers")
    before = rig.query("SELECT id FROM runs")
    coordinator = start("submit", suite, "--output", output, cwd=rig.folder, **rig.settings)
    [(run_id,)] = wait_for(lambda: {*rig.query("SELECT id FROM runs")} - {*before}, "the run")
    return Target(rig, run_id, coordinator, rng)


def see_to_its_end(target, output):
    wait_for(target.has_ended, "the run to end by itself")
    _, errors = target.coordinator.communicate(timeout=60)
    assert "Traceback" not in errors
    if target.coordinator.returncode == -signal.SIGKILL:
        assert target.rig.command("report", target.run_id, cwd=output.parent).returncode == 0
    assert target.count("pending", "waiting", "running") == 0
    query = "SELECT unit_id, outcome FROM attempts WHERE run_id = %s"
    attempts = target.rig.query(query, target.run_id)
    done = [unit for unit, outcome in attempts if outcome == "done"]
    assert len(done) == len(set(done)) == target.count("done")
    assert sum("/report/" in unit for unit in done) == 1
    assert all(outcome for _, outcome in attempts)
    return json.loads((output / "results.json").read_text())


@pytest.mark.parametrize("fault", [*FAULTS, random_mix], ids=lambda fault: fault.__name__)
def test_a_run_ends_as_if_nothing_had_happened(rig, expected, tmp_path, fault, round):
    rng = random.Random(f"{fault.__name__} {round}")
    for number in range(TRIES):
        output = tmp_path / str(number)
        target = submit(rig, rig.folder / "suite.yaml", output, rng)
        late = fault not in (messages_twice, random_mix)
        moment = rng.randrange(UNITS_BEFORE_THE_LAST_FITS) if late else 0
        wait_for(lambda: target.count("done") >= moment, "the moment")  # noqa: B023
        hit = fault(target)
        assert see_to_its_end(target, output)["status"] == "completed"
        assert measured(output) == expected
        if hit:
            return
    pytest.fail(f"{TRIES} runs ended before the fault could strike.")


def test_a_unit_that_always_crashes_fails_alone(rig, expected, tmp_path, round):
    matrix = [{"cleaner": SUITE["cleaners"]}, {"cleaner": "crash", "seed": 1 + round % 4}]
    shutil.copy(rig.folder / "test.csv", tmp_path)
    suite = write_suite(tmp_path, **SUITE, matrix=matrix)
    target = submit(rig, suite, tmp_path / "out", random.Random(round))
    results = see_to_its_end(target, tmp_path / "out")
    assert (results["status"], target.coordinator.returncode) == ("partial", 1)
    assert all("crash" in failure["unit"] for failure in results["failures"])
    assert "worker was lost" in results["failures"][0]["error"]
    assert measured(tmp_path / "out") == expected


def test_an_embedded_run_survives_being_killed_again_and_again(folder, expected, tmp_path, round):
    rng, ledger = random.Random(round), Path(os.environ["ASSAY_HOME"], "ledger.sqlite")

    def query(statement):
        address = f"file:{ledger}?mode=ro"
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as db:
            return db.execute(statement).fetchall()
        return []

    arguments = ["submit", folder / "suite.yaml", "--output", "out"]
    for moment in sorted(rng.sample(range(1, UNITS_BEFORE_THE_LAST_FITS), 2)):
        with start(*arguments, cwd=tmp_path) as process:
            done = "SELECT id FROM units WHERE state = 'done'"
            wait_for(lambda: len(query(done)) >= moment, "the moment")  # noqa: B023
            process.kill()
        arguments = ["resume", "last"]
    assert "interrupted" in command("runs", cwd=tmp_path).stdout
    assert command(*arguments, cwd=tmp_path).returncode == 0
    assert measured(tmp_path / "out") == expected
    finished = query("SELECT unit_id FROM attempts WHERE outcome = 'done'")
    assert sorted(finished) == sorted(query("SELECT id FROM units"))
