"""Keys go only where they are meant to, and neither they nor prompts leak."""

import logging
import traceback

import pytest

from assay_shared.endpoint import Endpoint
from assay_shared.errors import AssayError, InputError, SuiteError
from assay_shared.validation import validate
from assay_workers.language_models.client import Request, ask, require_ready
from tests.providers import (
    SERVERS,
    AnthropicServer,
    Fault,
    OpenAIServer,
    ask_to_the_end,
    numbered,
    records_of,
)


def require_key(endpoint):
    require_ready(endpoint, None, need_key=True)


def test_the_key_reaches_its_own_server(server, context, key):
    ask(context, server.endpoint(), numbered(1), "test")
    headers = server.calls[0].headers
    assert key in (headers.get("x-api-key"), headers.get("x-goog-api-key")) or (
        headers["authorization"] == f"Bearer {key}"
    )


def test_a_providers_key_does_not_follow_a_suite_to_another_address(provider, context, key):
    with SERVERS[provider.provider]() as other:
        assert ask(context, other.endpoint(), numbered(1), "test")[0].status == "ok"
        assert key not in repr(other.calls)
        with pytest.raises(InputError, match="may not go to"):
            ask(context, other.endpoint(base_url=[provider.url, other.url]), numbered(2), "test")
        assert len(other.calls) == 1


def test_any_other_variable_goes_only_where_the_operator_lists_it(provider, context, monkeypatch):
    monkeypatch.setenv("SECRET", "of something else")
    monkeypatch.setenv("ASSAY_KEY_ADDRESSES", f"OTHER={provider.origin} SECRET=http://127.0.0.1:1")
    with pytest.raises(InputError, match=f"add SECRET={provider.origin} to ASSAY_KEY_ADDRESSES"):
        ask(context, provider.endpoint(api_key_env="SECRET"), numbered(1), "test")
    assert provider.calls == []


@pytest.mark.parametrize(
    "address", ["http://api.openai.com/v1", "https://api.openai.com.example/v1"]
)
def test_plain_http_or_a_like_name_is_not_the_providers_address(monkeypatch, key, address):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    spec = {"model": "openai:x", "base_url": address, "api_key_env": "OPENAI_API_KEY"}
    with pytest.raises(InputError, match="may not go to"):
        require_key(validate(Endpoint, spec))


def test_a_missing_key_is_found_at_planning_except_on_a_fleet_or_to_prepare(monkeypatch):
    with pytest.raises(InputError, match="Set GOOGLE_API_KEY or GEMINI_API_KEY"):
        require_key(Endpoint(model="gemini:x"))
    require_key(Endpoint(model="gemini:x", batch="prepare"))
    monkeypatch.setenv("ASSAY_BROKER_URL", "redis://127.0.0.1:1")
    require_key(Endpoint(model="gemini:x"))


def test_the_libraries_own_variables_neither_reroute_nor_add_to_a_request(
    server, context, monkeypatch
):
    with OpenAIServer() as other:
        for name in (
            "OPENAI_BASE_URL",
            "ANTHROPIC_BASE_URL",
            "GOOGLE_GEMINI_BASE_URL",
            "http_proxy",
        ):
            monkeypatch.setenv(name, other.origin)
        for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
            monkeypatch.setenv(name, "X-Token: PRIVATE")
        for name in ("OPENAI_ORG_ID", "ANTHROPIC_AUTH_TOKEN"):
            monkeypatch.setenv(name, "PRIVATE")
        assert ask(context, server.endpoint(), numbered(1), "test")[0].status == "ok"
    assert other.calls == []
    assert "PRIVATE" not in repr(server.calls)


def test_a_redirect_to_another_address_is_not_followed(server, context):
    with OpenAIServer() as other:
        server.script = lambda _: Fault(307, {"location": other.url})
        [reply] = ask(context, server.endpoint(), numbered(1), "test")
    assert (other.calls, "another address" in reply.error) == ([], True)


def test_a_link_to_results_at_another_address_is_not_followed(context):
    with AnthropicServer() as server, AnthropicServer() as other:
        server.results_origin = other.origin
        with pytest.raises(InputError, match="another address"):
            ask_to_the_end(context, server.endpoint(batch=True), numbered(1))
    assert other.calls == []


@pytest.mark.parametrize("batch", [False, True])
def test_an_error_that_repeats_the_key_and_the_prompt_shows_neither(
    provider, context, key, caplog, capfd, batch
):
    caplog.set_level(logging.DEBUG)
    for name in ("openai", "anthropic", "google_genai"):
        caplog.set_level(logging.DEBUG, name)
    provider.script, provider.faults["create"] = lambda _: Fault(400), [Fault(400)]
    requests = [Request("a", "", "MARKED" + "-TEXT")]
    try:
        shown = repr(ask(context, provider.endpoint(batch=batch), requests, "test"))
    except AssayError:
        shown = traceback.format_exc()
    assert "HTTP 400" in shown
    assert key in repr(provider.calls)
    assert (
        "MARKED" not in f"{shown} {records_of(context, object)} {caplog.text} {capfd.readouterr()}"
    )


@pytest.mark.parametrize(
    "wrong",
    [
        {"base_url": "https://me:MARKED@host/v1"},
        {"base_url": "https://host/v1?key=MARKED"},
        {"base_url": "me:MARKED@host"},
        {"api_key_env": "sk-MARKED"},
        {"api_key": "sk-MARKED"},
    ],
)
def test_a_key_in_a_suite_is_refused_without_being_repeated(wrong):
    with pytest.raises(SuiteError) as refusal:
        validate(Endpoint, {"model": "openai:x"} | wrong)
    assert "MARKED" not in refusal.value.with_place()
