"""Workers that are missing, on other code, on another store, or on GPUs."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

import assay
from assay.fleet.worker import gpu_groups
from assay_shared.errors import InputError
from assay_shared.settings import Settings
from assay_workers.devices import Gpu
from assay_workers.execution import health
from assay_workers.execution.run_unit import Slot
from tests.rig import Rig, start, wait_for
from tests.suites import ROOT, install_cleaner, records, write_suite

# Stands in for the driver: the worker believes in four cards, and a step says which it was given.
FOUR_GPUS = """
from assay_workers import devices
devices.visible_gpus = lambda: [devices.Gpu(id, "Stand-in") for id in "4567"]
devices.hardware = lambda _: "Stand-in"
"""
TELL = """
import os, pathlib, time

def tell(rows, device, seed):
    here = pathlib.Path(__file__).parent
    (here / f"{os.environ['CUDA_VISIBLE_DEVICES']} {device}.seen").touch()
    while len(list(here.glob("*.seen"))) < 2:
        time.sleep(0.02)
    raise ValueError("There is no real card to go on with.")
"""


@pytest.fixture(scope="module")
def servers(installed, tmp_path_factory):
    installed("redis-server"), installed("initdb")
    with Rig(tmp_path_factory.mktemp("rig")) as rig:
        rig.settings["ASSAY_LEASE_SECONDS"] = "6"
        yield rig


@pytest.fixture
def rig(servers):
    yield servers
    for worker in servers.workers():
        servers.kill(worker)
    servers.query("DELETE FROM workers RETURNING name")


def printed(rig, *arguments):
    return json.loads(rig.command(*arguments, "--json", cwd=".").stdout)


def detach(rig, suite):
    return printed(rig, "submit", suite, "--detach")["run_id"]


def wait_for_end(rig, run_id):
    ended = "SELECT status FROM runs WHERE id = %s AND status IS NOT NULL"
    return wait_for(lambda: rig.query(ended, run_id), "the run to end")[0][0]


def test_a_run_waits_aloud_for_a_worker_on_its_own_code(rig, tmp_path):
    shutil.copytree(ROOT / "shared/assay_shared", tmp_path / "other/assay_shared")
    (tmp_path / "other/assay_shared/news.py").touch()
    with start("submit", write_suite(tmp_path), cwd=tmp_path, **rig.settings) as coordinator:
        try:
            assert "Start one with `assay worker --pool cpu`" in coordinator.stderr.readline()
            assert rig.command("worker", "--check", cwd=".").returncode == 2
            rig.start_worker("other", PYTHONPATH=str(tmp_path / "other"))
            assert "run other code" in coordinator.stderr.readline()
            wait_for(lambda: "Refused a unit" in rig.log("other"), "a refusal")
            assert printed(rig, "status")["state"] == "stalled"
            rig.start_worker("same")
            assert coordinator.wait(120) == 0
        finally:
            coordinator.kill()
    standing = printed(rig, "status")
    assert {one["worker"].split("@")[0] for one in standing["attempts"]} == {
        f"cpu-{rig.pid('same')}"
    }
    assert rig.command("worker", "--check", cwd=".").returncode == 0

    lines = [json.loads(line) for line in rig.log("same").splitlines() if line.startswith("{")]
    ended = [line for line in lines if line.get("outcome") == "done"]
    assert {line["run_id"] for line in ended} == {standing["run_id"]}
    assert {line["unit_id"] for line in ended} >= {
        one["unit_id"] for one in standing["attempts"][:-1]
    }


def test_a_worker_with_a_store_of_its_own_is_found_and_spoils_nothing(rig, tmp_path):
    def grades():
        return {one["subject"].split("@")[0]: one["grade"] for one in printed(rig, "doctor")}

    assert grades()["cpu queue"] == "problem"
    rig.start_worker("wrong", ASSAY_ARTIFACTS_URL=str(tmp_path))
    run_id = detach(rig, write_suite(tmp_path))
    wait_for(lambda: "its store" in str(printed(rig, "status")["problems"]), "a notice")
    rig.start_worker("right")
    assert wait_for_end(rig, run_id) == "completed"
    assert grades() == {
        **dict.fromkeys(("broker", "database", "store", "cpu queue"), "ok"),
        **dict.fromkeys(("gpu queue", "audit queue"), "note"),
        f"cpu-{rig.pid('right')}": "ok",
        f"cpu-{rig.pid('wrong')}": "problem",
    }


def test_five_runs_at_once_give_what_each_gives_alone_and_a_sixth_can_be_cancelled(rig, tmp_path):
    rig.start_worker("both", "--concurrency=2")
    folders = [tmp_path / str(number) for number in range(6)]
    for number, folder in enumerate(folders):
        folder.mkdir()
        write_suite(folder, rows=600 + 50 * (number % 3), seeds=[1, 2 + number], defects="classic")
    write_suite(folders[5], seeds=300, sample={"train_rows": 200})

    def scores(output):
        fits = records(output, "fit")
        return sorted((one["seed"], one["cleaner"], one["predictions"]) for one in fits)

    def on_the_fleet(folder):
        ended = rig.command("submit", "suite.yaml", "--output=fleet", cwd=folder)
        assert ended.returncode == 0, ended.stderr
        return scores(folder / "fleet")

    def alone(folder):
        assay.submit(folder / "suite.yaml", output=folder / "alone")
        return scores(folder / "alone")

    doomed = detach(rig, folders[5] / "suite.yaml")
    with ThreadPoolExecutor(5) as pool:
        together = pool.map(on_the_fleet, folders[:5])
        assert rig.command("cancel", doomed, cwd=".").returncode == 0
    assert list(together) == list(map(alone, folders[:5]))
    assert printed(rig, "status", doomed)["state"] == "cancelled"


def test_each_group_of_gpus_has_a_process_and_they_work_side_by_side(rig, tmp_path):
    install_cleaner(rig.folder, "tell", TELL)
    (tmp_path / "sitecustomize.py").write_text(FOUR_GPUS)
    path = os.pathsep.join([str(rig.folder), str(tmp_path)])
    rig.start_worker("cpu")
    rig.start_worker("gpu", "--pool=gpu", "--gpus-per-worker=2", PYTHONPATH=path)
    run_id = detach(rig, write_suite(tmp_path, cleaners=["tell"]))
    assert wait_for_end(rig, run_id) == "partial"
    errors = [one["error"] for one in printed(rig, "status")["held_up"]]
    assert all("no real card" in error for error in errors), errors
    assert rig.query("SELECT gpus FROM runs WHERE id = %s", run_id) == [(2,)]
    assert {file.stem for file in rig.folder.glob("*.seen")} == {"4,5 cuda:0", "6,7 cuda:0"}


def test_gpus_that_would_be_left_over_are_an_error():
    with pytest.raises(InputError, match="3 visible GPUs do not make groups of 2"):
        gpu_groups([Gpu(id, "Card") for id in "012"], 2)


def test_a_process_rests_while_services_fail_it_and_is_replaced_after_failing_on_a_gpu(monkeypatch):
    events, own = [], health.Health()
    monkeypatch.setattr(health, "time", SimpleNamespace(sleep=events.append))
    slot = Slot("any", free=lambda: events.append("replaced"))
    for outcome in ("failed", *["unavailable"] * 3, None, "done", "unavailable"):
        own.note(outcome, slot, lease_seconds=10)
    own.note("failed", replace(slot, devices=("cuda:0",)), lease_seconds=10)
    assert events == [10, 20, "replaced"]


@pytest.mark.parametrize(
    "address", [":hunter2#x@127.0.0.1:1", ":hunter2/x@127.0.0.1:1", "[::1]:1/a"]
)
def test_a_broker_address_that_cannot_be_parsed_is_not_repeated(address):
    settings = Settings(broker_url=f"redis://{address}", database_url="sqlite://")
    with pytest.raises(InputError, match="percent-encoded") as refusal:
        settings.broker()
    assert "hunter2" not in str(refusal.value)
