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

__all__ = ["Estimate", "Reply", "Request", "ask", "estimate", "require_key", "require_price"]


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
    require_price(endpoint, context.policy.budget_usd)
    asked = [Question.of(endpoint, request) for request in requests]
    journal = Journal(context, endpoint, purpose, subject, valid)
    replies = _resolve(journal, _distinct(asked))
    in_order = []
    for question in asked:
        in_order.append(reply := replies[question.key])
        if reply.answered_by:
            replies[question.key] = as_reused(reply)
    return in_order


def estimate(endpoint: Endpoint, requests: Sequence[Request]) -> Estimate:
    """What asking would cost with an empty store. Nothing is sent."""
    _require_extra(endpoint)
    questions = _distinct(Question.of(endpoint, request) for request in requests)

    def total(counts: Iterable[Tokens]) -> float | None:
        costs = [cost_of(endpoint, tokens) for tokens in counts]
        return None if None in costs else fsum(filter(None, costs))

    return Estimate(
        requests=len(questions),
        input_tokens=sum(question.likely_input_tokens for question in questions),
        max_output_tokens=sum(question.max_output_tokens for question in questions),
        min_cost_usd=total(Tokens(input=question.likely_input_tokens) for question in questions),
        max_cost_usd=total(question.most_tokens for question in questions),
    )


def require_key(endpoint: Endpoint) -> None:
    """Refuse a missing extra, or a key that is missing or may not go to the endpoint's address.

    A fleet's coordinator needs no keys, so there the first worker finds out instead.
    """
    _require_extra(endpoint)
    if endpoint.batch != "prepare" and Settings.read().broker_url is None:
        read_key(endpoint)


def require_price(endpoint: Endpoint, budget_usd: float | None) -> None:
    """Refuse a budget that cannot be kept because the price is unknown."""
    _require_extra(endpoint)
    if budget_usd is not None and cost_of(endpoint, Tokens(input=1, output=1)) is None:
        raise InputError(
            f"budget_usd cannot be kept, since the price of {endpoint.name} is unknown. Give it "
            "`price: {input: 0.5, output: 2}` in dollars for a million tokens, or `price: 0`."
        )


def _require_extra(endpoint: Endpoint) -> None:
    require("llm", f"Asking {endpoint.name}")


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
