"""The dashboard, served for real: on both databases, to programs and to Chromium."""

import base64
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from socket import create_server
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect, sync_playwright
from sqlalchemy import text

import assay
from assay.dashboard import reading
from assay.dashboard.guard import Guard
from assay.dashboard.server import make_server, serve
from assay.dashboard.timeline import Span, timeline
from assay_shared.errors import InputError
from assay_shared.ledger.retention import delete_run
from assay_shared.ledger.runs import reopen
from assay_shared.settings import Settings
from assay_workers.execution.site import Site
from assay_workers.studies.cleaning.fit import Fit
from tests.acceptance.test_mcq import knows, model, number, run
from tests.providers import Fault, OpenAIServer
from tests.suites import submit

ATTACK = '</title><script>window.ran=1</script><img src="x" onerror="window.ran=1">&#'
TOKEN = "0123456789abcdef"


class Client:
    def __init__(self, port):
        self.port, self.address = port, f"http://127.0.0.1:{port}"

    def get(self, path, method="GET", **headers):
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def json(self, path, **query):
        return json.loads(self.get(f"{path}?{urlencode(query, doseq=True)}").text)


@contextmanager
def dashboard():
    with Site.opened(Settings.read()) as site, create_server(("127.0.0.1", 0)) as listener:
        server, client = make_server(site, Guard("127.0.0.1")), Client(listener.getsockname()[1])
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def transaction():
    with Site.opened(Settings.read()) as site, site.ledger.transaction() as ledger:
        yield ledger


@pytest.fixture
def database(database_url, monkeypatch):
    monkeypatch.setenv("ASSAY_DATABASE_URL", database_url)


@pytest.fixture
def browser(installed):
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed("chromium"), args=flags)
        expect.set_options(timeout=60_000)
        yield browser
        browser.close()


def test_a_browser_watches_a_run_finish_reads_its_report_and_compares(
    tmp_path, browser, monkeypatch
):
    keys = {"seeds": 5, "probes": ["linear"], "defects": ["classic"]}
    submit(tmp_path, sample={"train_rows": 30}, **keys)
    may_fit, fit = threading.Event(), Fit.run
    monkeypatch.setattr(Fit, "run", lambda *given: may_fit.wait() and fit(*given))
    monkeypatch.setenv("ASSAY_DASHBOARD_TOKEN", TOKEN)
    page, seen = browser.new_page(http_credentials={"username": "assay", "password": TOKEN}), []
    page.on("console", lambda message: seen.append(message.text))  # What the policy blocks, too.
    page.on("pageerror", lambda error: seen.append(error.message))
    with dashboard() as client, ThreadPoolExecutor(1) as pool, ExitStack() as ending:
        ending.callback(may_fit.set)
        page.goto(client.address)
        expect(page.locator(".run")).to_have_count(1)
        running = pool.submit(submit, tmp_path, **keys)
        expect(page.locator(".run.running")).to_contain_text("fit")
        page.locator(".run.running a").click()
        expect(page.locator("h1 .badge")).to_have_text("running")
        expect(page.get_by_role("link", name="Report")).to_have_count(0)
        may_fit.set()
        expect(page.locator("h1 .badge")).to_have_text("completed")

        page.get_by_role("link", name="Report").click()
        [headline] = running.result().results.headlines
        expect(page.locator("#verdicts")).to_contain_text(headline.sentence)
        expect(page.locator("#listed li").first).to_be_visible()  # Its own script has run.
        page.go_back()
        page.get_by_role("link", name="Compare with the run before").click()
        expect(page.locator(".line.helped")).to_have_count(4)
        for side in "AB":
            page.get_by_label(f"Only, in run {side}").fill("cleaner=none")
        page.get_by_role("button", name="Compare").click()
        expect(page.locator(".line.helped")).to_have_count(2)

        page.goto(f"{client.address}/runs/last/timeline")
        page.locator("a.bar[title^=report]").click()
        expect(page.locator("figure").last.locator(".label")).to_have_text(["report small"])
    assert seen == []


