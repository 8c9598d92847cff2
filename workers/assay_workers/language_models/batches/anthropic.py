"""Anthropic's message batches: the requests travel in the call that creates the job."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, cast

from anthropic import AsyncAnthropic, omit
from pydantic_ai.models.batch import BatchResult, EncodedBatchRequest

from assay_shared.ledger.model_tables import Chunk
from assay_workers.language_models.batches.api import BatchApi, Job, Search, custom_id

_CLOCKS_DIFFER_BY = timedelta(hours=1)


@dataclass(frozen=True)
class AnthropicBatches(BatchApi):
    client: AsyncAnthropic

    def line(self, request: EncodedBatchRequest) -> dict[str, Any]:
        return {"custom_id": request.custom_id, "params": json.loads(request.body)}

    async def upload(self, content: bytes) -> None:
        pass

    async def delete(self, upload: str) -> None:
        pass

    async def create(self, chunk: Chunk, requests: Sequence[EncodedBatchRequest]) -> str:
        betas = {beta for request in requests for beta in json.loads(request.group)["betas"]}
        lines = cast(Any, [self.line(request) for request in requests])
        jobs = self.client.beta.messages.batches
        return (await jobs.create(requests=lines, betas=sorted(betas) or omit)).id

    async def find(self, chunk: Chunk) -> Search:
        """A job has no label. One of the right age and size is known by the ids of its results."""
        names = {custom_id(chunk.id, key) for key in chunk.requests}
        conclusive = True
        async for job in self.client.beta.messages.batches.list(limit=100):  # Newest first.
            if job.created_at < chunk.created_at - _CLOCKS_DIFFER_BY:
                break
            counts = job.request_counts
            ended = counts.succeeded + counts.errored + counts.canceled + counts.expired
            if counts.processing + ended != len(names):
                continue
            if job.processing_status != "ended":
                conclusive = False
            elif not names.isdisjoint(self.results(await self.download(job.id))):
                return Search(job.id)
        return Search(conclusive=conclusive)

    async def poll(self, job: str) -> Job:
        found = await self.client.beta.messages.batches.retrieve(job)
        return Job("ended", [job]) if found.processing_status == "ended" else Job("running")

    async def download(self, output: str) -> bytes:
        results = await self.client.beta.messages.batches.results(output)
        return await results.http_response.aread()

    def result(self, line: dict[str, Any]) -> BatchResult:
        result = line["result"]
        return BatchResult(
            custom_id=line["custom_id"], status=result["type"], body=json.dumps(result)
        )
