"""Asking directly: a few requests at a time, over the replicas, each retried by itself."""

import asyncio
import random
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic

from pydantic import SecretStr

from assay_workers.language_models.answers import Answer
from assay_workers.language_models.connection import Connection, connect
from assay_workers.language_models.failures import failure_of
from assay_workers.language_models.gate import RECHECK_SECONDS, Gate, Ticket
from assay_workers.language_models.journal import OVER_BUDGET, Entry, Journal
from assay_workers.language_models.messages import Reply
from assay_workers.language_models.questions import Question

FIRST_BACKOFF_SECONDS = 1.0
_MAX_BACKOFF_SECONDS = 30
_MAX_RETRY_AFTER_SECONDS = 600
_MAX_FAILURES_IN_A_ROW = 10


@dataclass(eq=False)
class _Replica:
    connection: Connection
    busy: int = 0
    sent: int = 0
    ready_at: float = 0


async def ask_directly(
    journal: Journal, questions: Sequence[Question], key: SecretStr | None
) -> dict[str, Reply]:
    endpoint = journal.endpoint
    async with AsyncExitStack() as stack:
        replicas = [
            _Replica(await stack.enter_async_context(connect(endpoint, address, key)))
            for address in endpoint.addresses
        ]
        asker, waiting = _Asker(journal, replicas), iter(questions)
        lanes = [asker.work_through(waiting) for _ in range(endpoint.concurrency)]
        # After one lane's error, the others still save the replies that they are paying for.
        for outcome in await asyncio.gather(*lanes, return_exceptions=True):
            if outcome:
                raise outcome
    journal.stop_if_abandoned()
    return asker.replies


class _Asker:
    def __init__(self, journal: Journal, replicas: list[_Replica]) -> None:
        self._journal, self._replicas, self._gate = journal, replicas, Gate(journal)
        self.replies: dict[str, Reply] = {}
        self._failures_in_a_row = 0
        self._hopeless: str | None = None

    async def work_through(self, questions: Iterator[Question]) -> None:
        try:
            for question in questions:
                self.replies[question.key] = await self._resolve(question)
        except Exception:
            self._hopeless = "Another request could not be saved."
            raise

    async def _resolve(self, question: Question) -> Reply:
        replica = None
        while True:
            replica = self._choose(avoiding=replica)
            ticket = await self._gate.enter(question, partial(self._is_ready, replica))
            if ticket is None and self._hopeless:
                return Reply(status="failed", error=f"Not sent after this: {self._hopeless}")
            if ticket is None:
                return OVER_BUDGET
            answer = await self._attempt(replica, question)
            entry = await asyncio.to_thread(self._save, question, answer, ticket)
            if not answer.failure:
                self._failures_in_a_row = 0
            elif entry.record.final:
                self._failures_in_a_row += answer.failure.passing
                if answer.failure.general or self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW:
                    self._hopeless = answer.failure.problem
            if entry.record.final:
                return entry.reply
            if answer.failure:
                await self._sleep_until(monotonic() + self._backoff(question))

    async def _attempt(self, replica: _Replica, question: Question) -> Answer:
        endpoint, start = self._journal.endpoint, monotonic()
        replica.busy, replica.sent = replica.busy + 1, replica.sent + 1
        try:
            async with asyncio.timeout(endpoint.attempt_seconds):
                response = await replica.connection.send(question)
            return Answer.read(endpoint, response, monotonic() - start)
        except Exception as error:
            failure = failure_of(error)
        finally:
            replica.busy -= 1
        if (failure.retry_after or 0) > _MAX_RETRY_AFTER_SECONDS:
            problem = f"{failure.problem} Resume the run in {failure.retry_after:,.0f} seconds."
            failure = replace(failure, problem=problem, passing=False, general=True)
        elif failure.retry_after is not None:
            replica.ready_at = max(replica.ready_at, monotonic() + failure.retry_after)
        elif failure.passing and len(self._replicas) > 1:
            replica.ready_at = max(replica.ready_at, monotonic() + FIRST_BACKOFF_SECONDS)
        return Answer.failed(failure, monotonic() - start)

    def _save(self, question: Question, answer: Answer, ticket: Ticket) -> Entry:
        """The cost first, so that a kill between the two leaves no reply that looks free."""
        entry = self._journal.enter(question, answer)
        try:
            self._gate.leave(ticket, entry)
        finally:
            self._journal.keep(entry)
        return entry

    def _choose(self, avoiding: _Replica | None) -> _Replica:
        now = monotonic()
        return min(
            self._replicas, key=lambda r: (r is avoiding, max(r.ready_at, now), r.busy, r.sent)
        )

    def _backoff(self, question: Question) -> float:
        doubled = FIRST_BACKOFF_SECONDS * 2.0 ** (len(self._journal.attempts(question)) - 1)
        return min(doubled, _MAX_BACKOFF_SECONDS) * random.uniform(0.5, 1)

    def _stopped(self) -> bool:
        return bool(self._hopeless) or self._journal.context.abandoned.is_set()

    async def _is_ready(self, replica: _Replica) -> bool:
        while not self._stopped() and replica.ready_at > monotonic():
            await self._sleep_until(replica.ready_at)
        return not self._stopped()

    async def _sleep_until(self, moment: float) -> None:
        while not self._stopped() and (left := moment - monotonic()) > 0:
            await asyncio.sleep(min(left, RECHECK_SECONDS))
