"""How close the model client comes to what its concurrency allows, against a loopback server."""

import json
import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from assay_shared.artifacts import ArtifactStore
from assay_shared.endpoint import Endpoint
from assay_shared.ledger import leases
from assay_shared.ledger.ledger import Ledger
from assay_shared.ledger.tables import Run, Unit
from assay_shared.suite import Policy
from assay_workers.context import Context
from assay_workers.language_models.client import Request, ask
from benchmarks.figures import Figure, timed

_REQUESTS = 1_000
_SERVER_SECONDS = 0.2
_COMPLETION = {
    "id": "1",
    "object": "chat.completion",
    "created": 1,
    "model": "slow",
    "choices": [
        {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Yes."}}
    ],
    "usage": {"prompt_tokens": 100, "completion_tokens": 2, "total_tokens": 102},
}


class _SlowModel(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        time.sleep(_SERVER_SECONDS)
        body = json.dumps(_COMPLETION).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


def measure() -> Iterator[Figure]:
    with _Server(("127.0.0.1", 0), _SlowModel) as server:
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        process.start()
        try:
            address = f"http://127.0.0.1:{server.server_port}/v1"
            yield _against_ideal(address, concurrency=8, limited=False)
            yield _against_ideal(address, concurrency=8, limited=True)
            yield _against_ideal(address, concurrency=16, limited=False)
            yield _against_ideal(address, concurrency=16, limited=True)
            yield _against_ideal(address, concurrency=32, limited=False)
            seconds = _seconds(address, concurrency=64, limited=False)
            yield Figure("most that one unit asks", _REQUESTS / seconds, "requests a second")
        finally:
            process.kill()
            process.join()


def _seconds(address: str, concurrency: int, limited: bool) -> float:
    """The limits are too high to bind, so they show only what keeping them costs."""
    limits = {"requests_per_minute": 10**6, "tokens_per_minute": 10**9} if limited else {}
    spec = {"model": "openai:slow", "base_url": address, "price": {"input": 1, "output": 1}}
    endpoint = Endpoint.model_validate(spec | limits | {"concurrency": concurrency})
    requests = [Request(str(n), "Answer.", f"Is {n} a number? " * 30) for n in range(_REQUESTS)]
    with tempfile.TemporaryDirectory() as folder:
        context = _context(folder, Policy(budget_usd=100 if limited else None))
        ask(context, endpoint, [Request("", "", "This loads the libraries.")], "warm-up")
        seconds, replies = timed(lambda: ask(context, endpoint, requests, "benchmark"))
        context.ledger.close()
    assert all(reply.status == "ok" and not reply.reused for reply in replies)
    return seconds


def _against_ideal(address: str, concurrency: int, limited: bool) -> Figure:
    seconds = _seconds(address, concurrency, limited)
    ideal = _REQUESTS * _SERVER_SECONDS / concurrency
    name = f"1,000 requests of 200 ms, {concurrency} at a time"
    return Figure(
        f"{name}, under rate limits and a budget" if limited else name,
        seconds / ideal,
        "times the ideal",
        f"{seconds:.1f} s against {ideal:.1f} s",
        at_most=1.25,
    )


def _context(folder: str, policy: Policy) -> Context:
    ledger, now = Ledger(f"sqlite:///{folder}/ledger.sqlite"), datetime.now(UTC)
    with ledger.transaction() as transaction:
        transaction.add(
            [Run(id="run", suite="", study="", code="", tags={}, plan={}, created_at=now)]
        )
    with ledger.transaction() as transaction:
        names = {"id": "unit", "run_id": "run", "stage": "", "name": "", "kind": ""}
        transaction.add(
            [Unit.model_validate(names | {"pool": "audit", "inputs": {}, "state": "pending"})]
        )
        unit = leases.claim(transaction, "unit", "benchmark")
    assert unit
    return Context(ArtifactStore(f"{folder}/artifacts"), ledger, unit, policy)
