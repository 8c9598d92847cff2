"""The HTTP client under every provider's library. It alone holds the key.

Those libraries take addresses and headers from the environment, follow redirects and links in
replies, and log what they send. So they get a stand-in key, and their requests are checked here.
"""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import httpx2
from pydantic import SecretStr

from assay_shared.endpoint import Endpoint, Provider
from assay_workers.language_models.failures import OtherAddressError
from assay_workers.language_models.keys import origin

STAND_IN_KEY = "none"

_KEY_HEADERS: dict[Provider, tuple[str, str]] = {
    "openai": ("authorization", "Bearer "),
    "anthropic": ("x-api-key", ""),
    "google": ("x-goog-api-key", ""),
}
_SENT_HEADERS = (
    "accept",
    "anthropic-beta",
    "anthropic-version",
    "content-",
    "host",
    "transfer-encoding",
    "user-agent",
    "x-goog-upload-",
)
_LIBRARY_LOGS = ("openai", "anthropic", "google.genai", "google_genai", "httpx2", "httpcore2")
_CONNECT_SECONDS = 10

_deadline = ContextVar("deadline", default=math.inf)


def http_client(endpoint: Endpoint, address: str, key: SecretStr | None) -> httpx2.AsyncClient:
    header, prefix = _KEY_HEADERS[endpoint.provider]

    async def check(request: httpx2.Request) -> None:
        if origin(str(request.url)) != origin(address):
            raise OtherAddressError
        for name in [name for name in request.headers if not name.startswith(_SENT_HEADERS)]:
            del request.headers[name]
        request.extensions["trace"] = _refuse_if_late
        if key:
            request.headers[header] = prefix + key.get_secret_value()

    return httpx2.AsyncClient(
        event_hooks={"request": [check]},  # It sees each redirect as well.
        follow_redirects=True,
        timeout=httpx2.Timeout(endpoint.attempt_seconds, connect=_CONNECT_SECONDS),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        trust_env=address.startswith("https:"),  # A proxy could read plain HTTP.
    )


@contextmanager
def sending_by(deadline: float) -> Iterator[None]:
    """A time-out would not do: its timer cannot fire between a process's waking and its writing."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


async def _refuse_if_late(event: str, _: object) -> None:
    if (
        event.endswith(("send_request_headers.started", "send_request_body.started"))
        and time.time() > _deadline.get()
    ):
        raise TimeoutError


def silence_libraries() -> None:
    """Their logs hold prompts and error bodies. Call it once they are imported."""
    for name in _LIBRARY_LOGS:
        log = logging.getLogger(name)
        log.handlers, log.propagate = [logging.NullHandler()], False
