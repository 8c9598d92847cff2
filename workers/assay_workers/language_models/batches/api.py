"""What Assay needs of a provider's batch API.

pydantic-ai encodes the requests and decodes the replies. Its own calls are not used for the jobs,
since they cannot label one, find a lost one, or hand over the raw output.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from pydantic_ai.models.batch import BatchResult, EncodedBatchRequest

from assay_shared.ledger.model_tables import Chunk

JobState = Literal["running", "ended", "failed", "cancelled", "turned_away"]


@dataclass(frozen=True)
class Job:
    state: JobState
    outputs: Sequence[str] = ()
    """What to download."""


@dataclass(frozen=True)
class Search:
    job: str | None = None
    conclusive: bool = True
    """If not, a job that is still running may turn out to be the one."""


def custom_id(chunk_id: str, key: str) -> str:
    """It names the chunk, so that a job's results show whose it is. Anthropic allows 64 letters."""
    return f"{chunk_id[:16]}-{key}"


def label_of(chunk: Chunk) -> str:
    return f"assay-{chunk.id}"


class BatchApi(ABC):
    @abstractmethod
    def line(self, request: EncodedBatchRequest) -> dict[str, Any]: ...

    @abstractmethod
    async def upload(self, content: bytes) -> str | None:
        """Safe to repeat, unlike `create`."""

    @abstractmethod
    async def delete(self, upload: str) -> None: ...

    @abstractmethod
    async def create(self, chunk: Chunk, requests: Sequence[EncodedBatchRequest]) -> str: ...

    @abstractmethod
    async def find(self, chunk: Chunk) -> Search: ...

    @abstractmethod
    async def poll(self, job: str) -> Job: ...

    @abstractmethod
    async def download(self, output: str) -> bytes: ...

    @abstractmethod
    def result(self, line: dict[str, Any]) -> BatchResult: ...

    def file(self, requests: Sequence[EncodedBatchRequest]) -> bytes:
        lines = (
            json.dumps(self.line(request), ensure_ascii=False, separators=(",", ":"))
            for request in requests
        )
        return "".join(f"{line}\n" for line in lines).encode()

    def results(self, raw: bytes) -> dict[str, BatchResult]:
        """By id, never by position. A line that cannot be read leaves its request unanswered."""
        results: dict[str, BatchResult] = {}
        for line in raw.splitlines():
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                result = self.result(json.loads(line))
                results.setdefault(result.custom_id, result)
        return results

    async def discard(self, upload: str | None) -> None:
        """It holds users' text. If this fails, the provider lets it expire."""
        if upload:
            with suppress(Exception):
                await self.delete(upload)
