"""Asking a language model for a unit, and what its failures mean for that unit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from assay_shared.endpoint import Endpoint
from assay_shared.ledger.model_calls import resumes_of
from assay_workers.context import Context
from assay_workers.language_models.client import ask
from assay_workers.language_models.messages import Check, Reply, Request

EDITING, SCORING = "edit", "score"
MAX_LOST = 0.05


@dataclass(frozen=True)
class Asking:
    context: Context
    purpose: str
    subject: str
    replies: list[Reply] = field(default_factory=list)

    def __call__(self, model: Endpoint, requests: Sequence[Request], valid: Check) -> list[Reply]:
        new = ask(self.context, model, requests, self.purpose, subject=self.subject, valid=valid)
        self.replies.extend(new)
        return new

    @property
    def only_prepared(self) -> bool:
        return any(reply.status == "prepared" for reply in self.replies)

    def problem(self) -> str | None:
        """Why the unit is to be tried again. A reply that is of no use is only counted.

        So are a few requests that get none on a second try, or one text that the service always
        rejects would hold up the study for ever.
        """
        lost = [reply for reply in self.replies if reply.status in ("failed", "over_budget")]
        if not lost:
            return None
        with self.context.ledger.transaction() as ledger:
            is_second_try = resumes_of(ledger, self.context.unit) > 0
        are_few = len(lost) <= max(MAX_LOST * len(self.replies), 1)
        if is_second_try and are_few and all(reply.status == "failed" for reply in lost):
            return None
        [(error, _)] = Counter(reply.error for reply in lost).most_common(1)
        return f"{len(lost):,} of {len(self.replies):,} requests got no reply. {error}"
