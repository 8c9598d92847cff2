"""Batch mode, through each provider's own library."""

import json
import os
import signal
import threading
import time
from collections import Counter
from datetime import timedelta

import psutil
import pytest
from sqlmodel import select

from assay_shared.errors import InputError, ServiceError
from assay_shared.ledger.model_tables import Chunk
from assay_shared.records.usage import BatchRecord, Usage
from assay_workers.context import Wait
from assay_workers.language_models.batches import submit
from assay_workers.language_models.batches.anthropic import AnthropicBatches
from assay_workers.language_models.batches.desk import Desk
from assay_workers.language_models.batches.openai import OpenAIBatches
from assay_workers.language_models.client import Request, ask
from assay_workers.language_models.outputs import batch_files, open_jobs_notice
from tests.providers import (
    SERVERS,
    AnthropicServer,
    Fault,
    Say,
    ask_to_the_end,
    echo,
    first,
    make_context,
    next_attempt,
    numbered,
    records_of,
    resumed,
)
from tests.providers.workers import worker

ASKED = [request.user for request in numbered(4)]


@pytest.fixture(params=SERVERS)
def keyless(request):
    with SERVERS[request.param](echo) as server:
        yield server


def texts(context, server, count=4, **options):
    replies = ask_to_the_end(context, server.endpoint(batch=True, **options), numbered(count))
    return [reply.text for reply in replies]


def one_pass(context, server, count=4, **options):
    with pytest.raises(Wait) as waiting:
        ask(next_attempt(context), server.endpoint(batch=True, **options), numbered(count), "test")
    return waiting.value


def sizes(server):
    return [len(job.requests) for job in server.jobs.values()]


def let_time_pass(context):
    with context.ledger.transaction() as ledger:
        for chunk in ledger.session.exec(select(Chunk)):
            chunk.created_at -= timedelta(minutes=11)


def until_frozen(process):
    while psutil.Process(process.pid).status() != psutil.STATUS_STOPPED:
        time.sleep(0.01)


def test_results_are_matched_by_id_cost_half_and_serve_direct_requests(provider, tmp_path):
    context = make_context(tmp_path)
    requests = [*numbered(3), Request("odd", "", "a\u2028b\n\x85é")]
    replies = ask_to_the_end(context, provider.endpoint(batch=True), requests)
    assert [reply.text for reply in replies] == [request.user for request in requests]
    *reused, direct = ask(make_context(tmp_path), provider.endpoint(), numbered(4), "test")
    assert all(reply.reused for reply in reused)
    assert Usage.of(records_of(context)).cost_usd == pytest.approx(4 * direct.cost_usd / 2)
    assert (sizes(provider), provider.files) == ([4], {})


def test_replies_that_were_asked_for_directly_are_not_submitted(provider, context):
    ask(context, provider.endpoint(), numbered(3), "test")
    assert (texts(context, provider), sizes(provider)) == (ASKED, [1])


def test_prepare_writes_the_chunks_for_review_and_sends_nothing(keyless, context, monkeypatch):
    monkeypatch.setattr(submit, "MAX_REQUESTS", 3)
    for _ in range(2):
        replies = ask(context, keyless.endpoint(batch="prepare"), numbered(4), "test")
    files = batch_files(records := records_of(context, object), context.store)
    lines = [json.loads(line) for file in files.values() for line in file.splitlines()]
    bodies = [line.get("body") or line.get("params") or line["request"] for line in lines]
    assert [keyless.read(body).user for body in bodies] == ASKED
    assert ({reply.status for reply in replies}, len(records), keyless.calls) == (
        {"prepared"},
        2,
        [],
    )


def test_chunks_keep_within_the_limit_on_bytes(local, context, monkeypatch):
    monkeypatch.setattr(submit, "MAX_BYTES", 1000)
    one_pass(context, local, 10)
    assert sum(sizes(local)) == 10
    assert max(map(len, local.files.values())) <= 1000


def test_job_ids_are_saved_and_the_raw_output_is_kept(keyless, context):
    assert "job1" in one_pass(context, keyless).reason
    with context.ledger.transaction() as ledger:
        assert "job1" in open_jobs_notice(ledger, context.unit.run_id)
    texts(next_attempt(context), keyless)
    [raw] = batch_files(events := records_of(context, BatchRecord), context.store).values()
    assert [event.event for event in events] == ["submitted", "collected"]
    assert b"a-stranger" in raw
    with context.ledger.transaction() as ledger:
        assert open_jobs_notice(ledger, context.unit.run_id) is None


