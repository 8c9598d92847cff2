"""Gemini's generateContent, files and batches."""

import json

from tests.providers.server import Fault, Prompt, Server, jsonl, text_of

_STATES = {
    "completed": "SUCCEEDED",
    "expired": "EXPIRED",
    "failed": "FAILED",
    "cancelled": "CANCELLED",
}
_RPC_CODES = {400: 3, 429: 8, 500: 13}


class GoogleServer(Server):
    provider, model = "google", "gemini-3.5-flash-lite"
    routes = (
        ("POST", "/v1beta/models/([^/]+):generateContent", "generate"),
        ("POST", "/upload/v1beta/files", "begin_upload"),
        ("POST", "/uploading", "upload"),
        ("GET", "/v1beta/files/([^/]+):download", "redirect"),
        ("GET", "/download/v1beta/files/([^/]+):download", "download"),
        ("DELETE", "/v1beta/files/([^/]+)", "delete"),
        ("POST", "/v1beta/models/[^/]+:batchGenerateContent", "create"),
        ("GET", "/v1beta/batches", "list"),
        ("GET", "/v1beta/batches/([^/]+)", "retrieve"),
    )

    def read(self, body):
        system = text_of(body.get("systemInstruction", {}).get("parts", ""))
        schema = body.get("generationConfig", {}).get("responseJsonSchema")
        return Prompt(system, text_of(body["contents"][-1]["parts"]), schema, body)

    def error(self, fault, message):
        """The time to wait is in the body, and in no header."""
        details = []
        if wait := fault.headers.get("retry-after"):
            fault.headers = {}
            details = [
                {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{wait}s"}
            ]
        return {"error": {"code": fault.status, "message": message, "details": details}}

    def generate(self, call, model):
        return self.answer(self.read(json.loads(call.body)), lambda say: _response(say, model))

    def begin_upload(self, call):
        return 200, {}, {"x-goog-upload-url": f"{self.origin}/uploading"}

    def upload(self, call):
        name = f"input{len(self.calls)}"
        self.files[name] = call.body
        return 200, {"file": {"name": f"files/{name}"}}, {"x-goog-upload-status": "final"}

    def redirect(self, call, name):
        return 302, {}, {"location": f"/download{call.path}"}

    def download(self, call, name):
        return jsonl({"key": id} | self._result(outcome) for id, outcome in self.jobs[name].results)

    def delete(self, call, name):
        return {} if self.files.pop(name, None) else Fault(404)

    def create(self, call):
        batch = json.loads(call.body)["batch"]
        content = self.files[batch["inputConfig"]["fileName"].removeprefix("files/")]
        requests = {line["key"]: line["request"] for line in map(json.loads, content.splitlines())}
        return self._job(self.add_job(batch.get("displayName"), requests))

    def list(self, call):
        return {"operations": [self._job(job) for job in self.jobs.values()]}

    def retrieve(self, call, name):
        return self._job(self.poll(self.jobs[name])) if name in self.jobs else Fault(404)

    def ran_before_expiry(self, count):
        return 0

    def _job(self, job):
        state = "RUNNING" if job.results is None else _STATES[job.ending]
        about = {"displayName": job.label, "state": f"BATCH_STATE_{state}"}
        if state == "SUCCEEDED":
            about["output"] = {"responsesFile": f"files/{job.id}"}
        return {"name": f"batches/{job.id}", "metadata": about}

    def _result(self, outcome):
        if isinstance(outcome, Fault):
            return {"error": {"code": _RPC_CODES[outcome.status], "message": "Failed."}}
        return {"response": _response(outcome, self.model)}


def _response(say, model):
    usage = {"promptTokenCount": say.input_tokens, "cachedContentTokenCount": say.cached_tokens}
    if say.ending == "refusal":
        blocked = {"blockReason": "PROHIBITED_CONTENT"}
        return {"promptFeedback": blocked, "usageMetadata": usage, "modelVersion": model}
    usage["candidatesTokenCount"] = say.output_tokens - say.reasoning_tokens
    usage["thoughtsTokenCount"] = say.reasoning_tokens
    parts = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
    candidate = {
        "content": {"role": "model", "parts": [*parts, {"text": say.text}]},
        "finishReason": "MAX_TOKENS" if say.ending == "length" else "STOP",
    }
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}
