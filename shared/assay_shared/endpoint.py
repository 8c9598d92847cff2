"""A language model as a suite names it. docs/models.md describes every key."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from assay_shared.choice import Name
from assay_shared.errors import suggest
from assay_shared.validation import OrOne, UserModel, wrong_at

Provider = Literal["openai", "anthropic", "google"]
Effort = Literal["minimal", "low", "medium", "high", "xhigh", "max"]

OWN_ADDRESSES: dict[Provider, str] = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "google": "https://generativelanguage.googleapis.com",
}

_PROVIDERS: dict[str, Provider] = {
    "openai": "openai",
    "anthropic": "anthropic",
    "google": "google",
    "gemini": "google",
}


def check_address(url: str) -> str:
    """No message repeats the address, which may hold a password."""
    try:
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole or not re.fullmatch(r"[!-\[\]-~]+", url):
        raise ValueError("Give an address such as http://127.0.0.1:8080/v1.")
    if re.search("[@?#]", url):
        raise ValueError(
            "An address may hold no user name, password or query. "
            "Put the key in a variable, and name that in api_key_env."
        )
    return url.rstrip("/")


def _is_no_key(name: str) -> str:
    if not re.fullmatch("[A-Z_][A-Z0-9_]{0,99}", name):
        raise ValueError("Give a variable's name in capitals, such as MY_KEY, never a key.")
    return name


Address = Annotated[str, AfterValidator(check_address)]
VariableName = Annotated[str, AfterValidator(_is_no_key)]
Dollars = Annotated[float, Field(ge=0, le=10**6)]


class Price(UserModel):
    """US dollars for a million tokens, asked directly. A batch costs half."""

    input: Dollars
    output: Dollars
    cached_input: Dollars | None = None


_PriceOrZero = Annotated[
    Price,
    BeforeValidator(
        lambda given: {"input": 0, "output": 0} if given == 0 else given,
        json_schema_input_type=Price | Literal[0],
    ),
]


class Endpoint(UserModel):
    bare_key = "model"

    model: str
    shown_as: Name | None = Field(None, alias="as")
    base_url: Annotated[list[Address], Field(max_length=100), OrOne()] = Field(default_factory=list)
    """Replicas of one model. With none, the provider's own address is used."""
    api_key_env: VariableName | None = None

    concurrency: Annotated[int, Field(ge=1, le=1000)] = 8
    requests_per_minute: Annotated[int, Field(ge=1, le=10**9)] | None = None
    tokens_per_minute: Annotated[int, Field(ge=1, le=10**12)] | None = None
    timeout_seconds: Annotated[float, Field(gt=0, le=3600)] | None = None
    retries: Annotated[int, Field(ge=0, le=20)] = 4

    max_output_tokens: Annotated[int, Field(ge=1, le=10**6)] | None = None
    """Reasoning counts towards it. If given, it replaces each request's own limit."""
    thinking: bool | Effort | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    price: _PriceOrZero | None = None
    batch: bool | Literal["prepare"] = False

    @property
    def provider(self) -> Provider:
        return _PROVIDERS[self.model.partition(":")[0]]

    @property
    def model_name(self) -> str:
        return self.model.partition(":")[2]

    @property
    def is_compatible_server(self) -> bool:
        """Such as vLLM, Ollama or llama.cpp: it speaks OpenAI's format, but is not OpenAI."""
        return self.provider == "openai" and self.addresses != [OWN_ADDRESSES["openai"]]

    @property
    def addresses(self) -> list[str]:
        return sorted(set(self.base_url)) or [OWN_ADDRESSES[self.provider]]

    @property
    def attempt_seconds(self) -> float:
        """Long reasoning outlasts five minutes, and each attempt that is given up may be billed."""
        return self.timeout_seconds or (1800 if self.thinking else 300)

    @property
    def name(self) -> str:
        return self.shown_as or self.model

    @field_validator("model")
    @classmethod
    def _has_provider(cls, model: str) -> str:
        provider, _, name = model.partition(":")
        if not re.fullmatch(r"[\w/][\w.:/@+-]{0,199}", name) or ".." in name:
            raise ValueError(f"Give a provider and a model, as in openai:NAME, not {model!r:.80}.")
        if provider not in _PROVIDERS:
            raise ValueError(
                f"Unknown provider {provider!r:.80}. {suggest(provider, _PROVIDERS)} "
                "For vLLM, Ollama or llama.cpp, use openai with a base_url."
            )
        return model

    @field_validator("thinking", "batch", mode="wrap")
    @classmethod
    def _one_message_for_a_union(
        cls, given: Any, validate: ValidatorFunctionWrapHandler, about: ValidationInfo
    ) -> Any:
        try:
            return validate(given)
        except ValueError:
            words = "prepare" if about.field_name == "batch" else "an effort from minimal to max"
            raise ValueError(f"Give true, false or {words}, not {given!r:.80}.") from None

    @model_validator(mode="after")
    def _batches_have_one_address(self) -> Self:
        if self.batch and len(self.base_url) > 1:
            raise wrong_at("batch", "A batch goes to one address. Give one base_url.")
        return self
