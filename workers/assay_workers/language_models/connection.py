"""One address of one model, through pydantic-ai and the provider's own library."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from pydantic import SecretStr
from pydantic_ai.messages import ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.batch import BatchRequest
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.settings import ModelSettings

from assay_shared.endpoint import Endpoint
from assay_workers.language_models.questions import Question
from assay_workers.language_models.transport import STAND_IN_KEY, http_client, silence_libraries

# For a model that pydantic-ai does not know, too: if it takes no schema, its server says so.
_TAKES_SCHEMAS = ModelProfile(supports_json_schema_output=True)
_LOGPROBS: Any = {"openai_logprobs": True, "openai_top_logprobs": 20}  # The most that it allows.


@dataclass(frozen=True)
class Connection:
    model: Model[Any]
    settings: ModelSettings

    def phrase(self, question: Question, custom_id: str = "") -> BatchRequest:
        request = question.request
        system = [SystemPromptPart(request.system)] if request.system else []
        parameters = ModelRequestParameters()
        if request.schema is not None:
            schema = OutputObjectDefinition(request.schema, name="reply")
            parameters = ModelRequestParameters(output_mode="native", output_object=schema)
        settings = self.settings | {"max_tokens": question.max_output_tokens}
        return BatchRequest(
            custom_id=custom_id,
            messages=[ModelRequest([*system, UserPromptPart(request.user)])],
            model_settings=settings | _LOGPROBS if request.digit_odds else settings,
            model_request_parameters=parameters,
        )

    async def send(self, question: Question) -> ModelResponse:
        asked = self.phrase(question)
        return await self.model.request(
            asked.messages, asked.model_settings, asked.model_request_parameters
        )


@asynccontextmanager
async def connect(
    endpoint: Endpoint, address: str, key: SecretStr | None
) -> AsyncIterator[Connection]:
    """No library retries by itself: each attempt is paced, budgeted and recorded."""
    settings = ModelSettings()
    if endpoint.thinking is not None:
        settings["thinking"] = endpoint.thinking
    if endpoint.temperature is not None:
        settings["temperature"] = endpoint.temperature
    build = {"openai": _openai, "anthropic": _anthropic, "google": _google}[endpoint.provider]
    async with http_client(endpoint, address, key) as http:
        model = build(endpoint, address, http)
        silence_libraries()
        yield Connection(model, settings)


def _openai(endpoint: Endpoint, address: str, http: httpx2.AsyncClient) -> Model[Any]:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(api_key=STAND_IN_KEY, base_url=address, http_client=http, max_retries=0)
    if endpoint.is_compatible_server and not endpoint.batch:
        return _compatible(endpoint, client)
    return OpenAIResponsesModel(
        endpoint.model_name,
        provider=OpenAIProvider(openai_client=client),
        profile=_TAKES_SCHEMAS,
        settings=OpenAIResponsesModelSettings(openai_store=False),
    )


def _compatible(endpoint: Endpoint, client: Any) -> Model[Any]:
    """Chat completions, since llama.cpp's Responses API ignores a schema and hides truncation."""
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile, openai_model_profile
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    # Through a gateway, OpenAI's reasoning models still take only OpenAI's own options.
    is_openais = openai_model_profile(endpoint.model_name).get("supports_thinking", False)
    options: dict[str, object] = {}
    if endpoint.thinking is not None and not is_openais:
        options["chat_template_kwargs"] = {"enable_thinking": bool(endpoint.thinking)}
        if isinstance(endpoint.thinking, str):
            options["reasoning_effort"] = endpoint.thinking
    return OpenAIChatModel(
        endpoint.model_name,
        provider=OpenAICompatibleProvider("compatible", openai_client=client),
        profile=OpenAIModelProfile(
            supports_json_schema_output=True, openai_chat_supports_max_completion_tokens=is_openais
        ),
        settings=ModelSettings(extra_body=options),
    )


def _anthropic(endpoint: Endpoint, address: str, http: httpx2.AsyncClient) -> Model[Any]:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(
        api_key=STAND_IN_KEY,
        base_url=address,
        http_client=http,
        max_retries=0,
        open_telemetry=False,
    )
    provider = AnthropicProvider(anthropic_client=client)
    return AnthropicModel(endpoint.model_name, provider=provider, profile=_TAKES_SCHEMAS)


def _google(endpoint: Endpoint, address: str, http: httpx2.AsyncClient) -> Model[Any]:
    from google.genai.types import HttpRetryOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(
        api_key=STAND_IN_KEY,
        base_url=address,
        http_client=http,
        retry_options=HttpRetryOptions(attempts=1),
    )
    return GoogleModel(endpoint.model_name, provider=provider, profile=_TAKES_SCHEMAS)
