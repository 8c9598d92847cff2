"""Who is answered, and what a browser may do with the answer."""

import base64
import hmac
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from assay.fleet.addresses import is_loopback
from assay_shared.errors import InputError

HEALTH = "/healthcheck"
_NOTHING_ELSE = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'"
REPORT_POLICY = (
    f"{_NOTHING_ELSE}; sandbox allow-scripts; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)
"""A report has no origin, so it can read no other page. Its own policy names its one script."""

_HEADERS = {
    # The marks of a plot are placed by style attributes.
    "Content-Security-Policy": f"{_NOTHING_ELSE}; style-src 'self'; style-src-attr "
    "'unsafe-inline'; script-src 'self'; connect-src 'self'; form-action 'self'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_USER = "assay"
_SHORTEST_TOKEN = 16


class DashboardSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ASSAY_DASHBOARD_", env_ignore_empty=True)

    token: SecretStr | None = None


class Guard:
    def __init__(self, address: str) -> None:
        secret = DashboardSettings().token
        self._accepted = _authorizations(secret.get_secret_value()) if secret else []
        if not (secret or is_loopback(address)):
            raise InputError(
                f"On {address!r}, other hosts could read your runs and their rows. "
                "Set ASSAY_DASHBOARD_TOKEN, or leave --address out."
            )

    async def __call__(
        self, request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = self._refusal(request) or await answer(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _refusal(self, request: Request) -> Response | None:
        if not self._accepted:  # A web site can point a name of its own at loopback.
            host = request.headers.get("Host", "")
            if is_loopback(host) or is_loopback(host.rpartition(":")[0]):
                return None
            return PlainTextResponse("Without a token, Assay answers only to localhost.", 403)
        given = request.headers.get("Authorization", "").encode()
        is_known = any(hmac.compare_digest(given, one) for one in self._accepted)
        if is_known or request.scope["path"] == HEALTH:
            return None
        challenge = {"WWW-Authenticate": 'Basic realm="Assay"'}
        return PlainTextResponse(f"Sign in as {_USER}, with ASSAY_DASHBOARD_TOKEN.", 401, challenge)


def _authorizations(token: str) -> list[bytes]:
    """As a program sends it, and as a browser does. Neither puts it in an address."""
    if len(token) < _SHORTEST_TOKEN or not all("!" <= character <= "~" for character in token):
        raise InputError(
            f"ASSAY_DASHBOARD_TOKEN must be {_SHORTEST_TOKEN} or more ASCII characters, with no "
            "spaces. `openssl rand -hex 24` makes one."
        )
    return [f"Bearer {token}".encode(), b"Basic " + base64.b64encode(f"{_USER}:{token}".encode())]