def test_names_stay_text_on_every_page_and_nothing_is_fetched_from_elsewhere(tmp_path, browser):
    cleaners = [{"name": "keep_first", "as": ATTACK}]
    submit(tmp_path, {"name": ATTACK}, suite=ATTACK, tags={ATTACK: ATTACK}, cleaners=cleaners)
    page, seen = browser.new_page(viewport={"width": 380, "height": 800}, bypass_csp=True), []
    page.on("request", lambda request: seen.append(request.url))
    typed = urlencode({"a": "last", "b": "last", "only_a": f"probe={ATTACK}"})
    paths = ["/", "/runs/last", "/runs/last/timeline", "/history", "/compare?a=last&b=last"]
    with dashboard() as client:
        for path in [*paths, f"/compare?{typed}", "/docs"]:
            page.goto(client.address + path)
            assert (ATTACK in page.inner_text("main")) == (path != "/docs")
            assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
            assert page.evaluate("document.documentElement.scrollWidth") == 380
    assert all(address.startswith(f"{client.address}/") for address in seen)


def test_the_api_lists_summarises_and_compares(database, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "RUNS_A_PAGE", 2)
    first = submit(tmp_path, tags={"branch": "a_b"}, sample={"train_rows": 100}).results
    second = submit(tmp_path, tags={"branch": "axb", "team": "équipe"}).results
    with OpenAIServer(lambda p: Fault(400) if number(p) < 6 else knows(p)) as server:
        third = run(tmp_path, [model(server, "m")]).results

    def ids(page):
        return [one["run_id"] for one in page["items"]]

    with dashboard() as client:
        assert ids(client.json("/api/runs")) == [third.run_id, second.run_id]
        assert ids(client.json("/api/runs", page=2)) == [first.run_id]
        assert ids(client.json("/api/runs", search="SMALL a_b")) == [first.run_id]
        assert ids(client.json("/api/runs", search="équipe")) == [second.run_id]
        assert client.json("/api/runs/last")["state"] == "partial"

        history = client.json("/api/summary", suite="small", metric="macro_f1")
        for shown, results in zip(history["items"], (second, first), strict=True):
            means = {f"{arm.cleaner} {arm.probe}": arm.macro_f1.mean for arm in results.arms}
            assert {one["arm"]: one["mean"] for one in shown["scores"]} == pytest.approx(means)
        [answers] = client.json("/api/summary", dataset="q")["items"][0]["scores"]
        assert [answers[key] for key in ("arm", "mean", "count", "valid")] == ["m", 1, 54, False]

        pair = {"a": first.run_id, "b": second.run_id}
        accuracy, _ = client.json("/api/compare", **pair, only="cleaner=none")["differences"]
        gain = second.arms[0].accuracy.mean - first.arms[0].accuracy.mean
        assert accuracy["delta"] == pytest.approx(gain)
        for path in ("", "/report", "/timeline?slowest=true&start=1e9"):
            assert client.get(f"/runs/last{path}").status == 200
        assert client.get("/history").text.count('class="invalid"') == 1
        assert client.get("/history?suite=small&dataset=q").text.count("<line ") == 2
        assert "6 of 60 questions got no reply" in client.get("/runs/last").text
        assert client.get("/compare?a=last&b=last").status == 200

        wrong = {
            "/api/runs?page=0": 422,
            "/?search=%00": 422,
            "/runs/last/timeline?end=nan": 422,
            "/api/compare?a=last": 422,
            "/api/compare?a=last&b=last&margin=nan": 422,
            "/api/compare?a=%00&b=last": 400,
            f"/api/compare?a={first.run_id}&b=last": 400,
            "/runs/%25": 404,
        }
        assert {path: client.get(path).status for path in wrong} == wrong


