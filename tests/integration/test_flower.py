"""`assay flower`, beside a real Redis and a real worker."""

import base64
import json
import os
import sys
import urllib.error
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import pytest

from assay.fleet.processes import LOOPBACK, Processes, free_port, listening
from assay.fleet.servers import start_redis
from tests.suites import command

BROKER_PASSWORD, PASSWORD = "broker-hunter2", "flower, with:punctuation"
ASSAY = [sys.executable, "-P", "-m", "assay"]
PAGES = ["/", "/workers?json=1", "/tasks", "/broker", "/metrics", "/api/workers", "/api/tasks"]


@dataclass
class Flowers:
    folder: Path
    settings: dict
    plain: int
    guarded: int
    worker: str = ""


def ask(port, path, password=None, data=None, **headers):
    if password is not None:
        headers["Authorization"] = (
            "Basic " + base64.b64encode(f"assay:{password}".encode()).decode()
        )
    request = urllib.request.Request(f"http://{LOOPBACK}:{port}{path}", data, headers)
    try:
        page = urllib.request.urlopen(request, timeout=30)
    except urllib.error.HTTPError as refusal:
        page = refusal
    with page:
        return page.status, page.read().decode()


@pytest.fixture(scope="module")
def flowers(installed, tmp_path_factory):
    installed("redis-server")
    folder = tmp_path_factory.mktemp("flower")
    processes = Processes(folder)
    try:
        settings = {
            "ASSAY_BROKER_URL": start_redis(processes, folder, BROKER_PASSWORD),
            "ASSAY_DATABASE_URL": f"sqlite:///{folder / 'ledger.sqlite'}",
            "ASSAY_HOME": str(folder),
        }
        found = Flowers(folder, settings, free_port(), free_port())
        loosened = os.environ | settings | {"FLOWER_READ_ONLY": "false"}
        guarded = loosened | {"ASSAY_FLOWER_PASSWORD": PASSWORD}
        processes.start("worker", [*ASSAY, "worker", "--concurrency=1"], env=loosened)
        processes.start("plain", [*ASSAY, "flower", f"--port={found.plain}"], env=loosened)
        processes.start("guarded", [*ASSAY, "flower", f"--port={found.guarded}"], env=guarded)
        processes.wait_until(lambda: listening(found.plain), "plain")
        processes.wait_until(lambda: listening(found.guarded), "guarded")

        def workers():
            return json.loads(ask(found.guarded, "/api/workers?refresh=1", PASSWORD)[1])

        processes.wait_until(workers, "worker")
        [found.worker] = workers()
        yield found
    finally:
        processes.stop()


@pytest.mark.parametrize("password", [None, "", "wrong", "wröng"])
def test_with_a_password_set_only_the_health_check_is_open(flowers, password):
    pages = [*PAGES, f"/worker/{flowers.worker}", "/logout", "/no-such-page"]
    assert {ask(flowers.guarded, page, password)[0] for page in pages} == {401}
    assert ask(flowers.guarded, "/tasks/datatable", password, data=b"")[0] == 401
    assert ask(flowers.guarded, "/healthcheck", password) == (200, "OK")


def test_no_page_or_log_shows_a_password(flowers):
    pages = [ask(flowers.guarded, page, PASSWORD) for page in [f"/worker/{flowers.worker}", *PAGES]]
    assert {status for status, _ in pages} == {200}
    assert "result_backend" in pages[0][1]
    logs = [(flowers.folder / f"{name}.log").read_text() for name in ("plain", "guarded")]
    for text in [*logs, *(text for _, text in pages)]:
        assert BROKER_PASSWORD not in text
        assert PASSWORD not in text


def test_nothing_can_be_changed(flowers):
    for path in (f"/api/worker/shutdown/{flowers.worker}", "/api/task/send-task/assay.unit"):
        assert ask(flowers.guarded, path, PASSWORD, data=b"{}")[0] == 403
        assert ask(flowers.plain, path, data=b"{}")[0] == 401


def test_without_a_password_it_answers_only_to_the_names_of_loopback(flowers):
    hosts = {"localhost:5555": 200, "127.0.0.1": 200, "[::1]:5555": 200, "example.test": 403}
    assert {host: ask(flowers.plain, "/tasks", Host=host)[0] for host in hosts} == hosts


@pytest.mark.parametrize(
    ("address", "password", "complaint"),
    [
        ("0.0.0.0", "", "Set ASSAY_FLOWER_PASSWORD"),
        (LOOPBACK, "pässword", "must be ASCII"),
        (LOOPBACK, "", "Choose another --address or --port"),
    ],
)
def test_it_refuses_to_start_unsafely_or_on_a_taken_port(flowers, address, password, complaint):
    options = ["--address", address, "--port", flowers.plain]
    ended = command("flower", *options, cwd=".", **flowers.settings, ASSAY_FLOWER_PASSWORD=password)
    assert ended.returncode == 2
    assert complaint in ended.stderr
