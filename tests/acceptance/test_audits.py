"""Audits in a whole run, through the providers' own client libraries, against loopback servers."""

import json
from contextlib import ExitStack
from functools import partial

import polars as pl
import pytest

import assay
from assay.runs.managing import resume
from assay_shared.artifacts import ArtifactStore
from assay_shared.cleaning.suite import Suite
from assay_shared.extras import MODULES
from assay_shared.settings import Settings
from assay_workers.studies.cleaning.estimates import estimate_models
from assay_workers.studies.cleaning.planning import make_plan
from tests import suites
from tests.judges import entry, knowing, scoring, sent_rows
from tests.providers import AnthropicServer, Fault, GoogleServer, OpenAIServer, Say, first
from tests.suites import records, write_suite

PRICE = {"input": 1_000, "output": 5_000}  # So a reply of 100 and 20 tokens costs $0.20.

submit = partial(suites.submit, seeds=1)


@pytest.fixture
def server():
    with OpenAIServer(scoring(lambda row: 8)) as started:
        yield started


def audit(server, **options):
    return server.spec(**{"rows": 20, "price": PRICE, "retries": 0, "concurrency": 1} | options)


def plan(folder, **keys):
    write_suite(folder)
    datasets = [{"name": "small", "train": "train.csv"}]
    suite = Suite.model_validate({"suite": "small", "datasets": datasets} | keys)
    store = ArtifactStore(str(folder / "store"))
    return make_plan(suite, folder, Settings(), store), store


def test_three_providers_score_the_same_rows_and_are_held_to_the_truth(tmp_path):
    write_suite(tmp_path, rows=1500)
    with ExitStack() as stack:
        wise = knowing(tmp_path / "train.csv")
        scripts = {OpenAIServer: wise, AnthropicServer: wise, GoogleServer: scoring(lambda _: 6)}
        servers = [stack.enter_context(kind(script)) for kind, script in scripts.items()]
        audits = [audit(server, rows=40) for server in servers]
        outcome = submit(tmp_path, defects="label_flips", cleaners="evidence", audits=audits)

    assert outcome.ok
    assert len({frozenset(prompt.user for prompt in one.prompts) for one in servers}) == 1
    openai, anthropic, lenient = outcome.results.audits
    assert [one.provider for one in (openai, anthropic, lenient)] == [s.provider for s in servers]
    for one in outcome.results.audits:
        assert (one.status, one.requested, one.scored) == ("completed", 40, 40)
        assert (one.usage.tokens.input, one.cost_usd) == (400, pytest.approx(0.8))
    assert (openai.truth.kappa, lenient.truth.kappa, lenient.mean_score) == (1, 0, 6)
    assert [one.kappa for one in outcome.results.audit_agreement] == [1, 0, 0]
    kept, _, dropped = (group.means["overall"] for group in openai.groups)
    assert kept > dropped
    for name in ("REPORT.md", "report.html"):
        assert "Agreement with the injected truth" in (tmp_path / "out" / name).read_text()


def test_the_mean_is_of_the_rows_that_are_trained_on_by_their_numbers(tmp_path, server):
    write_suite(tmp_path, rows=1500)
    server.script = scoring(lambda row: len(row["text"]) % 11)
    keys = {"defects": "label_flips", "cleaners": "evidence", "audits": [audit(server, rows=40)]}
    [found] = submit(tmp_path, **keys).results.audits

    [record] = records(tmp_path / "out", "audit")
    sizes, total, trained_on = record["group_rows"], 0, []
    for group in ("kept", "relabelled"):
        scores = [row["scores"]["overall"] for row in record["rows"] if row["group"] == group]
        total += sizes[group] * sum(scores) / len(scores)
        trained_on += scores
    assert found.mean_score == pytest.approx(total / (sizes["kept"] + sizes["relabelled"]))
    assert found.mean_score != pytest.approx(sum(trained_on) / len(trained_on))
    assert found.lowest_score == min(trained_on)

    texts = pl.read_csv(tmp_path / "train.csv")["text"]
    lowest = [len(texts[row.number - 1]) % 11 for row in found.lowest_rows]
    assert lowest == sorted(score for score in trained_on if score < 5)[:10]
    assert "Flagged rows that are trained on" in (tmp_path / "out/REPORT.md").read_text()


