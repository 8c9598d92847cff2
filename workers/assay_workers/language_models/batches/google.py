"""Gemini's batches: a file goes in, and a file comes out unless the job expired."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from google.genai.client import AsyncClient
from pydantic_ai.models.batch import BatchResult, EncodedBatchRequest

from assay_shared.ledger.model_tables import Chunk
from assay_workers.language_models.batches.api import BatchApi, Job, JobState, Search, label_of

_ENDINGS: dict[str | None, JobState] = {
    "JOB_STATE_SUCCEEDED": "ended",
    "JOB_STATE_PARTIALLY_SUCCEEDED": "ended",
    "JOB_STATE_EXPIRED": "ended",
    "JOB_STATE_FAILED": "failed",
    "JOB_STATE_CANCELLED": "cancelled",
}


@dataclass(frozen=True)
class GoogleBatches(BatchApi):
    client: AsyncClient
    model: str

    def line(self, request: EncodedBatchRequest) -> dict[str, Any]:
        return {"key": request.custom_id, "request": json.loads(request.body)}

    async def upload(self, content: bytes) -> str | None:
        file = io.BytesIO(content)
        return (
            await self.client.files.upload(file=file, config={"mime_type": "application/jsonl"})
        ).name

    async def delete(self, upload: str) -> None:
        await self.client.files.delete(name=upload)

    async def create(self, chunk: Chunk, requests: Sequence[EncodedBatchRequest]) -> str:
        assert chunk.upload
        job = await self.client.batches.create(
            model=self.model, src=chunk.upload, config={"display_name": label_of(chunk)}
        )
        assert job.name
        return job.name

    async def find(self, chunk: Chunk) -> Search:
        async for job in await self.client.batches.list(config={"page_size": 100}):
            if job.display_name == label_of(chunk):
                return Search(job.name)
        return Search()

    async def poll(self, job: str) -> Job:
        found = await self.client.batches.get(name=job)
        outputs = [found.dest.file_name] if found.dest and found.dest.file_name else []
        return Job(_ENDINGS.get(found.state, "running"), outputs)

    async def download(self, output: str) -> bytes:
        return await self.client.files.download(file=output)

    def result(self, line: dict[str, Any]) -> BatchResult:
        if "response" in line:
            body = json.dumps(line["response"])
            return BatchResult(custom_id=line["key"], status="succeeded", body=body)
        return BatchResult(custom_id=line["key"], status="errored", body=json.dumps(line["error"]))
