"""Audits on a real fleet, whose workers hold a marked key and whose rows hold a marked text."""

import base64
import json
import re
import threading
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from itertools import cycle

import polars as pl
import psycopg
import pytest
import redis

from assay_workers.context import AUDITS_AT_ONCE
from benchmarks.generate import generate_rows
from tests.judges import entry, scoring
from tests.providers import SERVERS, Fault, Say
from tests.rig import fleet_up
from tests.suites import command, write_suite

KEY, TEXT = "sk-marked-key-7f3a9c", "markedrowtext5e1b"
FLOWER_PASSWORD = "for-this-test-alone"  # Without one, Flower serves no API.


@pytest.fixture(scope="module")
def fleet(installed, tmp_path_factory):
    installed("redis-server"), installed("initdb")
    folder = tmp_path_factory.mktemp("fleet")
    with ExitStack() as stack:
        servers = {name: stack.enter_context(kind()) for name, kind in SERVERS.items()}
        allowed = ",".join(f"MARKED_KEY={server.origin}" for server in servers.values())
        secrets = {"MARKED_KEY": KEY, "ASSAY_KEY_ADDRESSES": allowed}
        secrets |= {"ASSAY_FLOWER_PASSWORD": FLOWER_PASSWORD}
        fleet = stack.enter_context(fleet_up(folder, **secrets))
        fleet.servers = servers
        yield fleet


@contextmanager
def monitored(url):
    """Every command that Redis gets, and what Celery wrapped in base64 inside them."""
    seen, client = [], redis.Redis.from_url(url)

    def listen(monitor):
        while (line := monitor.next_command()["command"]) != "ECHO enough":
            seen.append(line)
            for body in re.findall(r'"body\\?": \\?"([\w+/=]+)', line):
                seen.append(base64.b64decode(body).decode(errors="replace"))

    with client, client.monitor() as monitor:
        listener = threading.Thread(target=listen, args=[monitor], daemon=True)
        listener.start()
        yield seen
        client.echo("enough")
        listener.join()


def ledger_tables(fleet):
    with psycopg.connect(fleet.settings["ASSAY_DATABASE_URL"]) as database:
        names = database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return {
            f"table {name}": str(database.execute(f'SELECT t::text FROM "{name}" t').fetchall())
            for (name,) in names.fetchall()
        }


def flower_pages(fleet):
    signed_in = {"Authorization": b"Basic " + base64.b64encode(f"assay:{FLOWER_PASSWORD}".encode())}

    def read(path):
        request = urllib.request.Request(fleet.flower + path, headers=signed_in)
        with urllib.request.urlopen(request, timeout=60) as page:
            return page.read().decode()

    workers, tasks = json.loads(read("/api/workers?refresh=1")), json.loads(read("/api/tasks"))
    paths = ["/", "/tasks", "/broker", "/metrics", "/api/workers", "/api/tasks"]
    paths += [f"/worker/{name}" for name in workers] + [f"/task/{id}" for id in tasks]
    return {f"flower {path}": read(path) for path in paths}


def echoing():
    """Each way in which a server can hand back what it was sent. A Fault repeats the key too."""
    turns = cycle(range(6))

    def script(prompt):
        echo = f"{KEY} {prompt.user}"
        rows = [entry("r1", 7) | {"issues": [echo], "note": echo}, entry(echo, 7)]
        replies = [json.dumps({"rows": rows}), Fault(500), echo, Say(echo, "length")]
        return [*replies, Say(echo, "refusal"), Fault(400)][next(turns)]

    return script


