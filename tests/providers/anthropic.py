"""Anthropic's messages and message batches."""

import json
import re
from datetime import UTC, datetime

from tests.providers.server import Fault, Prompt, Server, jsonl, text_of

_STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}
_ERRORS = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}


class AnthropicServer(Server):
    provider, model = "anthropic", "claude-sonnet-5"
    routes = (
        ("POST", "/v1/messages", "message"),
        ("POST", "/v1/messages/batches", "create"),
        ("GET", "/v1/messages/batches", "list"),
        ("GET", "/v1/messages/batches/([^/]+)", "retrieve"),
        ("GET", "/v1/messages/batches/([^/]+)/results", "download"),
    )
    results_origin = None

    def read(self, body):
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        user = text_of(body["messages"][-1]["content"])
        return Prompt(text_of(body.get("system", "")), user, schema, body)

    def error(self, fault, message):
        kind = _ERRORS.get(fault.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def message(self, call):
        body = json.loads(call.body)
        return self.answer(self.read(body), lambda say: _message(say, body["model"]))

    def create(self, call):
        requests = {item["custom_id"]: item["params"] for item in json.loads(call.body)["requests"]}
        if not all(re.fullmatch(r"[\w-]{1,64}", id) for id in requests):
            return Fault(400)
        return self._job(self.add_job(None, requests))

    def list(self, call):
        page = [self._job(self.poll(job)) for job in reversed(self.jobs.values())]
        return {"data": page, "has_more": False}

    def retrieve(self, call, name):
        return self._job(self.poll(self.jobs[name])) if name in self.jobs else Fault(404)

    def download(self, call, name):
        job = self.jobs[name]
        return jsonl({"custom_id": id, "result": self._result(job, r)} for id, r in job.results)

    def _job(self, job):
        ended, count = job.results is not None, len(job.requests)
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        results = f"{self.results_origin or self.origin}/v1/messages/batches/{job.id}/results"
        return {
            "id": job.id,
            "type": "message_batch",
            "created_at": datetime.fromtimestamp(job.created, UTC).isoformat(),
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts | {"succeeded" if ended else "processing": count},
            "results_url": results if ended else None,
        }

    def _result(self, job, outcome):
        if outcome is None and job.ending != "failed":
            return {"type": "expired" if job.ending == "expired" else "canceled"}
        if outcome is None or isinstance(outcome, Fault):
            return {"type": "errored", "error": self.error(outcome or Fault(400), "")}
        return {"type": "succeeded", "message": _message(outcome, self.model)}


def _message(say, model):
    content = [] if say.ending == "refusal" else [{"type": "text", "text": say.text}]
    if say.reasoning:
        content.insert(0, {"type": "thinking", "thinking": say.reasoning, "signature": "signed"})
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": _STOP_REASONS[say.ending],
        "usage": {
            "input_tokens": say.input_tokens - say.cached_tokens,
            "cache_read_input_tokens": say.cached_tokens,
            "cache_creation_input_tokens": 0,
            "output_tokens": say.output_tokens,
            "output_tokens_details": {"thinking_tokens": say.reasoning_tokens},
        },
    }
