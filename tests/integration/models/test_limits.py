"""Rate limits and budgets hold across workers."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from assay_shared.errors import InputError
from assay_shared.records.usage import Usage
from assay_workers.context import Wait
from assay_workers.language_models.client import ask, estimate
from tests.providers import (
    Fault,
    Say,
    ask_to_the_end,
    make_context,
    next_attempt,
    numbered,
    records_of,
)
from tests.providers.workers import worker

# A request holds a cent, and costs a fifth of that.
PRICED = {"price": {"input": 0, "output": 100}, "max_output_tokens": 100}


def two_workers(tmp_path, database, endpoint, requests, **policy):
    one = make_context(tmp_path, database=database, **policy)
    other = make_context(tmp_path, database=database, run_id=one.unit.run_id, **policy)
    with worker(one, endpoint, requests[::2]) as a, worker(other, endpoint, requests[1::2]) as b:
        a.join(60), b.join(60)
        assert (a.exitcode, b.exitcode) == (0, 0)
    return one


@pytest.mark.parametrize(
    "limit", [{"requests_per_minute": 1200}, {"tokens_per_minute": 1200 * 120}]
)
def test_two_workers_together_keep_to_one_rate_limit(local, tmp_path, database_url, limit):
    """Twenty a second, give or take the few that are on their way at once."""
    two_workers(
        tmp_path,
        database_url,
        local.endpoint(concurrency=2, max_output_tokens=20, **limit),
        numbered(24),
    )
    times = sorted(call.time for call in local.calls)
    assert len(times) == 24
    assert times[-1] - times[0] >= (24 - 6) / 20


def test_tokens_that_a_reply_did_not_use_are_given_back(local, context):
    """Without that, each of these would wait a minute, and the unit be abandoned."""
    timer = threading.Timer(30, context.abandoned.set)
    timer.start()
    endpoint = local.endpoint(tokens_per_minute=500_000, max_output_tokens=500_000)
    assert {reply.status for reply in ask(context, endpoint, numbered(3), "test")} == {"ok"}
    timer.cancel()


def test_two_workers_together_use_a_budget_and_never_exceed_it(local, tmp_path, database_url):
    context = two_workers(
        tmp_path, database_url, local.endpoint(**PRICED), numbered(60), budget_usd=0.051
    )
    assert len(local.calls) == 21  # The 22nd could have cost more than was left.
    assert Usage.of(records_of(context)).cost_usd == pytest.approx(0.042)


def test_a_budget_of_the_estimates_upper_cost_is_enough(provider, tmp_path):
    provider.script = lambda _: Say("x", output_tokens=100)
    endpoint = provider.endpoint(max_output_tokens=100)
    most = estimate(endpoint, numbered(9), "test", "rows").max_cost_usd
    context = make_context(tmp_path, budget_usd=most)
    assert {reply.status for reply in ask(context, endpoint, numbered(9), "test")} == {"ok"}


def test_a_request_without_an_answer_counts_in_full_against_the_budget(local, tmp_path):
    local.script = lambda _: Fault(None)
    [reply] = ask(
        make_context(tmp_path, budget_usd=0.025), local.endpoint(**PRICED), numbered(1), "t"
    )
    assert (reply.status, len(local.calls)) == ("over_budget", 2)


def test_what_a_killed_worker_held_stays_spent_and_is_not_waited_for(local, tmp_path):
    context, arrived = make_context(tmp_path, budget_usd=0.015), threading.Event()
    local.script = lambda _: arrived.set() or Say(delay=5)
    with worker(context, local.endpoint(**PRICED), numbered(1)):
        assert arrived.wait(60)
    [reply] = ask(next_attempt(context), local.endpoint(**PRICED), numbered(1), "test")
    assert reply.status == "over_budget"


def test_a_budget_needs_a_price_and_a_free_server_ignores_it(local, tmp_path):
    context = make_context(tmp_path, budget_usd=0)
    with pytest.raises(InputError, match="price of openai:gpt-6-luna is unknown"):
        ask(context, local.endpoint(), numbered(1), "test")
    assert ask(context, local.endpoint(price=0), numbered(1), "test")[0].status == "ok"


def test_batches_of_two_units_share_the_budget(local, tmp_path, database_url):
    one = make_context(tmp_path, database=database_url, budget_usd=0.0255)
    other = make_context(tmp_path, database=database_url, run_id=one.unit.run_id, budget_usd=0.0255)
    endpoint, requests = local.endpoint(batch=True, **PRICED), numbered(40)
    for context, share in ((one, requests[:5]), (other, requests[5:])):
        with pytest.raises(Wait):
            ask(context, endpoint, share, "test")
    assert [len(job.requests) for job in local.jobs.values()] == [5]
    ask_to_the_end(next_attempt(one), endpoint, requests[:5])
    replies = ask_to_the_end(next_attempt(other), endpoint, requests[5:])
    assert [reply.status for reply in replies] == ["ok"] * 16 + ["over_budget"] * 19
    assert Usage.of(records_of(one)).cost_usd == pytest.approx(0.021)


def test_threads_of_one_process_share_the_budget(local, tmp_path):
    one = make_context(tmp_path, budget_usd=0.051)
    contexts = [one, make_context(tmp_path, run_id=one.unit.run_id, budget_usd=0.051)]
    requests = numbered(60)
    with ThreadPoolExecutor() as threads:
        list(
            threads.map(
                lambda n: ask(contexts[n], local.endpoint(**PRICED), requests[n::2], "t"), (0, 1)
            )
        )
    assert len(local.calls) == 21
