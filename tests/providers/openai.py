"""OpenAI's chat completions, Responses, files and batches."""

import json
import math
from email import message_from_bytes

from tests.providers.server import Fault, Prompt, Server, jsonl, text_of


class OpenAIServer(Server):
    provider, model, path = "openai", "gpt-6-luna", "/v1"
    routes = (
        ("POST", "/v1/chat/completions", "chat"),
        ("POST", "/v1/responses", "respond"),
        ("POST", "/v1/files", "upload"),
        ("GET", "/v1/files/([^/]+)/content", "download"),
        ("DELETE", "/v1/files/([^/]+)", "delete"),
        ("POST", "/v1/batches", "create"),
        ("GET", "/v1/batches", "list"),
        ("GET", "/v1/batches/([^/]+)", "retrieve"),
    )

    def read(self, body):
        said = {m["role"]: text_of(m["content"]) for m in body.get("messages") or body["input"]}
        form = body.get("response_format", {}).get("json_schema") or body.get("text", {}).get(
            "format"
        )
        system = said.get("system") or said.get("developer", "")
        return Prompt(system, said["user"], form and form.get("schema"), body)

    def error(self, fault, message):
        return {"error": {"message": message, "type": "error", "param": None, "code": fault.code}}

    def chat(self, call):
        body = json.loads(call.body)
        return self.answer(self.read(body), lambda say: _completion(say, body["model"]))

    def respond(self, call):
        body = json.loads(call.body)
        return self.answer(self.read(body), lambda say: _response(say, body["model"]))

    def upload(self, call):
        form = message_from_bytes(
            f"Content-Type: {call.headers['content-type']}\n\n".encode() + call.body
        )
        [content] = [part.get_payload(decode=True) for part in form.walk() if part.get_filename()]
        name = f"file-{len(self.calls)}"
        self.files[name] = content
        return {"id": name, "object": "file", "purpose": "batch", "bytes": len(content)}

    def download(self, call, name):
        job, kind = name.split("-")
        lines = [self._line(*result) for result in self.jobs[job].results]
        good = [line for line in lines if (line["response"] or {}).get("status_code") == 200]
        return jsonl(good if kind == "output" else [line for line in lines if line not in good])

    def delete(self, call, name):
        return {"id": name, "deleted": True} if self.files.pop(name, None) else Fault(404)

    def create(self, call):
        body = json.loads(call.body)
        lines = [json.loads(line) for line in self.files[body["input_file_id"]].splitlines()]
        assert {line["url"] for line in lines} == {body["endpoint"]}
        requests = {line["custom_id"]: line["body"] for line in lines}
        return self._job(self.add_job(body.get("metadata"), requests))

    def list(self, call):
        """One job to a page, newest first."""
        after = call.path.partition("after=")[2].partition("&")[0]
        names = list(reversed(self.jobs))
        names = names[names.index(after) + 1 :] if after else names
        page = [self._job(self.jobs[name]) for name in names[:1]]
        return {"object": "list", "data": page, "has_more": len(names) > 1}

    def retrieve(self, call, name):
        return self._job(self.poll(self.jobs[name])) if name in self.jobs else Fault(404)

    def _job(self, job):
        shown = {
            "id": job.id,
            "object": "batch",
            "created_at": int(job.created),
            "metadata": job.label,
            "status": "in_progress" if job.results is None else job.ending,
        }
        if shown["status"] in ("failed", "queue_full"):
            code = "token_limit_exceeded" if job.ending == "queue_full" else "invalid_request"
            return shown | {"status": "failed", "errors": {"data": [{"code": code, "line": None}]}}
        if job.results is not None:
            shown |= {"output_file_id": f"{job.id}-output", "error_file_id": f"{job.id}-errors"}
        return shown

    def _line(self, id, outcome):
        line = {"id": "batch_req", "custom_id": id, "response": None, "error": None}
        if outcome is None:
            [job] = [job for job in self.jobs.values() if id in job.requests]
            return line | {"error": {"code": f"batch_{job.ending}", "message": "Not run."}}
        if isinstance(outcome, Fault):
            return line | {
                "response": {"status_code": outcome.status, "body": self.error(outcome, "")}
            }
        return line | {"response": {"status_code": 200, "body": _response(outcome, self.model)}}


def _usage(say, input, output):
    return {
        f"{input}_tokens": say.input_tokens,
        f"{input}_tokens_details": {"cached_tokens": say.cached_tokens},
        f"{output}_tokens": say.output_tokens,
        f"{output}_tokens_details": {"reasoning_tokens": say.reasoning_tokens},
        "total_tokens": say.input_tokens + say.output_tokens,
    }


def _logprobs(say):
    ranked = [
        [{"token": t, "bytes": list(t.encode()), "logprob": math.log(p)} for t, p in rivals.items()]
        for rivals in say.tokens
    ]
    return [rivals[0] | {"top_logprobs": rivals} for rivals in ranked]


def _completion(say, model):
    refused = say.ending == "refusal"
    message = {"role": "assistant", "content": None if refused else say.text}
    message |= {"refusal": "No."} if refused else {}
    message |= {"reasoning_content": say.reasoning} if say.reasoning else {}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [
            {
                "index": 0,
                "message": message,
                "finish_reason": "stop" if refused else say.ending,
                "logprobs": say.tokens and {"content": _logprobs(say)},
            }
        ],
        "usage": _usage(say, "prompt", "completion"),
    }


def _response(say, model):
    status = "incomplete" if say.ending == "length" else "completed"
    content = {"type": "output_text", "text": say.text, "annotations": []}
    content |= {"logprobs": _logprobs(say)} if say.tokens else {}
    if say.ending == "refusal":
        content = {"type": "refusal", "refusal": "No."}
    output = [
        {
            "type": "message",
            "id": "msg_1",
            "role": "assistant",
            "status": status,
            "content": [content],
        }
    ]
    if say.reasoning:
        summary = [{"type": "summary_text", "text": say.reasoning}]
        output.insert(0, {"type": "reasoning", "id": "rs_1", "summary": summary})
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": status,
        "incomplete_details": {"reason": "max_output_tokens"} if say.ending == "length" else None,
        "output": output,
        "usage": _usage(say, "input", "output"),
    }
