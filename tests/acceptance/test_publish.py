"""Publishing through the real W&B client: offline, or to a stand-in on the loopback address."""

import base64
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

import assay
from assay.output.folder import OutputFolder
from assay.publishing.destination import Destination
from assay.publishing.publication import Publication
from assay.publishing.publish import publish
from assay.runs import managing
from assay.seals.importing import import_seal
from assay.seals.sealing import seal_run
from assay_shared.errors import InputError
from assay_shared.publishing import Publishing
from benchmarks.generate import generate_rows
from tests.providers import OpenAIServer
from tests.suites import command, submit
from tests.sweeps import sweep

pytest.importorskip("wandb_workspaces", reason="needs the wandb extra")

MARK, KEY = "zq7marked", "0123456789abcdef" * 2 + "feedface"


@pytest.fixture(autouse=True)
def _no_error_reports(monkeypatch):
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")


def read_back(folder):
    """The run's own record, its summary, and all that its records and files hold."""
    [file] = folder.glob("*.wandb")
    inspect = [sys.executable, "-m", "wandb", "leet", "inspect", "--json", file]
    alone = {"HOME": os.environ["ASSAY_HOME"], "WANDB_ERROR_REPORTING": "false"}
    text = subprocess.check_output(inspect, env=alone | {"WANDB_MODE": "offline"}, text=True)
    lines = list(map(json.loads, text.splitlines()))
    [run] = [line["run"] for line in lines if line["type"] == "run"]
    updates = [line["summary"]["update"] for line in lines if line["type"] == "summary"]
    files = [path.read_text("latin-1") for path in folder.rglob("*") if path.is_file()]
    return run, {k: v for update in updates for k, v in update.items()}, "\n".join([text, *files])


def published(folder, **asked):
    with managing.opened("last") as (site, run):
        return publish(site, run.id, OutputFolder(folder), Publishing(**asked))


def test_an_offline_run_holds_the_metrics_and_nothing_that_was_marked(tmp_path, monkeypatch):
    rows = generate_rows(300, classes=3)
    marked = rows.with_columns(rows["text"] + f" {MARK}", rows["label"].cast(str) + MARK)
    marked.write_csv(tmp_path / f"{MARK}.csv")
    for name in ("NOTES", "TAGS", "PROJECT", "ENTITY", "NAME", "RUN_GROUP", "HOST", "DIR"):
        monkeypatch.setenv(f"WANDB_{name}", MARK)
    for settings in (tmp_path / "wandb/settings", tmp_path / ".config/wandb/settings"):
        settings.parent.mkdir(parents=True)
        settings.write_text(f"[default]\nentity = {MARK}\n")
    (tmp_path / "config-defaults.yaml").write_text(f"{MARK}: {{value: 1}}")
    own = {"API_KEY": KEY, "BRANCH": "fix/labels", "COMMIT": "abc1234", "PULL_REQUEST": "12"}
    for name, value in own.items():
        monkeypatch.setenv(f"ASSAY_WANDB_{name}", value)
    monkeypatch.setenv("HOME", str(tmp_path))

    results = sweep(
        tmp_path,
        {
            "probes.bag.epochs": [1, 2],
            f"datasets.{MARK}.train": [str(tmp_path / f"{MARK}.csv")],
            "protocol.order": ["appended"],
        },
        suite=f"{MARK} suite",
        tags={MARK: MARK, "host": socket.gethostname()},
        dataset={"name": MARK},
        cleaners=[{"name": "keep_first", "as": f"https://{MARK}.example/a"}, "majority"],
        wandb={"tables": True, "names": ["trial"]},
    )

    ids = set()
    for epochs, setting in enumerate(results.settings, 1):
        [folder] = (tmp_path / "out" / setting.id / "wandb").iterdir()
        run, summary, everything = read_back(folder)
        ids.add(run["run_id"])
        config = run["config"]["update"]
        assert (run["project"], run["run_group"]) == ("assay", "trial")
        assert run["tags"] == ["branch:fix/labels", "commit:abc1234", "pull_request:12"]
        assert (config["probes/bag/epochs"], config["protocol/order"]) == (epochs, "appended")

        arms = json.loads((tmp_path / "out" / setting.id / "results.json").read_text())["arms"]
        scores = [arm["macro_f1"]["mean"] for arm in arms]
        sent = [v for k, v in summary.items() if k.startswith("arms/") and k.endswith("/macro_f1")]
        assert sorted(sent) == sorted(scores)
        table = json.loads((folder / "files" / summary["tables/arms"]["path"]).read_text())
        assert [row[table["columns"].index("macro_f1")] for row in table["data"]] == scores
        assert "majority" in everything
        forbidden = (MARK, KEY, str(tmp_path), "/tmp/", sys.prefix, "://")
        assert [one for one in forbidden if one in everything] == []
        assert run["host"] == "redacted"
        assert f'"{socket.gethostname()}"' not in everything
    assert len(ids) == 2


