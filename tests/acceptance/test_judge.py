"""The step `judge` in a whole run, against a loopback server."""

import json

import pytest

import assay
from tests.judges import knowing
from tests.providers import Fault, OpenAIServer, Say
from tests.suites import accuracies, command, records, submit, write_suite


@pytest.fixture
def server(tmp_path):
    write_suite(tmp_path, rows=1200)
    with OpenAIServer(knowing(tmp_path / "train.csv")) as started:
        yield started


def judged(tmp_path, server, seeds=1, **options):
    judge = {"name": "judge", **server.spec(**{"rows": 40, "retries": 0} | options)}
    return submit(tmp_path, defects="label_flips", cleaners=["evidence", judge], seeds=seeds)


def test_a_model_that_knows_the_labels_mends_more_and_loses_fewer(tmp_path, server):
    results = judged(tmp_path, server).results
    _, evidence, judge = results.hygiene
    assert judge.source_rows_lost < evidence.source_rows_lost
    assert judge.kept["rows"] > evidence.kept["rows"]
    arm, whole_file = results.judged
    assert sum(arm.settled.values()) == 40
    assert min(arm.settled["confirmed"], arm.settled["relabelled"]) > 0
    assert list(arm.unsettled) == ["over_limit"]
    assert arm.usage.attempts + whole_file.usage.attempts == len(server.prompts)
    assert {change.step for change in judge.changes} >= {"repair_labels", "judge"}


def test_a_row_is_paid_for_once_whatever_the_seeds(tmp_path, server):
    results = judged(tmp_path, server, seeds=2).results
    asked = [prompt.user for prompt in server.prompts]
    assert len(set(asked)) == len(asked)
    assert results.judged[0].usage.attempts < 2 * 40


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ('{"answer": "unsure"}', "unsure"),
        ('{"answer": "4"}', "malformed"),
        (Say(ending="refusal"), "refused"),
    ],
)
def test_an_unsettled_row_keeps_the_decision_of_evidence(tmp_path, server, reply, outcome):
    server.script = lambda prompt: reply
    results = judged(tmp_path, server, rows=5).results
    _, evidence, judge = records(tmp_path / "out", "hygiene")
    assert evidence["account"] == judge["account"]
    assert results.judged[0].unsettled[outcome] == 5


def test_a_result_with_failed_requests_is_flagged_and_not_reused(tmp_path, server):
    working, server.script = server.script, lambda prompt: Fault(500)
    failed = judged(tmp_path, server)
    _, evidence, judge = accuracies(failed.results).values()
    assert judge == evidence
    assert "without some of its judge's answers. Rows a seed: 40 failed" in repr(failed)

    server.script = working
    assert sum(judged(tmp_path, server).results.judged[0].settled.values()) == 40


def test_a_judge_may_answer_in_batches(tmp_path, server):
    server.polls = 0
    arm, _ = judged(tmp_path, server, rows=5, batch=True).results.judged
    assert server.jobs
    assert sum(arm.settled.values()) == 5


def test_a_text_that_fits_no_class_is_dropped(tmp_path, server):
    server.script = lambda prompt: json.dumps({"answer": "none"})
    steps = ["repair_labels", {"name": "judge", **server.spec(rows=7)}, "exact_duplicates"]
    own = {"name": "own", "steps": steps}
    results = submit(tmp_path, defects="label_flips", cleaners=[own], seeds=1).results
    changes = {(one.step, one.action, one.reason): one.rows for one in results.hygiene[1].changes}
    assert changes["judge", "dropped", "no_fitting_label"] == 7


def test_too_few_rows_to_weigh_ask_nothing(tmp_path, server):
    (tmp_path / "few.csv").write_text(
        "text,label\n" + "".join(f"t {n},{n % 2}\n" for n in range(8))
    )
    judge = {"name": "judge", **server.spec()}
    assert submit(tmp_path, {"train": "few.csv"}, cleaners=[judge]).ok
    assert not server.calls


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (["validate", {"name": "judge", "model": "openai:a"}], "straight after evidence"),
        (["evidence", {"name": "judge", "model": "openai:a", "row": 3}], r"steps\[1\].*'rows'"),
        (["evidence", {"name": "judge", "model": "anthropic:a"}], "Set ANTHROPIC_API_KEY"),
    ],
)
def test_a_wrong_judge_is_refused_before_the_run(tmp_path, monkeypatch, steps, message):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(assay.InputError, match=message):
        submit(tmp_path, cleaners=[{"name": "own", "steps": steps}])


def test_cleaning_a_file_says_that_the_judge_needs_a_suite(tmp_path):
    write_suite(tmp_path)
    ended = command("clean", "train.csv", "--output", "o.csv", "--cleaner", "judge", cwd=tmp_path)
    assert ended.returncode == 2
    assert "only a suite can name" in ended.stderr
