"""The HTTP client under every provider's library. It alone holds the key.

Those libraries take addresses and headers from the environment, follow redirects and links in
replies, and log what they send. So they get a stand-in key, and their requests are checked here.
"""

import logging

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


def http_client(endpoint: Endpoint, address: str, key: SecretStr | None) -> httpx2.AsyncClient:
    header, prefix = _KEY_HEADERS[endpoint.provider]

    async def check(request: httpx2.Request) -> None:
        if origin(str(request.url)) != origin(address):
            raise OtherAddressError
        for name in [name for name in request.headers if not name.startswith(_SENT_HEADERS)]:
            del request.headers[name]
        if key:
            request.headers[header] = prefix + key.get_secret_value()

    return httpx2.AsyncClient(
        event_hooks={"request": [check]},  # It sees each redirect as well.
        follow_redirects=True,
        timeout=httpx2.Timeout(endpoint.timeout_seconds, connect=_CONNECT_SECONDS),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
        trust_env=address.startswith("https:"),  # A proxy could read plain HTTP.
    )


def silence_libraries() -> None:
    """Their logs hold prompts and error bodies. Call it once they are imported."""
    for name in _LIBRARY_LOGS:
        log = logging.getLogger(name)
        log.handlers, log.propagate = [logging.NullHandler()], False