def test_a_key_and_a_row_s_text_reach_no_record_log_message_or_page(fleet, tmp_path):
    rows = generate_rows(900, classes=3).with_columns(pl.col("text") + f" {TEXT}")
    rows.write_csv(tmp_path / "train.csv")
    options = {"api_key_env": "MARKED_KEY", "retries": 1, "rows": 6}
    audits = []
    for name, server in fleet.servers.items():
        server.script, server.polls = echoing(), 0
        one_by_one = server.spec(**options, rows_per_request=1)
        audits += [one_by_one, one_by_one | {"as": f"{name} batch", "batch": True, "retries": 0}]
    fleet.servers["openai"].faults["create"] = [Fault(401)]
    judge = {"name": "judge", **fleet.servers["openai"].spec(**options)}
    write_suite(tmp_path, defects="label_flips", cleaners=[judge], seeds=1, audits=audits)

    with monitored(fleet.settings["ASSAY_BROKER_URL"]) as commands:
        ended = command("submit", "suite.yaml", "--output", "out", cwd=tmp_path, **fleet.settings)
    status = command("status", "--json", cwd=tmp_path, **fleet.settings)
    files = [*fleet.files.glob("*.log"), *(tmp_path / "out").glob("*.*")]
    places = ledger_tables(fleet) | flower_pages(fleet)
    places |= {file.name: file.read_text(errors="replace") for file in files}
    places |= {"redis": "\n".join(commands), "status": status.stdout}
    places |= {"terminal": ended.stdout + ended.stderr}

    # Both marks did travel, requests did fail, and the places searched are where runs show.
    for server in fleet.servers.values():
        assert any(KEY in str(c.headers) and TEXT.encode() in c.body for c in server.calls)
    assert ended.returncode == 1, ended.stderr
    run_id = json.loads(places["results.json"])["run_id"]
    for place in ("table records", "audit.log", "flower /api/tasks", "status"):
        assert run_id in places[place]
    assert any(line.startswith(f'[["{run_id}/fit/') for line in commands)
    assert "requests failed" in places["table units"]

    assert [place for place, content in places.items() if KEY in content] == []
    # The page lists the rows that a cleaner changed, as it does without audits.
    assert {place for place, content in places.items() if TEXT in content} <= {
        *("report.html", "review.csv")
    }


def test_waiting_batches_hold_neither_workers_nor_verdicts(fleet, tmp_path):
    server = fleet.servers["anthropic"]
    server.script, server.polls = scoring(lambda row: 8), 10**6
    earlier_jobs = len(server.jobs)
    batches = [
        server.spec(batch=True, rows=10, task=f"Task {n}.") | {"as": f"batch {n}"}
        for n in range(AUDITS_AT_ONCE + 1)
    ]
    write_suite(tmp_path, audits=[*batches, server.spec(rows=10)])
    run_id = command("submit", "suite.yaml", "--detach", cwd=tmp_path, **fleet.settings).stdout

    def results_once(condition):
        deadline = time.monotonic() + 180
        with psycopg.connect(fleet.settings["ASSAY_DATABASE_URL"], autocommit=True) as database:
            query = f"SELECT 1 FROM runs WHERE id = %s AND {condition}"
            while not database.execute(query, [run_id.strip()]).fetchone():
                assert time.monotonic() < deadline, f"Never: {condition}"
                time.sleep(0.1)
        arguments = ["--json", "--output", "out", "--overwrite"]
        return json.loads(command("report", *arguments, cwd=tmp_path, **fleet.settings).stdout)

    # There are more batches than processes, so the last unit runs only if the others let go.
    last_is_done = (
        "SELECT 1 FROM units WHERE run_id = runs.id AND pool = 'audit' AND state = 'done'"
    )
    early = results_once(f"report::text LIKE '%%results.json%%' AND EXISTS ({last_is_done})")
    assert [one["status"] for one in early["audits"][:-1]] == ["pending"] * len(batches)
    assert early["comparisons"]
    assert "is still waiting" in (tmp_path / "out/REPORT.md").read_text()

    server.polls = 0
    for job in list(server.jobs.values()):
        job.polls_left = 0
    final = results_once("status IS NOT NULL")
    assert {(one["status"], one["mean_score"]) for one in final["audits"]} == {("completed", 8)}
    assert (final["status"], final["comparisons"]) == ("completed", early["comparisons"])
    assert len(server.jobs) - earlier_jobs == len(batches)