def test_scores_follow_a_run_through_upgrade_resume_and_prune(database, tmp_path):
    def scores():
        with transaction() as ledger:
            return [one.scores for one in reading.scores(ledger, "", "", "", 1).items]

    run_id = submit(tmp_path).results.run_id
    [at_first] = scores()
    with transaction() as ledger:
        ledger.execute(text("DROP TABLE scores"))
        ledger.execute(text("DROP INDEX ix_runs_created_at"))
        ledger.execute(text("UPDATE alembic_version SET version_num = '0003'"))
    assert scores() == [at_first]

    with transaction() as ledger:
        stopped = ledger.run(run_id, lock=True)
        stopped.halt = "The run was cancelled."
        reopen(ledger, stopped)
    assert scores() == []
    assay.resume(run_id)
    assert scores() == [at_first]
    with transaction() as ledger:
        delete_run(ledger, run_id)
        assert not ledger.execute(text("SELECT * FROM scores")).all()


def test_without_a_token_only_loopback_is_served_and_nothing_can_be_changed():
    with pytest.raises(InputError, match="Set ASSAY_DASHBOARD_TOKEN"):
        Guard("0.0.0.0")
    with dashboard() as client:
        for host in ("localhost", "localhost:9", "[::1]:9", "[::1]", "127.0.0.1:9"):
            assert client.get("/", Host=host).status == 200
        for host in ("example.com", "localhost.example.com:9", "127.0.0.1.example.com", ""):
            assert client.get("/", Host=host).status == 403
        for path in ("/", "/history", "/compare", "/docs"):
            page = client.get(path)
            assert page.status == 200
            assert "default-src 'none'" in page.headers["Content-Security-Policy"]
            assert client.get(path, "POST").status == 405
        assert {key for one in client.json("/openapi.json")["paths"].values() for key in one} == {
            "get"
        }
        with pytest.raises(InputError, match="Choose another --address or --port"):
            serve("127.0.0.1", client.port)


def test_a_token_is_asked_for_everywhere_and_never_logged(monkeypatch, capfd):
    monkeypatch.setenv("ASSAY_DASHBOARD_TOKEN", "short")
    with pytest.raises(InputError, match="16 or more"):
        Guard("127.0.0.1")
    monkeypatch.setenv("ASSAY_DASHBOARD_TOKEN", TOKEN)
    basic = base64.b64encode(f"assay:{TOKEN}".encode()).decode()
    with dashboard() as client:
        for path in ("/", "/api/runs", "/openapi.json", "/runs/last/report", f"/?token={TOKEN}"):
            assert client.get(path).status == 401
        for wrong in (TOKEN, f"Bearer {TOKEN}0", "Bearer ", "Bearer é"):
            assert client.get("/", Authorization=wrong).status == 401
        for right in (f"Bearer {TOKEN}", f"Basic {basic}"):
            assert client.get("/", Authorization=right, Host="assay.example.com").status == 200
        assert client.get("/healthcheck").status == 200
    assert TOKEN not in "".join(capfd.readouterr())


def spans(workers, durations):
    made, clock = [], 0
    for place, seconds in enumerate(durations):
        outcome = "failed" if place % 7 == 0 else "done"
        made.append(
            Span(f"u{place}", "fit", f"w{place % workers}", outcome, 0, clock, clock + seconds)
        )
        clock += seconds / workers
    return made


@given(st.integers(1, 5), st.lists(st.floats(0, 100), min_size=1))
def test_every_attempt_lies_under_a_mark_of_its_colour(workers, durations):
    every = spans(workers, durations)
    lanes = {lane.worker: lane for lane in timeline(every, "", 0, None, False, 1).lanes}
    assert sum(mark.attempts for lane in lanes.values() for mark in lane.marks) == len(every)
    for span in every:
        assert any(
            mark.first.tone == span.tone and mark.start <= span.start <= span.end <= mark.end
            for mark in lanes[span.worker].marks
        )


@pytest.mark.parametrize("workers", [1, 16, 500])
def test_a_timeline_of_10_000_units_has_few_marks_and_a_window_has_its_own(workers):
    every = spans(workers, [1] * 9_999 + [2])
    whole = timeline(every, "", 0, None, True, 1)
    assert sum(len(lane.marks) + len(lane.waits) for lane in whole.lanes) < 2_500
    assert (whole.attempts.total, whole.attempts.items[0].unit) == (10_000, "u9999")
    [lane] = timeline(every, "w0", 0.1, 2.5, False, 1).lanes
    assert [mark.attempts for mark in lane.marks] == [1, 1, 1]
