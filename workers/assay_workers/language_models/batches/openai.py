"""OpenAI's batches: a file goes in, and a file of replies and one of errors come out."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final

from openai import AsyncOpenAI
from pydantic_ai.models.batch import BatchResult, BatchResultStatus, EncodedBatchRequest

from assay_shared.ledger.model_tables import Chunk
from assay_workers.language_models.batches.api import BatchApi, Job, JobState, Search, label_of

_PATH: Final = "/v1/responses"
_ENDINGS: dict[str, JobState] = {
    "completed": "ended",
    "expired": "ended",
    "failed": "failed",
    "cancelled": "cancelled",
}
_NEVER_RUN: dict[str, BatchResultStatus] = {
    "batch_expired": "expired",
    "batch_cancelled": "canceled",
}


@dataclass(frozen=True)
class OpenAIBatches(BatchApi):
    client: AsyncOpenAI

    def line(self, request: EncodedBatchRequest) -> dict[str, Any]:
        body = json.loads(request.body)
        return {"custom_id": request.custom_id, "method": "POST", "url": _PATH, "body": body}

    async def upload(self, content: bytes) -> str:
        return (await self.client.files.create(file=("assay.jsonl", content), purpose="batch")).id

    async def delete(self, upload: str) -> None:
        await self.client.files.delete(upload)

    async def create(self, chunk: Chunk, requests: Sequence[EncodedBatchRequest]) -> str:
        assert chunk.upload
        job = await self.client.batches.create(
            input_file_id=chunk.upload,
            endpoint=_PATH,
            completion_window="24h",
            metadata={"label": label_of(chunk)},
        )
        return job.id

    async def find(self, chunk: Chunk) -> Search:
        async for job in self.client.batches.list(limit=100):
            if (job.metadata or {}).get("label") == label_of(chunk):
                return Search(job.id)
        return Search()

    async def poll(self, job: str) -> Job:
        found = await self.client.batches.retrieve(job)
        # A full queue takes the job, and fails it a little later.
        errors = (found.errors and found.errors.data) or []
        if found.status == "failed" and any(e.code == "token_limit_exceeded" for e in errors):
            return Job("turned_away")
        outputs = list(filter(None, (found.output_file_id, found.error_file_id)))
        return Job(_ENDINGS.get(found.status, "running"), outputs)

    async def download(self, output: str) -> bytes:
        return (await self.client.files.content(output)).content

    def result(self, line: dict[str, Any]) -> BatchResult:
        name, error = line["custom_id"], line.get("error") or {}
        if never_run := _NEVER_RUN.get(error.get("code", "")):
            return BatchResult(custom_id=name, status=never_run)
        response = line.get("response") or {"status_code": 500, "body": {"error": error}}
        if response["status_code"] == 200:
            return BatchResult(
                custom_id=name, status="succeeded", body=json.dumps(response["body"])
            )
        return BatchResult(custom_id=name, status="errored", body=json.dumps(response))
