"""The application, and serving it."""

import socket
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from assay import terminal
from assay.dashboard import api, pages
from assay.dashboard.guard import HEALTH, Guard
from assay.fleet.addresses import binding, web_address
from assay_shared.errors import AssayError, InputError
from assay_shared.settings import Settings
from assay_workers.execution.site import Site


def serve(address: str, port: int) -> None:
    guard = Guard(address)
    with Site.opened(Settings.read()) as site, _listen(address, port) as listener:
        server = make_server(site, guard)
        terminal.say(f"Dashboard: {web_address(address, listener.getsockname()[1])}")
        server.run([listener])


def make_server(site: Site, guard: Guard) -> uvicorn.Server:
    # FastAPI's own pages for OpenAPI load their scripts from a CDN.
    app = FastAPI(title="Assay", version=version("assay-bench"), docs_url=None, redoc_url=None)
    app.state.site = site
    app.middleware("http")(guard)
    app.include_router(api.router)
    app.include_router(pages.router, include_in_schema=False)
    app.get(HEALTH, include_in_schema=False)(lambda: "ok")
    for kind in (AssayError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    # Below warnings, the log would hold every address asked for, and so users' names.
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", server_header=False))


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with binding(address, port):
        return socket.create_server((address, port), family=family)


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError():
            first = error.errors()[0]
            status, problem = 422, f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}."
        case HTTPException():
            status, problem = error.status_code, error.detail
        case _:
            status, problem = 400 if isinstance(error, InputError) else 503, str(error)
    if request.scope["path"].startswith(api.router.prefix):
        return JSONResponse({"detail": problem}, status)
    return pages.render("problem.html", status, problem=problem)