def test_an_mcq_run_sends_its_scores_but_no_address_or_model_name(tmp_path):
    question = {"question": f"{MARK}?", "choices": [MARK, "x"], "answer": "A"}
    (tmp_path / "q.jsonl").write_text(json.dumps(question))
    with OpenAIServer(lambda _: "A") as server:
        suite = {
            "suite": "quiz",
            "study": "mcq",
            "datasets": [{"name": "q", "file": "q.jsonl"}],
            "models": [server.spec(model=f"openai:/models/{MARK}")],
            "shuffle": False,
        }
        (tmp_path / "suite.yaml").write_text(yaml.safe_dump(suite))
        assay.submit("suite.yaml", output="out")
    assert not (tmp_path / "out/wandb").exists()
    ended = command("publish", "last", "--name", "q", "--json", cwd=tmp_path)
    said = json.loads(ended.stdout)
    _, summary, everything = read_back(tmp_path / said["location"])
    assert summary[f"scores/q/{said['aliases'][f'openai:/models/{MARK}']}/default/score"] == 1
    assert [one for one in (MARK, "127.0.0.1", "tables/") if one in everything] == []


def test_a_sealed_run_has_the_same_id_wherever_it_is_published(tmp_path, monkeypatch):
    assert submit(tmp_path, wandb=False).ok
    assert not (tmp_path / "out/wandb").exists()
    here, seal = published(tmp_path), seal_run("last", tmp_path / "sealed")
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "elsewhere"))
    import_seal(seal)
    assert published(tmp_path).id == here.id
    assert len(list(tmp_path.glob("wandb/*/*.wandb"))) == 1


def test_online_it_asks_only_its_own_server_and_a_refusal_leaves_the_run_completed(
    tmp_path, monkeypatch, caplog
):
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append((self.path, self.headers["Authorization"]))
            self.send_error(401)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("WANDB_BASE_URL", f"{address}/stray")
        monkeypatch.setenv("WANDB_API_KEY", "f" * 40)
        for name, value in {"MODE": "online", "BASE_URL": address, "API_KEY": KEY}.items():
            monkeypatch.setenv(f"ASSAY_WANDB_{name}", value)
        outcome = submit(tmp_path, wandb=True)
        server.shutdown()
    assert (outcome.ok, managing.list_runs(1)[0].state) == (True, "completed")
    assert "was not published" in caplog.text
    assert KEY not in caplog.text
    assert set(asked) == {("/graphql", f"Basic {base64.b64encode(f'api:{KEY}'.encode()).decode()}")}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("BASE_URL", "http://wandb.example", "Use https"),
        ("BASE_URL", "http://127.0.0.1.example", "Use https"),
        ("BASE_URL", f"https://me:{MARK}@wandb.example", "no user name"),
        ("MODE", "online", "needs ASSAY_WANDB_API_KEY"),
        ("MODE", "on", "ASSAY_WANDB_MODE"),
        ("BRANCH", "/home/me", "ASSAY_WANDB_BRANCH"),
    ],
)
def test_a_wrong_setting_is_refused_before_the_run(tmp_path, monkeypatch, name, value, message):
    monkeypatch.setenv(f"ASSAY_WANDB_{name}", value)
    with pytest.raises(InputError, match=message) as refusal:
        submit(tmp_path, wandb=True)
    assert (MARK in str(refusal.value), managing.list_runs(1)) == (False, [])


@pytest.mark.parametrize("url", ["https://wandb.example", "http://localhost:1", "http://[::1]:1"])
def test_https_and_loopback_addresses_are_taken(url):
    assert Destination(base_url=url).base_url == url


@pytest.mark.parametrize("asked", [{"project": "theirs"}, {"names": ["/data/tickets.csv"]}])
def test_a_suite_can_neither_route_a_run_nor_let_a_path_out(tmp_path, asked):
    with pytest.raises(InputError, match=r"line \d+: wandb\."):
        submit(tmp_path, wandb=asked)


@pytest.mark.filterwarnings("ignore::pydantic.PydanticDeprecatedSince20")
def test_a_workspace_plots_each_score_against_each_number_that_was_swept():
    from assay.publishing.workspace import workspace

    publication = Publication(
        id="1",
        name="run",
        group="trial",
        config={},
        parameters={"probes/bag/epochs": 2, "protocol/order": "appended"},
        metrics={"arms/a/macro_f1": 0.5, "arms/a/rows": 9, "comparisons/a/delta": 0.1},
        tables={},
    )
    built = workspace(publication, "team", "assay")
    assert [[type(panel).__name__ for panel in one.panels] for one in built.sections] == [
        ["ScatterPlot", "BarPlot"]
    ] * 2
    spec = built._to_model().spec.model_dump_json()  # What `save` would send.
    assert all(word in spec for word in ("probes/bag/epochs", "comparisons/a/delta", "trial"))