def test_an_audit_with_an_unscored_row_has_no_mean(tmp_path, server):
    muddled = [entry(f"r{n}", 9) for n in (1, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11)]
    replies = [Say(ending="refusal"), Say('{"rows": [', "length"), "Fine!", "Fine!"]
    server.script = first(*replies, *[json.dumps({"rows": muddled})] * 2, then=server.script)
    outcome = submit(tmp_path, audits=[audit(server, rows=50, retries=1)])

    [found] = json.loads((tmp_path / "out/results.json").read_text())["audits"]
    assert outcome.ok
    assert (found["status"], found["requested"], found["scored"]) == ("partial", 50, 18)
    reasons = {"refused": 10, "cut_off": 10, "malformed": 10, "repeated": 1, "missing": 1}
    assert (found["unscored"], found["unknown_ids"]) == (reasons, 1)
    assert found["mean_score"] is found["lowest_score"] is found["groups"][0]["means"] is None
    assert "32 of 50 rows went unscored" in repr(outcome)

    [again] = submit(tmp_path, audits=[audit(server, rows=50)]).results.audits
    assert (again.unscored, again.usage.attempts) == ({"refused": 10, "cut_off": 10}, 2)


def test_a_failed_request_changes_no_verdict_and_resume_asks_for_it_alone(tmp_path, server):
    plain = submit(tmp_path, seeds=5).results
    server.script = first(Fault(None), then=server.script)
    outcome = submit(tmp_path, seeds=5, audits=[audit(server, rows=30)])

    results = outcome.results
    assert (results.comparisons, results.headlines) == (plain.comparisons, plain.headlines)
    assert (results.audits[0].status, results.audits[0].unscored) == ("partial", {"failed": 10})
    assert not outcome.ok
    assert f"assay resume {results.run_id}" in results.failures[0].error
    assert "1 attempt got no reply, and may" in (tmp_path / "out/REPORT.md").read_text()

    assert resume(results.run_id, output="again").ok
    [found] = json.loads((tmp_path / "again/results.json").read_text())["audits"]
    assert (found["status"], found["mean_score"]) == ("completed", 8)
    assert (len(server.prompts), server.prompts[3]) == (4, server.prompts[0])


def test_a_second_run_pays_only_for_the_rows_that_it_adds(tmp_path, server):
    submit(tmp_path, audits=[audit(server, rows=20)])
    [found] = submit(tmp_path, audits=[audit(server, rows=30)]).results.audits
    assert (len(server.prompts), found.scored, found.cost_usd) == (3, 30, pytest.approx(0.2))


@pytest.mark.parametrize(
    ("keys", "options", "status"),
    [({"budget_usd": 0.01}, {}, "over_budget"), ({}, {"batch": "prepare"}, "prepared")],
)
def test_an_audit_that_may_not_send_says_why(tmp_path, server, keys, options, status):
    outcome = submit(tmp_path, audits=[audit(server, **options)], **keys)
    [found] = outcome.results.audits
    assert (found.status, found.scored, found.mean_score, found.cost_usd) == (status, 0, None, 0)
    assert outcome.ok
    assert not server.calls


def test_an_audit_of_an_arm_that_failed_still_has_its_entry(tmp_path, server):
    (tmp_path / "broken.py").write_text("def step(rows): raise ValueError")
    [found] = submit(tmp_path, cleaners="broken:step", audits=[audit(server)]).results.audits
    assert (found.status, found.requested, found.scored) == ("failed", 20, 0)


def test_an_unknown_price_is_not_shown_as_free(tmp_path, server):
    outcome = submit(tmp_path, audits=[server.spec(model="openai:local", rows=5)])
    assert outcome.results.audits[0].cost_usd is None
    assert "| unknown |" in (tmp_path / "out/REPORT.md").read_text()