def test_only_the_unresolved_requests_are_submitted_again(keyless, context):
    outcomes = (
        Fault(500),
        Fault(429),
        Fault(None),
        Fault(400),
        Say("{", "length"),
        Say("", "refusal"),
        "bad",
    )
    keyless.script = first(*outcomes, then=echo)
    endpoint = keyless.endpoint(batch=True)
    replies = ask_to_the_end(context, endpoint, numbered(8), valid=lambda _, text: text != "bad")
    assert [r.status for r in replies] == ["ok"] * 3 + ["failed", "cut_off", "refused", "ok", "ok"]
    assert (sizes(keyless), len(records_of(context))) == ([8, 4], 12)
    texts(resumed(context), keyless, 8)
    assert sizes(keyless) == [8, 4, 1]


def test_what_expired_is_submitted_again_a_bounded_number_of_times(keyless, context):
    keyless.endings = ["expired"] * 2
    answered = len(list(filter(None, texts(context, keyless, retries=1))))
    assert (sizes(keyless), answered) == (
        ([4, 4], 0) if keyless.provider == "google" else ([4, 2], 3)
    )
    assert texts(resumed(context), keyless, retries=1) == ASKED


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_a_job_that_failed_or_was_cancelled_is_not_repeated(keyless, context, ending):
    keyless.endings = [ending]
    assert (texts(context, keyless), sizes(keyless)) == ([""] * 4, [4])


def test_a_full_queue_waits_and_uses_up_no_retry(keyless, context):
    keyless.faults["create"] = [Fault(429, {"retry-after": "90"}), Fault(429)]
    wait = one_pass(context, keyless, retries=0)
    assert ("queue is full" in wait.reason, wait.delay.seconds) == (True, 90)
    assert (texts(next_attempt(context), keyless, retries=0), sizes(keyless)) == (ASKED, [4])
    assert keyless.files == {}


def test_a_job_that_openais_queue_cannot_hold_is_halved(local, context, monkeypatch):
    monkeypatch.setattr(submit, "MIN_REQUESTS_AFTER_A_FULL_QUEUE", 1)
    local.endings = ["queue_full"]
    assert (texts(context, local, retries=0), sizes(local)) == (ASKED, [4, 2, 2])


def test_a_failed_check_or_download_is_tried_on_the_next_pass(keyless, context):
    keyless.faults = {"retrieve": [Fault(500), Fault(None)], "download": [Fault(429)]}
    assert (texts(context, keyless), sizes(keyless)) == (ASKED, [4])


@pytest.mark.parametrize("status", [500, None])
def test_a_job_whose_creation_seemed_to_fail_is_found_among_others(keyless, tmp_path, status):
    keyless.faults["create"] = [Fault(status, carried_out=True)]
    one_pass(context := make_context(tmp_path), keyless)
    keyless.polls = 0
    one_pass(make_context(tmp_path), keyless, max_output_tokens=5)
    assert (texts(next_attempt(context), keyless), sizes(keyless)) == (ASKED, [4, 4])
    assert records_of(context, BatchRecord)[0].job.endswith("job1")


def test_a_job_whose_creation_timed_out_is_found(keyless, context):
    answered = threading.Event()
    keyless.after = lambda route: route == "create" and answered.wait(60)
    assert "may or may not" in one_pass(context, keyless, timeout_seconds=1).reason
    answered.set()
    assert (texts(next_attempt(context), keyless), sizes(keyless)) == (ASKED, [4])


def test_a_creation_that_truly_failed_is_repeated_once_no_job_has_appeared(keyless, context):
    keyless.faults["create"] = [Fault(500)]
    for _ in range(3):
        one_pass(context, keyless)
    assert keyless.jobs == {}
    let_time_pass(context)
    assert (texts(next_attempt(context), keyless), sizes(keyless)) == (ASKED, [4])


def test_a_creation_that_keeps_failing_ends_with_a_remedy(local, context):
    local.faults["create"] = [Fault(500)]
    one_pass(context, local, retries=0)
    let_time_pass(context)
    with pytest.raises(InputError, match="keeps failing"):
        texts(next_attempt(context), local, retries=0)


