import os

import pytest

from assay_shared.endpoint import OWN_ADDRESSES
from assay_workers.language_models import direct
from tests.providers import SERVERS, OpenAIServer, echo, make_context

KEY = "sk-MARKED-KEY"
VARIABLES = {
    "openai": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "google": "GEMINI_API_KEY",
}


@pytest.fixture(autouse=True)
def _no_real_provider(monkeypatch):
    for name in [
        n for n in os.environ if n.startswith(("OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(direct, "FIRST_BACKOFF_SECONDS", 0.001)


@pytest.fixture
def key():
    return KEY


@pytest.fixture
def context(tmp_path):
    return make_context(tmp_path)


@pytest.fixture
def local():
    """A keyless server of one's own."""
    with OpenAIServer(echo) as server:
        yield server


@pytest.fixture(params=SERVERS)
def provider(request, monkeypatch):
    """A server in the place of the provider's own address, with the usual variable set."""
    with SERVERS[request.param](echo) as server:
        monkeypatch.setitem(OWN_ADDRESSES, request.param, server.url)
        monkeypatch.setenv(VARIABLES[request.param], KEY)
        yield server


@pytest.fixture(params=[*SERVERS, "compatible"])
def server(request, monkeypatch):
    """Each of the four wire formats, with a key."""
    name = request.param.replace("compatible", "openai")
    with SERVERS[name](echo) as server:
        monkeypatch.setenv(VARIABLES[name], KEY)
        if request.param == "compatible":
            monkeypatch.setenv("ASSAY_KEY_ADDRESSES", f"OPENAI_API_KEY={server.origin}")
            spec = server.spec
            server.spec = lambda **options: spec(api_key_env="OPENAI_API_KEY", **options)
        else:
            monkeypatch.setitem(OWN_ADDRESSES, name, server.url)
        yield server
