"""A request as it is put to one endpoint: its limit, its size, and the key of its reply."""

import json
from dataclasses import dataclass

from assay_shared.endpoint import Endpoint
from assay_shared.hashing import digest
from assay_shared.records.usage import Tokens
from assay_workers.language_models.messages import Request

_ANSWER_TOKENS = 1_024
_BYTES_PER_TOKEN = 4
_FRAMING_TOKENS = 500  # Chat templates, and what a provider adds to explain a schema.


@dataclass(frozen=True)
class Question:
    request: Request
    key: str
    """Of what is asked and of whom. Neither Assay's code nor batch mode changes a reply."""
    prompt_bytes: int
    max_output_tokens: int

    @classmethod
    def of(cls, endpoint: Endpoint, request: Request) -> Question:
        limit = endpoint.max_output_tokens or (
            (request.max_output_tokens or _ANSWER_TOKENS) + _room_to_reason(endpoint)
        )
        # As text, since the order of a schema's fields is the order in which the model answers.
        prompt = [request.system, request.user, json.dumps(request.schema)]
        key = digest(
            "reply", whom(endpoint), endpoint.thinking, endpoint.temperature, limit, prompt
        )
        if request.sample or request.digit_odds:
            key = digest(key, request.sample, request.digit_odds)
        return cls(request, key, len("".join(prompt).encode(errors="replace")), limit)

    @property
    def likely_input_tokens(self) -> int:
        return -(-self.prompt_bytes // _BYTES_PER_TOKEN)

    @property
    def most_tokens(self) -> Tokens:
        """No token is shorter than a byte. Writing to a cache is the dearest kind of input."""
        most = self.prompt_bytes + _FRAMING_TOKENS
        return Tokens(input=most, cache_write=most, output=self.max_output_tokens)


def whom(endpoint: Endpoint) -> str:
    return digest(endpoint.provider, endpoint.model_name, endpoint.addresses)


def _room_to_reason(endpoint: Endpoint) -> int:
    if endpoint.thinking:
        return 32_768 if endpoint.thinking in ("high", "xhigh", "max") else 16_384
    if endpoint.is_compatible_server:
        return 0  # vLLM refuses a limit that its context cannot hold.
    return 8_192 if endpoint.thinking is None else 2_048  # Some models cannot stop reasoning.
