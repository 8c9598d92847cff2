"""Lets a direct request through once the rate limits and the budget allow it."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from assay_shared.hashing import digest
from assay_shared.ledger import model_limits as limits
from assay_shared.ledger.model_calls import write_usage
from assay_workers.language_models.journal import Entry, Journal
from assay_workers.language_models.keys import key_variables
from assay_workers.language_models.questions import Question, whom

# A wait may be cut short: by a cancel, or by tokens or money that a reply did not need.
RECHECK_SECONDS = 0.1


@dataclass(frozen=True)
class Ticket:
    token_seconds: float = 0
    hold: str | None = None


class Gate:
    def __init__(self, journal: Journal) -> None:
        self._journal, self._context, self._endpoint = journal, journal.context, journal.endpoint
        self._pace = digest(whom(self._endpoint), key_variables(self._endpoint))
        self._paced = bool(self._endpoint.requests_per_minute or self._endpoint.tokens_per_minute)
        self._queue = asyncio.Lock()  # Only the first in line asks the ledger.

    async def enter(
        self, question: Question, ready: Callable[[], Awaitable[bool]]
    ) -> Ticket | None:
        """None if the budget cannot cover the request, or if `ready` gives up on it."""
        if not self._paced and self._context.policy.budget_usd is None:
            return Ticket() if await ready() else None
        async with self._queue:
            while await ready():
                outcome = await asyncio.to_thread(self._try, question)
                if outcome is None or isinstance(outcome, Ticket):
                    return outcome
                await asyncio.sleep(min(outcome, RECHECK_SECONDS))
        return None

    def leave(self, ticket: Ticket, entry: Entry) -> None:
        """Write what the request used, and give back what it did not."""
        unit, used = self._context.unit, entry.reply.tokens
        with self._context.ledger.transaction() as ledger:
            if ticket.token_seconds and used.input:
                seconds = self._token_seconds(used.input + used.output)
                limits.correct_turn(ledger, self._pace, seconds - ticket.token_seconds)
            if ticket.hold:
                limits.release(ledger, unit.run_id, ticket.hold, entry.charge_usd)
            write_usage(ledger, unit, [entry.record])

    def _try(self, question: Question) -> Ticket | float | None:
        """A ticket, or the seconds to wait for one, or None if there will be none."""
        unit, budget = self._context.unit, self._context.policy.budget_usd
        with self._context.ledger.transaction() as ledger:
            turn = limits.next_turn(ledger, self._pace) if self._paced else None
            if turn and turn.seconds_away:
                return turn.seconds_away
            hold = None
            if budget is not None and (most := self._journal.most_cost(question)):
                if (short := most - limits.budget_left(ledger, unit.run_id, budget)) > 0:
                    coming = limits.may_be_released(ledger, unit.run_id, by_chunks=False)
                    return RECHECK_SECONDS if coming >= short else None
                hold = uuid.uuid4().hex
                limits.hold(ledger, hold, unit, most, attempt=unit.attempt)
            seconds = self._token_seconds(question.likely_input_tokens + question.max_output_tokens)
            if turn:
                rate = self._endpoint.requests_per_minute
                turn.take(60 / rate if rate else 0, seconds)
            return Ticket(seconds, hold)

    def _token_seconds(self, tokens: int) -> float:
        """At most a minute, so that one run's low limit cannot shut out the others."""
        rate = self._endpoint.tokens_per_minute
        return 60 * min(1, tokens / rate) if rate else 0