def test_an_unlabelled_job_that_is_still_running_is_waited_for_and_not_guessed_at(context):
    with AnthropicServer(echo) as server:
        server.faults["create"], server.polls = [Fault(500, carried_out=True)], 5
        one_pass(context, server)
        let_time_pass(context)
        assert (texts(next_attempt(context), server), sizes(server)) == (ASKED, [4])


@pytest.mark.parametrize("route", ["upload", "create", "download"])
def test_a_worker_killed_as_the_provider_answers_never_submits_twice(keyless, context, route):
    if (keyless.provider, route) == ("anthropic", "upload"):
        route = "retrieve"  # It has no uploads.
    keyless.polls, reached, dead = 0, threading.Event(), threading.Event()
    if route in ("retrieve", "download"):
        one_pass(context, keyless)
    keyless.after = lambda name: name == route and (reached.set() or dead.wait(60))
    with worker(next_attempt(context), keyless.endpoint(batch=True), numbered(4)):
        assert reached.wait(60)
    dead.set()
    assert (texts(next_attempt(context), keyless), sizes(keyless)) == (ASKED, [4])
    assert len(records_of(context)) == 4


@pytest.mark.parametrize("collecting", [False, True])
def test_a_worker_killed_before_it_saves_a_step_repeats_nothing(
    local, tmp_path, database_url, collecting
):
    context, local.polls = make_context(tmp_path, database=database_url), 0
    if collecting:
        one_pass(context, local)
    endpoint = local.endpoint(batch=True)
    with worker(
        next_attempt(context), endpoint, numbered(4), stop_before=(Desk, "move")
    ) as process:
        until_frozen(process)
    assert (texts(next_attempt(context), local), sizes(local)) == (ASKED, [4])
    assert Usage.of(records_of(context)).attempts == 4


def test_a_worker_killed_just_before_it_creates_the_job_leaves_it_to_a_resume(context):
    with AnthropicServer(echo) as server:
        stop = AnthropicBatches, "create"
        with worker(context, server.endpoint(batch=True), numbered(4), stop_before=stop) as process:
            until_frozen(process)
        let_time_pass(context)
        for _ in range(2):
            with pytest.raises(InputError, match="Make sure that the worker is stopped"):
                texts(next_attempt(context), server)
        assert (texts(resumed(context), server), sizes(server)) == (ASKED, [4])


@pytest.mark.parametrize("step", ["upload", "create"])
def test_a_frozen_worker_that_wakes_sends_nothing_twice(local, tmp_path, database_url, step):
    context, endpoint = make_context(tmp_path, database=database_url), local.endpoint(batch=True)
    with worker(context, endpoint, numbered(4), stop_before=(OpenAIBatches, step)) as process:
        until_frozen(process)
        one_pass(context, local)
        os.kill(process.pid, signal.SIGCONT)
        process.join(60)
        assert process.exitcode == 0
    assert (texts(next_attempt(context), local), sizes(local)) == (ASKED, [4])
    assert Counter(e.event for e in records_of(context, BatchRecord)) == {
        "submitted": 1,
        "collected": 1,
    }


def test_a_frozen_worker_that_wakes_after_a_resume_sends_nothing(local, context):
    endpoint = local.endpoint(batch=True, timeout_seconds=1.5)
    with worker(context, endpoint, numbered(4), stop_before=(OpenAIBatches, "create")) as process:
        until_frozen(process)
        let_time_pass(context)
        with pytest.raises(InputError):
            texts(next_attempt(context), local)
        assert texts(resumed(context), local) == ASKED
        time.sleep(1.5)
        calls = len(local.calls)
        os.kill(process.pid, signal.SIGCONT)
        process.join(60)
    assert (process.exitcode, len(local.calls)) == (0, calls)


def test_another_run_does_not_pay_for_the_requests_of_an_open_job(local, tmp_path, database_url):
    earlier, later = (make_context(tmp_path, database=database_url) for _ in range(2))
    one_pass(earlier, local, 3)
    with pytest.raises(InputError, match=f"assay resume {earlier.unit.run_id}"):
        texts(later, local)
    assert sizes(local) == [3]
    texts(next_attempt(earlier), local, 3)
    assert (texts(resumed(later), local), sizes(local)) == (ASKED, [3, 1])


def test_an_abandoned_unit_submits_nothing(local, context):
    context.abandoned.set()
    with pytest.raises(ServiceError):
        texts(context, local)
    assert local.calls == []
