"""Direct requests, through each provider's own library."""

import json
import random
import threading

import pytest
from sqlmodel import select

from assay_shared.errors import ServiceError
from assay_shared.ledger.tables import Attempt
from assay_shared.records.usage import Tokens, Topic, summarize
from assay_workers.language_models.client import Request, ask, estimate
from assay_workers.language_models.outputs import trace
from tests.providers import (
    AnthropicServer,
    Fault,
    GoogleServer,
    OpenAIServer,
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

SCHEMA = {
    "type": "object",
    "properties": {"score": {"type": "integer", "enum": [0, 1]}},
    "required": ["score"],
    "additionalProperties": False,
}


def test_replies_come_in_the_order_of_the_requests(server, context):
    server.script = lambda prompt: Say(prompt.user, delay=0.05 * (prompt.user[-1] == "0"))
    replies = ask(context, server.endpoint(), numbered(12), "test")
    assert [reply.text for reply in replies] == [request.user for request in numbered(12)]
    assert {(reply.status, reply.answered_by) for reply in replies} == {("ok", server.model)}


def test_the_server_gets_both_prompts_the_schema_and_the_limit(server, context):
    ask(context, server.endpoint(max_output_tokens=777), [Request("a", "S", "U", SCHEMA)], "test")
    [prompt] = server.prompts
    assert (prompt.system, prompt.user) == ("S", "U")
    assert prompt.schema["properties"] == SCHEMA["properties"]
    assert "777" in json.dumps(prompt.body)
    if "input" in prompt.body:
        assert prompt.body["store"] is False


def test_tokens_are_counted_alike_for_every_provider_and_priced_by_kind(server, context):
    server.script = lambda _: Say(
        "x", input_tokens=1000, cached_tokens=400, output_tokens=50, reasoning_tokens=30
    )
    endpoint = server.endpoint(price={"input": 2, "cached_input": 0.5, "output": 10})
    [reply] = ask(context, endpoint, numbered(1), "test")
    assert reply.tokens == Tokens(input=1000, cached_input=400, output=50, reasoning=30)
    assert reply.cost_usd == pytest.approx((600 * 2 + 400 * 0.5 + 50 * 10) / 1e6)
    assert reply.reasoned


def test_a_listed_model_has_a_price_and_another_has_none(provider, context):
    [listed] = ask(context, provider.endpoint(), numbered(1), "test")
    [other] = ask(context, provider.endpoint(model=f"{provider.provider}:new"), numbered(1), "test")
    assert 0 < listed.cost_usd < 0.01
    assert other.cost_usd is None


def test_a_server_of_ones_own_does_not_get_a_listed_models_price(local, context):
    ask(context, local.endpoint(), numbered(2), "audit", subject="tickets")
    usage = summarize(records_of(context))[Topic("audit", "openai:gpt-6-luna", "tickets")]
    assert (usage.attempts, usage.tokens.input, usage.cost_usd) == (2, 200, None)
    assert estimate(local.endpoint(), numbered(2), "audit", "tickets").max_cost_usd is None


def test_the_estimate_brackets_the_cost_and_sends_nothing(provider, context):
    guess = estimate(provider.endpoint(), numbered(5) * 2, "test", "rows")
    assert (guess.requests, provider.calls) == (5, [])
    cost = sum(reply.cost_usd for reply in ask(context, provider.endpoint(), numbered(5), "test"))
    assert 0 < guess.min_cost_usd < cost < guess.max_cost_usd


def test_reasoning_is_noticed_and_kept_out_of_the_text(server, context):
    server.script = first(Say("A", reasoning="Let me see."), then="B")
    thought, plain = ask(context, server.endpoint(concurrency=1), numbered(2), "test")
    assert [(thought.text, thought.reasoned), (plain.text, plain.reasoned)] == [
        ("A", True),
        ("B", False),
    ]


@pytest.mark.parametrize("thinking", [True, False])
def test_a_compatible_server_is_told_whether_to_think(local, context, thinking):
    local.script = lambda _: "<think>Hm.</think>A" if thinking else "<think>\n</think>A"
    [reply] = ask(context, local.endpoint(model="openai:qwen", thinking=thinking), numbered(1), "t")
    assert local.prompts[0].body["chat_template_kwargs"] == {"enable_thinking": thinking}
    assert (reply.text, reply.reasoned) == ("A", thinking)


@pytest.mark.parametrize(("ending", "status"), [("length", "cut_off"), ("refusal", "refused")])
def test_a_useless_reply_is_paid_for_once_and_gets_no_second_chance(
    server, tmp_path, ending, status
):
    server.script, context = first(Say("{", ending), then="whole"), make_context(tmp_path)
    [reply] = ask(context, server.endpoint(), numbered(1), "test")
    assert (reply.status, reply.cost_usd > 0) == (status, True)
    assert ask(resumed(context), server.endpoint(), numbered(1), "test") == [reply]
    [again] = ask(make_context(tmp_path), server.endpoint(), numbered(1), "test")
    assert (again.status, again.reused, len(server.calls)) == (status, True, 1)


def test_errors_and_time_outs_are_retried_and_each_attempt_is_recorded(server, context):
    ask(context, server.endpoint(), [Request("", "", "warm up")], "other")
    server.script = first(Fault(429), Fault(500), Fault(None), Say("late", delay=3), then="ok")
    [reply] = ask(context, server.endpoint(timeout_seconds=0.5, retries=9), numbered(1), "test")
    records = records_of(context)[1:]
    assert (reply.text, len(server.prompts) - 1) == ("ok", len(records))
    assert [record.maybe_billed for record in records[:4]] == [False, False, True, True]
    assert [record.error[:8] for record in records[:4]] == [
        "HTTP 429",
        "HTTP 500",
        "The conn",
        "No reply",
    ]


def test_a_model_that_thinks_is_given_longer_unless_the_suite_sets_a_time(local):
    given = [{}, {"thinking": True}, {"thinking": True, "timeout_seconds": 9}]
    assert [local.endpoint(**keys).attempt_seconds for keys in given] == [300, 1800, 9]


def test_retries_are_bounded_and_a_rejected_request_gets_none(server, context):
    server.script = lambda prompt: Fault(500 if prompt.user[-1] == "0" else 400)
    replies = ask(context, server.endpoint(retries=2), numbered(2), "test")
    assert [reply.status for reply in replies] == ["failed", "failed"]
    assert sorted(prompt.user[-1] for prompt in server.prompts) == ["0", "0", "0", "1"]


def test_nothing_is_sent_until_retry_after_has_passed(server, context):
    server.script = first(Fault(429, {"retry-after": "0.4"}), then=echo)
    ask(context, server.endpoint(concurrency=1), numbered(1), "test")
    assert server.calls[1].time - server.calls[0].time >= 0.4


@pytest.mark.parametrize(
    "fault",
    [Fault(401), Fault(429, code="insufficient_quota"), Fault(429, {"retry-after": "9999"})],
)
def test_a_failure_that_every_request_would_meet_stops_the_rest(local, context, fault):
    local.script = lambda _: fault
    replies = ask(context, local.endpoint(concurrency=2), numbered(50), "test")
    assert len(local.calls) <= 2
    assert all(f"HTTP {fault.status}" in reply.error for reply in replies)


@pytest.mark.parametrize(
    ("kind", "words", "remedy"),
    [
        (GoogleServer, "API_KEY_INVALID", "key was not accepted"),
        (AnthropicServer, "Your credit balance is too low", "out of credit"),
    ],
)
def test_a_400_that_is_about_the_account_says_so_and_stops_the_rest(context, kind, words, remedy):
    with kind(lambda _: Fault(400, message=words)) as server:
        replies = ask(context, server.endpoint(concurrency=1), numbered(5), "test")
    assert (len(server.calls), remedy in replies[-1].error) == (1, True)


def test_a_server_that_stays_down_is_given_up_on(local, context):
    local.script = lambda _: Fault(503)
    replies = ask(context, local.endpoint(concurrency=1, retries=1), numbered(50), "test")
    assert ({reply.status for reply in replies}, len(local.calls)) == ({"failed"}, 20)


def test_replicas_share_the_work_and_stand_in_for_one_that_fails(local, context):
    with OpenAIServer(echo) as second, OpenAIServer(lambda _: Fault(None)) as broken:
        endpoint = local.endpoint(base_url=[local.url, second.url, broken.url], retries=1)
        replies = ask(context, endpoint, numbered(30), "test")
    assert {reply.status for reply in replies} == {"ok"}
    assert min(len(local.calls), len(second.calls), len(broken.calls)) > 0


def test_as_many_requests_are_in_flight_as_the_concurrency_and_no_more(local, context):
    together, room = threading.Barrier(3, timeout=20), threading.Semaphore(3)

    def script(prompt):
        fits = room.acquire(blocking=False)
        together.wait()
        room.release()
        return str(fits)

    local.script = script
    assert {r.text for r in ask(context, local.endpoint(concurrency=3), numbered(9), "t")} == {
        "True"
    }


def test_another_run_reuses_replies_for_nothing_and_says_so(local, tmp_path):
    endpoint = local.endpoint(price={"input": 1, "output": 1})
    ask(make_context(tmp_path), endpoint, numbered(3), "test")
    again = make_context(tmp_path)
    for _ in range(2):
        replies = ask(again := next_attempt(again), endpoint, numbered(4), "test")
        assert [(r.reused, r.cost_usd > 0) for r in replies] == [(True, False)] * 3 + [
            (False, True)
        ]
    [usage] = summarize(records_of(again)).values()
    assert (len(local.calls), usage.reused, usage.attempts, usage.tokens.input) == (4, 3, 1, 100)


@pytest.mark.parametrize(
    "change",
    [{"model": "openai:other"}, {"thinking": True}, {"temperature": 1}, {"max_output_tokens": 9}],
)
def test_a_changed_question_is_not_answered_from_the_store(local, context, change):
    ask(context, local.endpoint(model="openai:own"), numbered(1), "test")
    ask(context, local.endpoint(**{"model": "openai:own"} | change), numbered(1), "test")
    assert len(local.calls) == 2


def test_equal_requests_are_paid_for_once(local, context):
    replies = ask(context, local.endpoint(), numbered(1) * 2, "test")
    assert (len(local.calls), [reply.reused for reply in replies]) == (1, [False, True])


def test_a_malformed_reply_is_asked_for_once_more_and_never_reused(local, tmp_path):
    local.script = first("bad", "bad", then="good")
    replies = [
        ask(
            make_context(tmp_path),
            local.endpoint(),
            numbered(1),
            "test",
            valid=lambda _, t: t == "good",
        )[0]
        for _ in range(2)
    ]
    assert [(reply.status, reply.text) for reply in replies] == [
        ("malformed", "bad"),
        ("ok", "good"),
    ]


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_whatever_goes_wrong_each_attempt_is_recorded_and_charged_once(local, context, seed, batch):
    chance = random.Random(seed)
    mishaps = [Fault(429), Fault(500), Fault(400), Say("{", "length"), "bad"]
    local.script = lambda prompt: chance.choice([prompt.user] * 5 + mishaps)
    endpoint = local.endpoint(batch=batch, retries=2, price={"input": 1, "output": 1})
    replies = ask_to_the_end(context, endpoint, numbered(20), valid=lambda _, text: text != "bad")
    for request, reply in zip(numbered(20), replies, strict=True):
        assert (reply.status == "ok") == (reply.text == request.user)
        assert 1 <= [prompt.user for prompt in local.prompts].count(request.user) <= 3
    [usage] = summarize(records_of(context)).values()
    with context.ledger.transaction() as ledger:
        charged = sum(ledger.session.exec(select(Attempt.cost_usd)))
    assert (usage.attempts, usage.cost_usd) == (len(local.prompts), pytest.approx(charged))


def test_an_abandoned_unit_stops_paying_and_keeps_what_arrived(local, context):
    local.script = lambda _: context.abandoned.set() or "ok"
    with pytest.raises(ServiceError, match="cancelled"):
        ask(context, local.endpoint(concurrency=2), numbered(50), "test")
    assert 1 <= len(records_of(context)) == len(local.calls) <= 2


def test_a_killed_worker_pays_again_only_for_requests_in_flight(local, context):
    endpoint, hung = local.endpoint(concurrency=4), threading.Barrier(5, timeout=60)

    def script(prompt):
        if 20 <= int(prompt.user.split()[1]) < 24:
            hung.wait()
            return Say(delay=5)
        return prompt.user

    local.script = script
    with worker(context, endpoint, numbered(40)):
        hung.wait()
    local.script = echo
    replies = ask(next_attempt(context), endpoint, numbered(40), "test")
    assert [reply.text for reply in replies] == [request.user for request in numbered(40)]
    assert (len(local.prompts), len(records_of(context))) == (44, 40)


@pytest.mark.parametrize(
    ("level", "said"),
    [
        (None, []),
        ("last_message", ["USER", "REPLY"]),
        ("all_messages", ["SYSTEM", "USER", "WHY", "REPLY"]),
    ],
)
def test_the_trace_holds_what_was_asked_for_and_the_records_none_of_it(
    local, tmp_path, level, said
):
    context = make_context(tmp_path, trace=level)
    local.script = lambda _: Say("REPLY", reasoning="WHY")
    ask(context, local.endpoint(), [Request("ID", "SYSTEM", "USER")], "test")
    lines = trace(records_of(context), context.store).splitlines()
    assert [m["content"] for line in lines for m in json.loads(line)["messages"]] == said
    assert not any(w in repr(records_of(context)) for w in ("ID", "SYSTEM", "USER", "WHY", "REPLY"))
