"""Loopback servers that speak the providers' wire formats, and a Context to ask them from.

with OpenAIServer(lambda prompt: prompt.user.upper()) as server:
    replies = ask(make_context(tmp_path), server.endpoint(), requests, "audit")

A script returns a string, a `Say` for anything more, or a `Fault`. A suite takes `server.spec()`.
"""

from tests.providers.anthropic import AnthropicServer
from tests.providers.contexts import (
    ask_to_the_end,
    make_context,
    next_attempt,
    numbered,
    records_of,
    resumed,
)
from tests.providers.google import GoogleServer
from tests.providers.openai import OpenAIServer
from tests.providers.server import Fault, Prompt, Say, echo, first

SERVERS = {"openai": OpenAIServer, "anthropic": AnthropicServer, "google": GoogleServer}

__all__ = [
    "SERVERS",
    "AnthropicServer",
    "Fault",
    "GoogleServer",
    "OpenAIServer",
    "Prompt",
    "Say",
    "ask_to_the_end",
    "echo",
    "first",
    "make_context",
    "next_attempt",
    "numbered",
    "records_of",
    "resumed",
]
