"""What calls to language models used and cost."""

from collections import defaultdict
from collections.abc import Iterable
from math import fsum
from statistics import fmean
from typing import Literal, NamedTuple

from assay_shared.endpoint import Provider
from assay_shared.validation import Model

Outcome = Literal["ok", "refused", "cut_off", "malformed", "failed"]


class Tokens(Model):
    """Counted alike for every provider: `input` and `output` include the kinds under them."""

    input: int = 0
    cached_input: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0

    def __add__(self, other: Tokens) -> Tokens:
        return Tokens(**{kind: count + getattr(other, kind) for kind, count in self})


class _Call(Model):
    purpose: str
    subject: str
    """What the requests were about, such as a dataset's name."""
    endpoint: str
    provider: Provider
    model: str
    unit: str
    """Its id."""


class UsageRecord(_Call):
    """One attempt at a request, or one reuse of a reply that another unit paid for."""

    record_type: Literal["usage"] = "usage"
    request: str = ""
    """A hash of what was asked, and of whom."""
    status: Outcome
    error: str | None = None
    final: bool = True
    """The request gets no further attempt, unless the run is resumed."""
    resumes: int = 0
    """How often the unit had been resumed."""
    answered_by: str | None = None
    tokens: Tokens = Tokens()
    cost_usd: float | None
    """Null if the price is unknown."""
    maybe_billed: bool = False
    """No answer came, so the provider may have charged for tokens that nobody counted."""
    latency_seconds: float | None = None
    batch: bool = False
    reused: bool = False
    reply_key: str | None = None
    """What `ArtifactStore.recall` finds the reply by."""
    trace: str | None = None
    """The artifact with the prompt and the reply, if the run is traced."""


class BatchRecord(_Call):
    """A step in the life of one chunk of requests."""

    record_type: Literal["batch"] = "batch"
    event: Literal["prepared", "submitted", "collected"]
    chunk: str
    requests: int
    job: str | None = None
    """The provider's id for it."""
    artifact: str | None = None
    """A prepared chunk's requests as the provider takes them, or a collected one's raw output."""


ModelRecord = UsageRecord | BatchRecord


class Usage(Model):
    """The sum of usage records. Reused replies add no tokens, cost or time."""

    attempts: int
    failed_attempts: int
    maybe_billed: int
    reused: int
    tokens: Tokens
    cost_usd: float | None
    """Null if any price is unknown."""
    mean_latency_seconds: float | None
    """Of the direct requests that were answered."""

    @classmethod
    def of(cls, records: Iterable[UsageRecord]) -> Usage:
        every = list(records)
        sent = [record for record in every if not record.reused]
        costs = [record.cost_usd for record in sent if record.cost_usd is not None]
        latencies = [
            record.latency_seconds
            for record in sent
            if record.status != "failed" and record.latency_seconds is not None
        ]
        return cls(
            attempts=len(sent),
            failed_attempts=sum(record.status != "ok" for record in sent),
            maybe_billed=sum(record.maybe_billed for record in sent),
            reused=len(every) - len(sent),
            tokens=sum((record.tokens for record in sent), Tokens()),
            cost_usd=fsum(costs) if len(costs) == len(sent) else None,
            mean_latency_seconds=fmean(latencies) if latencies else None,
        )


class Topic(NamedTuple):
    purpose: str
    endpoint: str
    subject: str


def summarize(records: Iterable[UsageRecord]) -> dict[Topic, Usage]:
    groups: dict[Topic, list[UsageRecord]] = defaultdict(list)
    for record in records:
        groups[Topic(record.purpose, record.endpoint, record.subject)].append(record)
    return {topic: Usage.of(groups[topic]) for topic in sorted(groups)}
