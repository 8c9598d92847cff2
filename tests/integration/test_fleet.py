"""A real Redis, a real Postgres, two worker processes, Flower and the dashboard."""

import json
import urllib.request

import psutil
import psycopg
import pytest

from assay.fleet.processes import free_port
from tests import fluency
from tests.rig import fleet_up
from tests.suites import command, install_cleaner, records, write_suite

PLUGIN = """
from concurrent.futures import ProcessPoolExecutor

def pooled(rows):
    with ProcessPoolExecutor(2) as pool:
        lengths = list(pool.map(len, rows["text"], chunksize=100))
    return rows.filter([length > 100 for length in lengths])
"""


@pytest.fixture(scope="module")
def fleet(installed, tmp_path_factory):
    installed("redis-server"), installed("initdb")
    folder = tmp_path_factory.mktemp("fleet")
    install_cleaner(folder, "pooled", PLUGIN)
    with fleet_up(folder, "--workers=2", PYTHONPATH=str(folder)) as fleet:
        fleet.settings["PYTHONPATH"] = str(folder)
        yield fleet


def run(tmp_path, output, **settings):
    ended = command("submit", "suite.yaml", "--json", "--output", output, cwd=tmp_path, **settings)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def test_the_fleet_and_one_machine_give_identical_metrics(fleet, tmp_path):
    write_suite(
        tmp_path,
        sample={"train_rows": 300},
        seeds=5,
        defects=["none", "classic"],
        cleaners=["keep_first", "evidence", "random"],
        probes=["bag", "linear"],
    )
    embedded, distributed = run(tmp_path, "embedded"), run(tmp_path, "fleet", **fleet.settings)

    def metrics(results):
        return [
            [arm[key] for key in ("rows", "accuracy", "macro_f1", "reused_fits")]
            for arm in results["arms"]
        ]

    assert len(embedded["arms"]) == 16
    assert metrics(distributed) == metrics(embedded)
    assert distributed["comparisons"] == embedded["comparisons"]
    assert len(records(tmp_path / "fleet")) == len(records(tmp_path / "embedded"))
    with psycopg.connect(fleet.settings["ASSAY_DATABASE_URL"]) as database:
        query = "SELECT count(DISTINCT worker) FROM attempts WHERE run_id = %s"
        assert database.execute(query, [distributed["run_id"]]).fetchone() == (2,)

    search = b"draw=1&start=0&length=999&search[value]="
    search += b"&order[0][column]=0&columns[0][data]=name&order[0][dir]=asc"
    with urllib.request.urlopen(f"{fleet.flower}/tasks/datatable", search) as page:
        tasks = {task["name"]: task["args"] for task in json.load(page)["data"]}
    assert tasks["fit small seed 3 classic/none bag"].startswith(f"('{distributed['run_id']}/fit/")
    with urllib.request.urlopen(f"{fleet.dashboard}/api/runs/{distributed['run_id']}") as page:
        assert json.load(page)["state"] == "completed"


def test_an_installed_plug_in_may_open_a_process_pool_in_a_worker(fleet, tmp_path):
    write_suite(tmp_path, cleaners=["pooled"], seeds=1)
    baseline, pooled = run(tmp_path, "out", **fleet.settings)["arms"]
    assert 0 < pooled["rows"]["mean"] < baseline["rows"]["mean"]


def test_a_fleet_does_not_import_what_a_suite_names(fleet, tmp_path):
    (tmp_path / "mine.py").write_text("open('imported', 'w')\ndef step(rows): return rows")
    write_suite(tmp_path, cleaners=[{"name": "own", "steps": ["validate", "mine:step"]}])
    ended = command("submit", "suite.yaml", cwd=tmp_path, **fleet.settings)
    assert ended.returncode == 2
    assert "cleaners[0].steps[1]: A fleet runs only installed plug-ins" in ended.stderr
    assert not (tmp_path / "imported").exists()


def test_everything_listens_on_loopback_alone(fleet):
    sockets = [one for pid in fleet.pids for one in psutil.Process(pid).net_connections()]
    assert [one.laddr.ip for one in sockets if one.status == "LISTEN"] == ["127.0.0.1"] * 4


@pytest.mark.parametrize(
    ("setting", "url"),
    [
        ("ASSAY_BROKER_URL", "redis://:hunter2@127.0.0.1:{}/0"),
        ("ASSAY_DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:{}/db"),
    ],
)
def test_a_service_that_is_down_is_named_without_its_password(fleet, tmp_path, setting, url):
    write_suite(tmp_path)
    ended = command(
        "submit", "suite.yaml", cwd=tmp_path, **fleet.settings | {setting: url.format(free_port())}
    )
    assert ended.returncode == 2
    assert setting in ended.stderr
    assert "hunter2" not in ended.stderr
    assert "Traceback" not in ended.stderr


def test_the_fleet_and_one_machine_build_the_same_fluency_dataset(fleet, tmp_path):
    workflows = [fluency.RULES[0], fluency.RULES[1] | {"from": "rules_single"}]
    fluency.submit(tmp_path, workflows=workflows, stop_after="build", tables=False)
    run(tmp_path, "fleet", **fleet.settings)

    for name in ("candidates/candidates.parquet", "datasets/pairs/train.parquet"):
        assert (tmp_path / "fleet" / name).read_bytes() == (tmp_path / "out" / name).read_bytes()