def test_a_model_is_sent_texts_and_labels_and_nothing_else(tmp_path, server):
    submit(tmp_path, defects="classic", audits=[audit(server, task="Topics of letters.")])
    assert {key for p in server.prompts for row in sent_rows(p) for key in row} == {
        *("id", "text", "label")
    }
    assert all("Topics of letters." in prompt.system for prompt in server.prompts)


@pytest.mark.parametrize(
    ("keys", "choice", "arm"),
    [
        ({}, {}, ("none", "evidence")),
        ({"cleaners": ["keep_first", "evidence", "random", "oracle"]}, {}, ("none", "evidence")),
        ({"defects": ["classic", "none"], "cleaners": "none"}, {}, ("classic", "none")),
        ({"defects": ["none", "classic"]}, {"defects": "none"}, ("none", "evidence")),
        ({"defects": ["none", "classic"]}, {"cleaner": "none"}, ("classic", "none")),
    ],
)
def test_the_last_cleaner_on_damaged_rows_is_audited_by_default(
    tmp_path, server, keys, choice, arm
):
    planned, _ = plan(tmp_path, seeds=[7, 3], audits=[audit(server, **choice)], **keys)
    assert [one.draw for one in planned.audits] == [("small", *arm, 7)]


@pytest.mark.parametrize(
    ("audits", "message"),
    [
        (["openai:a", "openai:a"], r"audits\[1\].*The name 'openai:a' is used twice"),
        ({"model": "openai:a", "cleaner": "keep_frist"}, r"audits\[0\].cleaner.*'keep_first'"),
        ({"model": "openai:a", "rows": 0}, r"audits\[0\].rows"),
        ("anthropic:a", r"audits\[0\].*Set ANTHROPIC_API_KEY"),
    ],
)
def test_a_wrong_audit_is_refused_before_the_run(tmp_path, monkeypatch, audits, message):
    for provider in ("OPENAI", "ANTHROPIC"):
        monkeypatch.delenv(f"{provider}_API_KEY", raising=False)
    with pytest.raises(assay.InputError, match=message):
        submit(tmp_path, audits=audits)
    assert not (tmp_path / "out").exists()


def test_a_missing_extra_is_named_before_the_run(tmp_path, server, monkeypatch):
    monkeypatch.setitem(MODULES, "llm", ("not_installed",))
    with pytest.raises(assay.InputError, match=r"audits\[0\].*'llm' extra"):
        submit(tmp_path, audits=[audit(server)])


def test_an_estimate_is_near_what_is_then_sent(tmp_path, server):
    judge = {"name": "judge", **server.spec(rows=30)}
    keys = {"audits": [audit(server, rows=45)], "seeds": 2}
    found, judging = estimate_models(*plan(tmp_path, cleaners=[judge], **keys))
    assert (judging.purpose, judging.requests) == ("judge", 30 * 3)
    assert not server.calls

    submit(tmp_path, **keys)
    sent = sum(len(p.system + p.user + json.dumps(p.schema)) for p in server.prompts)
    assert found.requests == len(server.prompts) == 5
    assert found.input_tokens == pytest.approx(sent / 4, rel=0.15)
    assert found.min_cost_usd == pytest.approx(found.input_tokens / 1_000)


def test_only_a_trace_holds_prompts_and_only_its_owner_may_read_it(tmp_path, server):
    suite = write_suite(tmp_path, audits=[audit(server)], row_text=False)
    assay.submit(suite, output="plain")
    assay.submit(suite, output="traced", trace="last_message")
    text = sent_rows(server.prompts[0])[0]["text"].encode()[:40]
    files = [file for name in ("plain", "traced") for file in (tmp_path / name).rglob("*.*")]
    [trace] = [file for file in files if text in file.read_bytes()]
    assert (trace, trace.stat().st_mode & 0o777) == (tmp_path / "traced/trace.jsonl", 0o600)
    assay.submit(suite, output="traced", overwrite=True)
    assert not trace.exists()


def test_prepared_batches_are_in_the_output_folder_for_review(tmp_path, server):
    outcome = submit(tmp_path, audits=[audit(server, batch="prepare")])
    [file] = (outcome.folder / "batches").glob("*.requests.jsonl")
    assert (len(file.read_text().splitlines()), server.prompts) == (2, [])
