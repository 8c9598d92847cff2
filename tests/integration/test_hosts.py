"""Workers on two hosts, which share only Redis, Postgres and S3."""

import json
import os
import shutil
import sys
from unittest.mock import patch

import psycopg
import pytest

from assay.fleet.processes import Processes
from assay.fleet.servers import start_postgres, start_redis
from tests.integration.namespaces import private_network
from tests.integration.s3 import kill_all, running_s3
from tests.suites import command, records, write_suite

ASSAY = [sys.executable, "-P", "-m", "assay"]
HOSTS = ("a", "b")
ATTEMPTS = "SELECT stage, outcome, worker FROM attempts JOIN units ON units.id = unit_id"

# Each stops a worker in the middle of a unit, says so in the worker's home, and waits there.
PLUGIN = """
import os, pathlib, time

def wait_at(gate):
    home = pathlib.Path(os.environ["ASSAY_HOME"])
    (home / f"at-{gate}").touch()
    while (home / f"closed-{gate}").exists():
        time.sleep(0.05)

def step(rows):
    wait_at("step")
    return rows

def probe(problem):
    wait_at("probe")
    return problem.test.strings.str.len_chars().to_numpy() % problem.classes
"""


@pytest.fixture
def network(installed):
    with private_network(installed("ip"), HOSTS) as network:
        yield network


@pytest.fixture
def services(network, installed, tmp_path_factory):
    """The settings of a fleet whose servers listen on the private network alone."""
    installed("redis-server"), installed("initdb")
    weed, folder = installed("weed"), tmp_path_factory.mktemp("servers")
    processes = Processes(folder)
    try:
        with (
            patch("assay.fleet.servers.LOOPBACK", network.address),
            patch("assay.fleet.processes.LOOPBACK", network.address),
        ):
            start_postgres(processes, folder, "secret")
            with (folder / "postgres/data/pg_hba.conf").open("a") as rules:
                rules.write("host all all samenet scram-sha-256\n")
            processes.stop()
            broker = start_redis(processes, folder, "secret")
            database = start_postgres(processes, folder, "secret")
        with running_s3(weed, tmp_path_factory.mktemp("s3"), network.address) as s3:
            yield s3.settings("writer-key") | {
                "ASSAY_BROKER_URL": broker,
                "ASSAY_DATABASE_URL": database,
                "ASSAY_ARTIFACTS_URL": s3.new_store(),
                "ASSAY_LEASE_SECONDS": "5",
            }
    finally:
        processes.stop()
        shutil.rmtree((folder / "postgres").resolve(), ignore_errors=True)


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (metadata := tmp_path / "plugin/gates-1.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: gates\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "[assay.cleaners]\ngated = gates:step\n[assay.probes]\ngated = gates:probe\n"
    )
    (metadata.parent / "gates.py").write_text(PLUGIN)
    monkeypatch.setenv("PYTHONPATH", str(metadata.parent), prepend=os.pathsep)


@pytest.fixture
def processes(tmp_path):
    yield Processes(tmp_path)
    kill_all(tmp_path)


@pytest.mark.usefixtures("plugin")
def test_a_run_completes_while_a_host_is_cut_off_for_a_time(network, services, processes, tmp_path):
    a, b = homes = [tmp_path / host for host in HOSTS]
    for host, home in zip(HOSTS, homes, strict=True):
        home.mkdir()
        for gate in ("step", "probe"):
            (home / f"closed-{gate}").touch()
        worker = [*network.on(host), *ASSAY, "worker", "--pool=cpu", "--concurrency=1"]
        processes.start(
            host, worker, cwd=home, env=os.environ | services | {"ASSAY_HOME": str(home)}
        )
    write_suite(tmp_path, seeds=3, defects=["classic"], cleaners=["gated"], probes=["bag", "gated"])
    submit = ["submit", "suite.yaml", "--output"]
    processes.start("submit", [*ASSAY, *submit, "fleet"], cwd=tmp_path, env=os.environ | services)

    def let_through(home, gate):
        processes.wait_until((home / f"at-{gate}").exists, home.name)
        (home / f"closed-{gate}").unlink()

    processes.wait_until((a / "at-step").exists, "a")
    network.cut_off("a")
    let_through(a, "step")
    let_through(b, "step")
    # The next stage has begun, so `b` has also done the unit that `a` was holding.
    processes.wait_until((b / "at-probe").exists, "b")
    network.connect("a")
    let_through(a, "probe")
    let_through(b, "probe")
    processes.wait_for_line("Report: ", "submit")

    with psycopg.connect(services["ASSAY_DATABASE_URL"]) as database:
        attempts = database.execute(ATTEMPTS).fetchall()
    [pid_of_a, _] = json.loads((tmp_path / "processes.json").read_text())["a"]
    on_a, on_b = set(), set()
    for stage, outcome, worker in attempts:
        (on_a if f"-{pid_of_a}@" in worker else on_b).add((stage, outcome))
    assert on_a >= {("clean", "lost"), ("fit", "done")}
    assert on_b >= {("clean", "done"), ("fit", "done")}
    assert not [
        path for home in homes for path in home.iterdir() if not path.name.startswith("at-")
    ]

    embedded = command(*submit, "embedded", cwd=tmp_path)
    assert embedded.returncode == 0, embedded.stderr
    assert metrics(tmp_path / "fleet") == metrics(tmp_path / "embedded")
    for kind in ("hygiene", "fit"):
        assert (
            len(records(tmp_path / "fleet", kind)) == len(records(tmp_path / "embedded", kind)) > 0
        )


def metrics(output):
    results = json.loads((output / "results.json").read_text())
    scores = [[arm[key] for key in ("rows", "accuracy", "macro_f1")] for arm in results["arms"]]
    return results["status"], scores, results["comparisons"]
