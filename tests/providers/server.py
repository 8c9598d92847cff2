"""What the three servers share: HTTP, the script, faults, and the life of a batch job."""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from assay_shared.endpoint import Endpoint


class Prompt(NamedTuple):
    system: str
    user: str
    schema: dict | None
    body: dict


@dataclass
class Say:
    text: str = ""
    ending: str = "stop"  # Or "length" or "refusal".
    reasoning: str = ""
    delay: float = 0
    input_tokens: int = 100  # With the cached ones.
    cached_tokens: int = 0
    output_tokens: int = 20  # With those of reasoning.
    reasoning_tokens: int = 0
    tokens: list | None = None  # At OpenAI: each token's rivals by probability, itself first.


@dataclass
class Fault:
    """An HTTP error, whose body repeats the whole request, key and all."""

    status: int | None = 500  # None hangs up; in a batch, it leaves the result out.
    headers: dict = field(default_factory=dict)
    code: str | None = None
    message: str = ""
    carried_out: bool = False  # The job is created all the same.


class Call(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes
    time: float


@dataclass
class Job:
    id: str
    label: str | None
    requests: dict
    polls_left: int
    ending: str  # "completed", "expired", "failed", "cancelled" or, at OpenAI, "queue_full".
    created: float = field(default_factory=time.time)
    results: list | None = None  # Pairs of an id and a Say, a Fault, or None if it never ran.


def echo(prompt):
    return prompt.user


def first(*outcomes, then):
    """A script that gives these outcomes, one to a request, and from then on follows `then`."""
    waiting = iter(outcomes)
    return lambda prompt: next(waiting, None) or (then(prompt) if callable(then) else then)


class Server:
    provider = model = path = ""
    routes = ()

    def __init__(self, script=lambda prompt: "ok"):
        self.script = script
        self.calls, self.prompts, self.jobs, self.files = [], [], {}, {}
        self.polls = 1  # How often a job is said to be running.
        self.endings = []  # Of the next jobs; the rest complete.
        self.faults = {}  # The next Faults for a route, such as "create" or "retrieve".
        self.before = self.after = lambda route: None  # Around a route's work, before it answers.
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        self.url = self.origin + self.path

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def spec(self, **options):
        return {"model": f"{self.provider}:{self.model}", "base_url": self.url} | options

    def endpoint(self, **options):
        return Endpoint.model_validate(self.spec(**options))

    def handle(self, call):
        """A status, a body and headers; or None, to hang up."""
        self.calls.append(call)
        for method, pattern, route in self.routes:
            if method == call.method and (found := re.fullmatch(pattern, call.path.split("?")[0])):
                self.before(route)
                fault = self.faults[route].pop(0) if self.faults.get(route) else None
                if not fault or fault.carried_out:
                    answer = getattr(self, route)(call, *found.groups())
                self.after(route)
                return self._as_http(fault or answer, call)
        return self._as_http(Fault(404), call)

    def _as_http(self, answer, call):
        if not isinstance(answer, Fault):
            return answer if isinstance(answer, tuple) else (200, answer, {})
        request = f"{call.headers} {call.body.decode(errors='replace')}"
        body = self.error(answer, answer.message or request)
        return answer.status and (answer.status, body, answer.headers)

    def run_script(self, prompt):
        self.prompts.append(prompt)
        outcome = self.script(prompt)
        return Say(outcome) if isinstance(outcome, str) else outcome

    def answer(self, prompt, render):
        outcome = self.run_script(prompt)
        if isinstance(outcome, Fault):
            return outcome
        time.sleep(outcome.delay)
        return render(outcome)

    def add_job(self, label, requests):
        ending = self.endings.pop(0) if self.endings else "completed"
        job = Job(f"job{len(self.jobs) + 1}", label, requests, self.polls, ending)
        self.jobs[job.id] = job
        return job

    def poll(self, job):
        """Results come backwards, after one that nobody asked for. Expiry takes the second half."""
        job.polls_left -= 1
        if job.polls_left < 0 and job.results is None:
            count = len(job.requests)
            ran = {"completed": count, "expired": self.ran_before_expiry(count)}.get(job.ending, 0)
            results = [
                (id, self.run_script(self.read(body)) if number < ran else None)
                for number, (id, body) in enumerate(job.requests.items())
            ]
            left = [(id, r) for id, r in results if not (isinstance(r, Fault) and not r.status)]
            job.results = [("a-stranger", Say("not yours")), *reversed(left)]
        return job

    def ran_before_expiry(self, count):
        return count // 2


def jsonl(lines):
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()


def text_of(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


class _Http(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # Clients time out, and are killed.
            super().handle()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.owner.handle(Call(self.command, self.path, headers, body, time.time()))
        if not answer:
            self.close_connection = True
            return
        status, content, headers = answer
        is_raw = isinstance(content, bytes)
        content = content if is_raw else json.dumps(content).encode()
        kind = "application/octet-stream" if is_raw else "application/json"
        self.send_response(status)
        for name, value in {
            "content-type": kind,
            "content-length": len(content),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_DELETE = do_POST  # noqa: N815

    def log_message(self, *_):
        pass
