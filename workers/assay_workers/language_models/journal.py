"""The memory of one call to `ask`: replies in the store, and attempts in the ledger."""

import json
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from assay_shared.endpoint import Endpoint
from assay_shared.errors import ServiceError
from assay_shared.hashing import digest
from assay_shared.ledger.model_calls import calls_of, resumes_of, write_usage
from assay_shared.records.usage import BatchRecord, UsageRecord
from assay_workers.context import Context
from assay_workers.language_models.answers import Answer
from assay_workers.language_models.messages import Check, Reply
from assay_workers.language_models.prices import cost_of
from assay_workers.language_models.questions import Question

OVER_BUDGET = Reply(
    status="over_budget",
    error="budget_usd ran out. Raise it and submit again, to pay for the rest.",
)
ABANDONED = "The unit was cancelled or taken over, so no more was asked."

_STORE_THREADS = 8


@dataclass(frozen=True)
class Entry:
    reply: Reply
    record: UsageRecord
    charge_usd: float
    """Against the budget: the cost, or the most that it can have been."""


class Journal:
    def __init__(
        self, context: Context, endpoint: Endpoint, purpose: str, subject: str, valid: Check
    ) -> None:
        self.context, self.endpoint, self._valid = context, endpoint, valid
        self.heading: dict[str, Any] = {
            "purpose": purpose,
            "subject": subject,
            "endpoint": endpoint.name,
            "provider": endpoint.provider,
            "model": endpoint.model_name,
            "unit": context.unit.id,
        }
        self.refresh()

    def refresh(self) -> None:
        with self.context.ledger.transaction() as ledger:
            self.resumes = resumes_of(ledger, self.context.unit)
            calls = calls_of(ledger, self.context.unit)
        self.events = [call for call in calls if isinstance(call, BatchRecord)]
        self._past: dict[str, list[UsageRecord]] = defaultdict(list)
        for call in calls:
            if isinstance(call, UsageRecord) and self._is_own(call):
                self._past[call.request].append(call)

    def stop_if_abandoned(self) -> None:
        if self.context.abandoned.is_set():
            raise ServiceError(ABANDONED)

    def attempts(self, question: Question) -> list[UsageRecord]:
        """Since the unit was last resumed."""
        past = self._past[question.key]
        return [record for record in past if record.resumes == self.resumes and not record.reused]

    def most_cost(self, question: Question) -> float:
        return cost_of(self.endpoint, question.most_tokens) or 0

    def settled(self, questions: Sequence[Question]) -> dict[str, Reply]:
        """The replies that need no further attempt, by key."""
        with ThreadPoolExecutor(_STORE_THREADS) as threads:
            stored = list(threads.map(self._recall, [question.key for question in questions]))
        replies, reuses = {}, []
        for question, reply in zip(questions, stored, strict=True):
            if reply and (reply.status != "ok" or self._valid(question.request, reply.text)):
                known = [one for one in self._past[question.key] if one.reply_key == question.key]
                if all(record.reused for record in known):
                    reply = as_reused(reply)
                if not known:
                    reuses.append(self._record(question, Answer(reply), question.key, final=True))
                replies[question.key] = reply
            elif given_up := self._given_up(question):
                replies[question.key] = given_up
        if reuses:
            with self.context.ledger.transaction() as ledger:
                write_usage(ledger, self.context.unit, reuses)
        return replies

    def enter(self, question: Question, answer: Answer) -> Entry:
        """Judge an attempt. The caller writes the entry's record, and calls `keep`."""
        reply, earlier = answer.reply, self.attempts(question)
        if reply.status == "ok" and not self._valid(question.request, reply.text):
            problem = "The reply is not in the form that was asked for."
            reply = reply.model_copy(update={"status": "malformed", "error": problem})
        if answer.failure:
            again, key = answer.failure.passing, None
        else:
            is_malformed = reply.status == "malformed"
            again = is_malformed and all(one.status != "malformed" for one in earlier)
            # No other unit finds a malformed reply. A refused or cut-off one is reused like any
            # other: with a fresh try at just those, a score would creep up from run to run.
            key = digest(question.key, self.heading) if is_malformed else question.key
        final = not again or len(earlier) >= self.endpoint.retries
        record = self._record(question, Answer(reply, answer.reasoning, answer.failure), key, final)
        if answer.maybe_billed or reply.cost_usd is None:
            return Entry(reply, record, self.most_cost(question))
        return Entry(reply, record, reply.cost_usd)

    def keep(self, entry: Entry) -> None:
        if entry.record.reply_key:
            self.context.store.keep(entry.record.reply_key, entry.reply)

    def _is_own(self, record: UsageRecord) -> bool:
        return all(getattr(record, field) == value for field, value in self.heading.items())

    def _recall(self, key: str) -> Reply | None:
        return self.context.store.recall(key, Reply)

    def _given_up(self, question: Question) -> Reply | None:
        attempts = self.attempts(question)
        if not attempts or not (last := attempts[-1]).final or last.status == "ok":
            return None
        kept = self._recall(last.reply_key) if last.reply_key else None
        return kept or Reply(**last.model_dump(include=set(Reply.model_fields)))

    def _record(
        self, question: Question, answer: Answer, key: str | None, final: bool
    ) -> UsageRecord:
        record = UsageRecord(
            **self.heading,
            **answer.reply.model_dump(exclude={"text", "reasoned", "digit_odds"}),
            request=question.key,
            final=final,
            resumes=self.resumes,
            maybe_billed=answer.maybe_billed,
            batch=self.endpoint.batch is True and not answer.reply.reused,
            reply_key=key,
            trace=self._trace(question, answer),
        )
        self._past[question.key].append(record)
        return record

    def _trace(self, question: Question, answer: Answer) -> str | None:
        if question.request.private or not (level := self.context.policy.trace):
            return None
        every = {
            "system": question.request.system,
            "user": question.request.user,
            "reasoning": answer.reasoning,
            "assistant": answer.reply.text,
        }
        roles = every if level == "all_messages" else ("user", "assistant")
        messages = [{"role": role, "content": every[role]} for role in roles if every[role]]
        return self.context.store.put(json.dumps(messages).encode(), "trace")


def as_reused(reply: Reply) -> Reply:
    return reply.model_copy(update={"reused": True, "cost_usd": 0.0})
