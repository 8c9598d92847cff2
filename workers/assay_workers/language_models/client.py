"""What the rest of Assay calls to ask a language model."""

import asyncio
from collections.abc import Iterable, Sequence
from math import fsum

from assay_shared.endpoint import Endpoint
from assay_shared.errors import InputError
from assay_shared.extras import require
from assay_shared.records.usage import Tokens
from assay_shared.settings import Settings
from assay_workers.context import Context
from assay_workers.language_models.journal import Journal, as_reused
from assay_workers.language_models.keys import read_key
from assay_workers.language_models.messages import Check, Estimate, Reply, Request
from assay_workers.language_models.prices import cost_of
from assay_workers.language_models.questions import Question

__all__ = ["Estimate", "Reply", "Request", "ask", "estimate", "require_ready"]


def ask(
    context: Context,
    endpoint: Endpoint,
    requests: Sequence[Request],
    purpose: str,
    *,
    subject: str = "",
    valid: Check = lambda request, text: True,
) -> list[Reply]:
    """A reply to each request, in their order. Usage records go to the ledger as replies arrive.

    Equal requests share a reply. One that `valid` rejects is `malformed`: it is asked for once
    more, and never served from the store. In batch mode this raises `Wait` until the jobs have
    ended, so ask for all that a unit needs in one call, and for the same on every pass.
    """
    _require_price(endpoint, context.policy.budget_usd)
    asked = [Question.of(endpoint, request) for request in requests]
    journal = Journal(context, endpoint, purpose, subject, valid)
    replies = _resolve(journal, _distinct(asked))
    in_order = []
    for question in asked:
        in_order.append(reply := replies[question.key])
        if reply.answered_by:
            replies[question.key] = as_reused(reply)
    return in_order


def estimate(
    endpoint: Endpoint,
    requests: Sequence[Request],
    purpose: str,
    dataset: str,
    *,
    count: int | None = None,
) -> Estimate:
    """What asking would cost with an empty store: for these requests, or `count` like them."""
    questions = _distinct(Question.of(endpoint, request) for request in requests)
    count = count or len(questions) or None
    known = Estimate(
        purpose=purpose,
        dataset=dataset,
        model=endpoint.name,
        key_problem=_key_problem(endpoint),
        requests=count,
    )
    if not (questions and count):
        return known
    times = count / len(questions)

    def cost(counts: Sequence[Tokens]) -> float | None:
        costs = [cost_of(endpoint, tokens) for tokens in counts]
        return None if None in costs else times * fsum(filter(None, costs))

    least = [Tokens(input=question.likely_input_tokens) for question in questions]
    most = [question.most_tokens for question in questions]
    return known.model_copy(
        update={
            "input_tokens": round(times * sum(tokens.input for tokens in least)),
            "max_output_tokens": round(times * sum(tokens.output for tokens in most)),
            "min_cost_usd": cost(least),
            "max_cost_usd": cost(most),
        }
    )


def require_ready(endpoint: Endpoint, budget_usd: float | None, *, need_key: bool) -> None:
    """Refuse a missing extra, a budget without a price, or a key that is missing or misplaced."""
    if need_key and (problem := _key_problem(endpoint)):
        raise InputError(problem)
    _require_price(endpoint, budget_usd)


def _key_problem(endpoint: Endpoint) -> str | None:
    """A fleet's coordinator needs no keys, so there the first worker finds out instead."""
    if endpoint.batch != "prepare" and Settings.read().broker_url is None:
        try:
            read_key(endpoint)
        except InputError as error:
            return str(error)
    return None


def _require_price(endpoint: Endpoint, budget_usd: float | None) -> None:
    require("llm", f"Asking {endpoint.name}")
    if budget_usd is not None and cost_of(endpoint, Tokens(input=1, output=1)) is None:
        raise InputError(
            f"budget_usd cannot be kept, since the price of {endpoint.name} is unknown. Give it "
            "`price: {input: 0.5, output: 2}` in dollars for a million tokens, or `price: 0`."
        )


def _distinct(questions: Iterable[Question]) -> list[Question]:
    return list({question.key: question for question in questions}.values())


def _resolve(journal: Journal, questions: Sequence[Question]) -> dict[str, Reply]:
    endpoint = journal.endpoint
    if endpoint.batch:
        from assay_workers.language_models.batches.passes import ask_in_batches

        return asyncio.run(ask_in_batches(journal, questions))
    replies = journal.settled(questions)
    if rest := [question for question in questions if question.key not in replies]:
        from assay_workers.language_models.direct import ask_directly

        replies |= asyncio.run(ask_directly(journal, rest, read_key(endpoint)))
    return replies
