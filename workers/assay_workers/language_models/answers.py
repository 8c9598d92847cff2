"""What one attempt brought, whichever the provider and whether asked directly or in a batch."""

import re
from dataclasses import dataclass, field
from math import exp
from typing import TYPE_CHECKING

from assay_shared.endpoint import Endpoint
from assay_shared.records.usage import Outcome, Tokens
from assay_workers.language_models.failures import Failure
from assay_workers.language_models.messages import Reply
from assay_workers.language_models.prices import cost_of, is_free

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelResponse

_ENDINGS: dict[str | None, tuple[Outcome, str | None]] = {
    "stop": ("ok", None),
    "length": ("cut_off", "The reply was cut off. Raise max_output_tokens, or lower thinking."),
    "content_filter": ("refused", "The model or its provider refused."),
}
_OTHER_ENDING: tuple[Outcome, str] = ("malformed", "The model stopped before it had answered.")
_DIGIT = re.compile(r"\W*([0-9])\W*")


@dataclass(frozen=True)
class Answer:
    reply: Reply
    reasoning: str = field(default="", repr=False)
    failure: Failure | None = None

    @classmethod
    def failed(cls, failure: Failure, latency: float | None = None) -> Answer:
        reply = Reply(status="failed", error=failure.problem, latency_seconds=latency)
        return cls(reply, failure=failure)

    @classmethod
    def read(
        cls, endpoint: Endpoint, response: ModelResponse, latency: float | None = None
    ) -> Answer:
        used = response.usage
        tokens = Tokens(
            input=used.input_tokens,
            cached_input=used.cache_read_tokens,
            cache_write=used.cache_write_tokens,
            output=used.output_tokens,
            reasoning=used.output_reasoning_tokens,
        )
        counted = not used.unmeasured_requests or is_free(endpoint)
        status, error = _ENDINGS.get(response.finish_reason, _OTHER_ENDING)
        reasoning = (response.thinking or "").strip()
        # Anthropic may send a block of reasoning with its text left out.
        withheld = endpoint.provider == "anthropic" and response.thinking is not None
        reply = Reply(
            status=status,
            text=_encodable(response.text or ""),
            reasoned=bool(reasoning or tokens.reasoning or withheld),
            digit_odds=_digit_odds(response),
            answered_by=re.sub(r"[^ -~]", "?", str(response.model_name or ""))[:200] or None,
            tokens=tokens,
            cost_usd=cost_of(endpoint, tokens) if counted else None,
            latency_seconds=latency,
            error=error,
        )
        return cls(reply, _encodable(reasoning))

    @property
    def maybe_billed(self) -> bool:
        return self.failure is not None and self.failure.maybe_billed


def _digit_odds(response: ModelResponse) -> dict[int, float]:
    """Chat completions give tokens' probabilities with the response, and Responses with a part."""
    holders = [response, *(part for part in response.parts if part.part_kind == "text")]
    details = [getattr(holder, "provider_details", None) or {} for holder in holders]
    tokens = [token for each in details for token in each.get("logprobs", ())]
    odds: dict[int, float] = {}
    for token in [token for token in tokens if _DIGIT.fullmatch(token["token"])][-1:]:
        for other in token["top_logprobs"]:
            if (found := _DIGIT.fullmatch(other["token"])) and other["logprob"] is not None:
                odds[int(found[1])] = odds.get(int(found[1]), 0) + exp(min(0, other["logprob"]))
    return odds


def _encodable(text: str) -> str:
    """JSON can carry half of a surrogate pair, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()
