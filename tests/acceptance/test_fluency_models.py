"""The fluency study's edits and judges, through the real client against loopback servers."""

import json
import threading
from collections import Counter

import polars as pl
import pytest

import assay
from assay.runs import managing
from assay.runs.submitting import dry_run
from assay_workers.studies.fluency import perturb
from tests.fluency import RULES, by_model, candidates, editing, sent_text, sentences, write_suite
from tests.fluency import submit as submit_suite
from tests.providers import AnthropicServer, Fault, OpenAIServer, Say
from tests.rig import start

CORPUS = sentences(40, "corpus")
ON_TOP = {**RULES[0], "from": "model_single"}


def submit(folder, *workflows, **keys):
    keys = {"stop_after": "split", "tables": False} | keys
    return submit_suite(folder, workflows=list(workflows), **keys)


def editing_except(outcomes):
    return lambda prompt: outcomes.get(sent_text(prompt)) or editing(prompt)


def test_all_four_workflows_and_both_judges_run_at_the_estimated_size(tmp_path, monkeypatch):
    def judging(prompt):
        rating = 5 if sent_text(prompt) in CORPUS else 2
        return json.dumps({"rating": rating}) if prompt.schema else f"Clear. Rating: {rating}"

    monkeypatch.setattr(perturb, "MODEL_SHARD_ROWS", 16)
    with (
        OpenAIServer(editing) as direct,
        OpenAIServer(editing) as batched,
        OpenAIServer(judging) as judge,
    ):
        batched.polls = 0
        price = {"price": 0, "samples": 1}
        suite = write_suite(
            tmp_path,
            workflows=[
                *RULES,
                by_model(direct),
                by_model(
                    batched, "model_sampled", {"batch": True}, sample=9, **{"from": "rules_single"}
                ),
            ],
            scorers={"name": "direct_assessment", **judge.spec(**price)},
            datasets={"name": "pairs", "pairs": "parent", "scores": ["direct_assessment"]},
            baselines={"name": "g_eval", "probabilities": False, **judge.spec(**price)},
            panels={"development": "dev.yaml", "final": "last.yaml", "max_rows": 6},
        )
        estimates = {one.dataset: one for one in dry_run(suite).estimates}
        assert not direct.calls + batched.calls + judge.calls
        outcome = assay.submit(suite, output=tmp_path / "out")

    results, made = outcome.results, candidates(tmp_path)
    spent = {one.subject: one.usage for one in results.spending}
    assert outcome.ok
    assert made["method"].drop_nulls().n_unique() == 4
    assert made.filter(run="model_sampled")["layer"].to_list() == [2] * 9
    assert (len(direct.prompts), len(batched.jobs)) == (40, 1)
    for name in ("model_single", "model_sampled"):
        assert estimates[name].requests == spent[name].attempts
    assert spent["model_single"].cost_usd == pytest.approx(40 * 300e-6)
    assert estimates["candidates"].requests >= len(made) >= spent["direct_assessment"].attempts
    assigned = pl.read_parquet(outcome.folder / "candidates/assignment.parquet")
    assert len(made.join(assigned, on=["run", "parent", "edits"])) == len(assigned) == 49
    pairs = pl.read_parquet(outcome.folder / "datasets/pairs/train.parquet").filter(chosen_layer=0)
    sides = pairs.select("^.*_score_direct_assessment$")
    assert sides.unique().rows() == [(5, 2)]
    assert max(one.rows for one in results.benchmarks) == 6
    assert [one.texts_per_second for one in results.scoring if one.scorer == "g_eval"] == [None] * 3
    with managing.opened("last") as (site, run), site.ledger.transaction() as ledger:
        pools = Counter(unit.pool for unit in ledger.units(run.id, stage="perturb"))
    assert pools == {"cpu": 2, "audit": 3}


def test_useless_replies_are_counted_and_hold_nothing_up(tmp_path):
    useless = [json.dumps({"text": text}) for text in ("", CORPUS[1], CORPUS[2] * 9)]
    outcomes = dict(zip(CORPUS, [*useless, Say("", "refusal")], strict=False))
    with OpenAIServer(editing_except(outcomes)) as server:
        outcome = submit(tmp_path, by_model(server))

    [workflow] = outcome.results.workflows
    assert outcome.ok
    assert workflow.failed == {"empty": 1, "unchanged": 1, "overlong": 1, "refused": 1}
    assert workflow.candidates == 36
    assert len(pl.read_parquet(outcome.folder / "candidates/failures.parquet")) == 4


def test_the_split_waits_for_failed_requests_and_only_they_are_sent_again(tmp_path):
    outcomes = dict.fromkeys(CORPUS[:5], Fault(400))
    with AnthropicServer(editing_except(outcomes)) as server:
        stopped = submit(tmp_path, by_model(server), ON_TOP, RULES[1]).results
        assert (stopped.status, stopped.sources) == ("partial", {})
        assert [one.candidates for one in stopped.workflows][:2] == [35, 0]
        assert "5 of 40 requests got no reply" in stopped.failures[0].error
        assert assay.resume("last").results.status == "partial"

        for text in CORPUS[1:5]:  # One is rejected for ever.
            del outcomes[text]
        server.prompts.clear()
        outcome = assay.resume("last")

    by_a_model, on_top, _ = outcome.results.workflows
    assert outcome.ok
    assert sorted(map(sent_text, server.prompts)) == sorted(CORPUS[:5])
    assert (by_a_model.candidates, by_a_model.failed, on_top.assigned) == (39, {"failed": 1}, 39)
    assert sum(outcome.results.sources.values()) == 40


def test_a_batch_that_is_only_prepared_ends_the_run_without_a_failure(tmp_path):
    with OpenAIServer(editing) as server:
        outcome = submit(tmp_path, by_model(server, model={"batch": "prepare"}), stop_after="build")

    assert outcome.ok
    assert (outcome.results.only_prepared, outcome.results.sources, server.calls) == (True, {}, [])
    assert list(outcome.folder.glob("batches/*"))


def test_a_killed_run_resumes_to_the_same_candidates(tmp_path, monkeypatch):
    halfway, killed = threading.Event(), threading.Event()
    unchanged = {text: json.dumps({"text": text}) for text in CORPUS[:10]}  # Each is asked twice.

    def stalling(prompt):
        if len(server.prompts) > 30:
            halfway.set()
            killed.wait(120)
        return editing_except(unchanged)(prompt)

    with OpenAIServer(stalling) as server:
        workflows = [by_model(server, model={"concurrency": 1}), ON_TOP]
        suite = write_suite(tmp_path, workflows=workflows, stop_after="split", tables=False)
        with start("submit", suite, "--output", "out", cwd=tmp_path) as process:
            reached = halfway.wait(120)
            process.kill()
        killed.set()
        assert reached
        assert assay.resume("last").ok
        assert len(server.prompts) <= 52  # One was in flight, and one may not have been stored.

        monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "empty"))
        submit(tmp_path / "unbroken", *workflows)
    assert len(candidates(tmp_path)) > 90
    assert candidates(tmp_path).equals(candidates(tmp_path / "unbroken"))
