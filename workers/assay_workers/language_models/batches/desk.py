"""What submitting and collecting share: the provider, the chunks' states, and why to wait."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Literal, cast

from assay_shared.errors import AssayError, InputError, ServiceError
from assay_shared.hashing import digest
from assay_shared.ledger.model_calls import chunks_of, move, write_usage
from assay_shared.ledger.model_limits import release
from assay_shared.ledger.model_tables import Chunk, ChunkState
from assay_shared.records.usage import BatchRecord
from assay_workers.context import Wait
from assay_workers.language_models.batches.api import BatchApi
from assay_workers.language_models.connection import Connection
from assay_workers.language_models.failures import Failure, failure_of
from assay_workers.language_models.journal import Entry, Journal

RETRY_DELAY = timedelta(minutes=1)


@dataclass
class Desk:
    """For one pass over one call to `ask`."""

    journal: Journal
    connection: Connection
    waits: list[Wait] = field(default_factory=list)
    doubts: list[Chunk] = field(default_factory=list)
    """Those with no job, whose sender may only be frozen."""

    @property
    def scope(self) -> str:
        return digest(self.journal.heading)

    @property
    def api(self) -> BatchApi:
        endpoint, client = self.journal.endpoint, cast(Any, self.connection.model).client
        if endpoint.provider == "openai":
            from assay_workers.language_models.batches.openai import OpenAIBatches

            return OpenAIBatches(client)
        if endpoint.provider == "anthropic":
            from assay_workers.language_models.batches.anthropic import AnthropicBatches

            return AnthropicBatches(client)
        from assay_workers.language_models.batches.google import GoogleBatches

        return GoogleBatches(client.aio, endpoint.model_name)

    def chunks(self) -> Sequence[Chunk]:
        with self.journal.context.ledger.transaction() as ledger:
            return chunks_of(ledger, self.journal.context.unit, self.scope)

    def event(
        self,
        event: Literal["prepared", "submitted", "collected"],
        chunk: Chunk,
        artifact: str | None = None,
    ) -> BatchRecord:
        return BatchRecord(
            **self.journal.heading,
            event=event,
            chunk=chunk.id,
            requests=len(chunk.requests),
            job=chunk.job,
            artifact=artifact,
        )

    def move(
        self, chunk: Chunk, state: ChunkState, entries: Sequence[Entry] = (), raw: str | None = None
    ) -> None:
        """Of two attempts that make the same move, only one writes its records."""
        unit = self.journal.context.unit
        with self.journal.context.ledger.transaction() as ledger:
            if not move(ledger, chunk, state, self.journal.resumes):
                return
            if state in ("collected", "turned_away", "void"):
                release(ledger, unit.run_id, chunk.id, sum(entry.charge_usd for entry in entries))
            if state in ("submitted", "collected"):
                ledger.write(unit.run_id, [self.event(state, chunk, raw)])
            write_usage(ledger, unit, [entry.record for entry in entries])

    def wait(self, reason: str, delay: timedelta = RETRY_DELAY) -> None:
        self.waits.append(Wait(f"{self.journal.endpoint.name}: {reason}", delay))

    def wait_for_room(self, seconds: float | None = None) -> None:
        delay = RETRY_DELAY if seconds is None else timedelta(seconds=min(max(seconds, 1), 3600))
        self.wait("the provider's batch queue is full", delay)


class ProviderError(Exception):
    def __init__(self, doing: str, failure: Failure) -> None:
        super().__init__(f"Cannot {doing}. {failure.problem}")
        self.failure = failure

    def for_user(self) -> AssayError:
        """Only a ServiceError is retried."""
        return (ServiceError if self.failure.passing else InputError)(str(self))


@contextmanager
def calling(doing: str) -> Iterator[None]:
    """A library's error may hold the provider's words, so it goes no further."""
    try:
        yield
    except Exception as error:
        raise ProviderError(doing, failure_of(error)) from None
