"""Flower: read-only, and behind a password wherever another host could reach it."""

import base64
import hmac
import logging
import signal
import sys
from typing import Any

from flower.app import Flower
from flower.options import options
from flower.urls import settings as page_settings
from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict
from tornado.httputil import HTTPMessageDelegate, HTTPServerRequest
from tornado.ioloop import PeriodicCallback
from tornado.web import RequestHandler

from assay import terminal
from assay.fleet.addresses import binding, is_loopback, web_address
from assay_shared.errors import InputError
from assay_workers.execution.celery_app import app, require_broker

_USER = "assay"
_REFRESH_MILLISECONDS = 30_000


class FlowerSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ASSAY_FLOWER_", env_ignore_empty=True)

    password: SecretStr | None = None


def serve(address: str, port: int) -> None:
    # Set here, so that no FLOWER_* variable or flowerconfig.py can loosen them.
    options.basic_auth = _credentials(address)
    options.address, options.port, options.read_only = address, port, True
    options.tasks_columns = "name,state,args,received,runtime,worker"
    logging.getLogger("tornado.access").disabled = True
    require_broker()
    server = _GuardedFlower(capp=app, options=options, **page_settings)
    with binding(address, port):
        server.start_http_server()
    terminal.say(f"Flower: {web_address(address, port)}")
    # By itself, Flower learns of a worker's queues only when it starts.
    PeriodicCallback(server.update_workers, _REFRESH_MILLISECONDS).start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        server.start()
    finally:
        server.stop()


def _credentials(address: str) -> list[str]:
    secret = FlowerSettings().password
    if secret is None:
        if not is_loopback(address):
            raise InputError(
                f"On {address!r}, other hosts could read Flower's pages. "
                "Set ASSAY_FLOWER_PASSWORD, or leave --address out."
            )
        return []
    password = secret.get_secret_value()
    if not password.isascii():
        raise InputError("ASSAY_FLOWER_PASSWORD must be ASCII: Flower can compare nothing else.")
    return [f"{_USER}:{password}"]


class _GuardedFlower(Flower):  # type: ignore[misc]
    """Flower asks for a password page by page, and not for /metrics, which names every task."""

    def find_handler(self, request: HTTPServerRequest, **more: Any) -> HTTPMessageDelegate:
        delegate: HTTPMessageDelegate = (
            super().find_handler(request, **more)
            if request.path == "/healthcheck" or _is_welcome(request)
            else self.get_handler_delegate(request, _Refusal)
        )
        return delegate


def _is_welcome(request: HTTPServerRequest) -> bool:
    if not options.basic_auth:  # A web site can point a name of its own at loopback.
        return is_loopback(request.host_name)
    expected = b"Basic " + base64.b64encode(options.basic_auth[0].encode())
    return hmac.compare_digest(request.headers.get("Authorization", "").encode(), expected)


class _Refusal(RequestHandler):
    def check_xsrf_cookie(self) -> None:
        """It comes before `prepare`, and nothing is changed here."""

    def prepare(self) -> None:
        if options.basic_auth:
            self.set_status(401)
            self.set_header("WWW-Authenticate", 'Basic realm="Assay"')
            self.finish(f"Sign in as {_USER}, with ASSAY_FLOWER_PASSWORD.")
        else:
            self.set_status(403)
            self.finish("Without ASSAY_FLOWER_PASSWORD, Flower answers only to localhost.")
