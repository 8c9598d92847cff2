"""Dividing requests into chunks, and creating each chunk's job at most once.

No provider's create call is idempotent. So a chunk is in the ledger before that call is made, and
a chunk that is in the ledger is looked for at the provider instead of being sent.
"""

import math
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple

from pydantic_ai.models.batch import EncodedBatchRequest

from assay_shared.errors import ServiceError
from assay_shared.hashing import digest
from assay_shared.ledger import leases
from assay_shared.ledger import model_limits as limits
from assay_shared.ledger.model_tables import Chunk
from assay_workers.language_models.batches.api import custom_id
from assay_workers.language_models.batches.desk import Desk, ProviderError, calling
from assay_workers.language_models.journal import ABANDONED
from assay_workers.language_models.questions import Question
from assay_workers.language_models.transport import sending_by

# Well within every provider's limits, the lowest of which are 50,000 requests and 200 MB.
MAX_REQUESTS = 10_000
MAX_BYTES = 50_000_000
MIN_REQUESTS_AFTER_A_FULL_QUEUE = 100

_LINE_BYTES = 200  # An id, and the JSON around a request.
_FIRST_POLL = timedelta(seconds=1)


class _Item(NamedTuple):
    question: Question
    encoded: EncodedBatchRequest


async def prepare(desk: Desk, questions: Sequence[Question]) -> None:
    context = desk.journal.context
    for items in _divide(await _encode(desk, questions), MAX_REQUESTS):
        chunk = _chunk(desk, digest(desk.scope, [item.question.key for item in items]), items)
        artifact = context.store.put(desk.api.file(_named(chunk, items)), "jsonl")
        if (event := desk.event("prepared", chunk, artifact)) not in desk.journal.events:
            with context.ledger.transaction() as ledger:
                ledger.write(chunk.run_id, [event])


async def submit(desk: Desk, questions: Sequence[Question]) -> None:
    """Whatever is left without a reason to wait is over the budget."""
    most_requests, most_chunks = _allowance(desk.chunks())
    affordable = await _encode(desk, _affordable(desk, questions))
    for items in islice(_divide(affordable, most_requests), most_chunks):
        desk.journal.stop_if_abandoned()
        try:
            if not await _send(desk, items):
                return
        except ProviderError as error:
            if error.failure.status != 429 or not error.failure.passing:
                raise
            desk.wait_for_room(error.failure.retry_after)
            return


def _allowance(earlier: Sequence[Chunk]) -> tuple[int, int | None]:
    """Requests in a chunk, and chunks in a pass. No provider tells how much its queue holds."""
    full = [number for number, chunk in enumerate(earlier) if chunk.state == "turned_away"]
    if not full:
        return MAX_REQUESTS, None
    smallest = min(len(earlier[number].requests) for number in full)
    return max(smallest // 2, MIN_REQUESTS_AFTER_A_FULL_QUEUE), len(earlier) - full[-1]


async def _send(desk: Desk, items: Sequence[_Item]) -> bool:
    """Whether the chunk is known to have a job."""
    chunk = _chunk(desk, uuid.uuid4().hex, items)
    requests = _named(chunk, items)
    with calling("upload a batch"):
        chunk.upload = await desk.api.upload(desk.api.file(requests))
    # Set before the chunk is saved: a worker that freezes, and wakes after this, sends nothing.
    deadline = time.time() + desk.journal.endpoint.attempt_seconds
    if not _save(desk, chunk, sum(desk.journal.most_cost(item.question) for item in items)):
        await desk.api.discard(chunk.upload)
        desk.wait("another unit took the rest of budget_usd", _FIRST_POLL)
        return False
    try:
        with calling("create a batch job"), sending_by(deadline):
            chunk.job = await desk.api.create(chunk, requests)
    except ProviderError as error:
        if error.failure.maybe_carried_out:
            desk.move(chunk, "unanswered")
            desk.wait("a batch job may or may not have been created", _FIRST_POLL)
            return False
        desk.move(chunk, "turned_away" if error.failure.status == 429 else "void")
        await desk.api.discard(chunk.upload)
        raise
    desk.move(chunk, "submitted")
    desk.wait(f"batch job {chunk.job} is running", _FIRST_POLL)
    return True


def _save(desk: Desk, chunk: Chunk, most_usd: float) -> bool:
    """Only the current attempt can, so the next one sees every chunk that may have been sent."""
    context, budget = desk.journal.context, desk.journal.context.policy.budget_usd
    with context.ledger.transaction() as ledger:
        if not leases.renew(ledger, context.unit):  # Which locks the unit, too.
            raise ServiceError(ABANDONED)
        if budget is not None and most_usd:
            if most_usd > limits.budget_left(ledger, chunk.run_id, budget):
                return False
            limits.hold(ledger, chunk.id, context.unit, most_usd, attempt=None)
        chunk.created_at = ledger.now
        ledger.session.add(chunk)
    return True


def _affordable(desk: Desk, questions: Sequence[Question]) -> list[Question]:
    context = desk.journal.context
    if (budget := context.policy.budget_usd) is None:
        return list(questions)
    with context.ledger.transaction() as ledger:
        left = max(0, limits.budget_left(ledger, context.unit.run_id, budget))
        coming = limits.may_be_released(ledger, context.unit.run_id, by_chunks=True)
    chosen, total, cheapest_left_out = [], 0.0, math.inf
    for question in questions:
        if total + (most := desk.journal.most_cost(question)) <= left:
            chosen.append(question)
            total += most
        else:
            cheapest_left_out = min(cheapest_left_out, most)
    if not chosen and not desk.waits and cheapest_left_out <= left + coming:
        desk.wait("other requests hold the rest of budget_usd")
    return chosen


async def _encode(desk: Desk, questions: Sequence[Question]) -> list[_Item]:
    phrase, encode = desk.connection.phrase, desk.connection.model.batch_encode
    with calling("write a batch"):
        return [_Item(question, await encode(phrase(question))) for question in questions]


def _divide(items: Sequence[_Item], most_requests: int) -> Iterator[list[_Item]]:
    chunk: list[_Item] = []
    size = 0
    for item in items:
        added = len(item.encoded.body.encode()) + _LINE_BYTES
        if chunk and (len(chunk) == most_requests or size + added > MAX_BYTES):
            yield chunk
            chunk, size = [], 0
        chunk.append(item)
        size += added
    if chunk:
        yield chunk


def _chunk(desk: Desk, name: str, items: Sequence[_Item]) -> Chunk:
    unit = desk.journal.context.unit
    return Chunk(
        id=name,
        run_id=unit.run_id,
        unit_id=unit.id,
        scope=desk.scope,
        model=desk.journal.endpoint.model,
        requests=[item.question.key for item in items],
        state="sending",
        resumes=desk.journal.resumes,
        created_at=datetime.now(UTC),
    )


def _named(chunk: Chunk, items: Sequence[_Item]) -> list[EncodedBatchRequest]:
    return [
        replace(item.encoded, custom_id=custom_id(chunk.id, item.question.key)) for item in items
    ]
