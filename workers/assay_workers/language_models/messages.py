"""What is asked of a model, and what comes back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

from assay_shared.endpoint import Endpoint
from assay_shared.records.usage import Outcome, Tokens
from assay_shared.validation import Model

Status = Outcome | Literal["over_budget", "prepared"]


@dataclass(frozen=True)
class Request:
    id: str
    """The caller's own name for it. It is neither sent nor recorded."""
    system: str = field(repr=False)
    user: str = field(repr=False)
    schema: dict[str, Any] | None = field(default=None, repr=False)
    """A JSON schema for an object. Some servers ignore it, so check the reply all the same."""
    max_output_tokens: int | None = None
    """For the answer alone. Room is added for a model that may reason."""
    private: bool = False
    """It holds personal data, so neither it nor its reply is traced or put in a batch file."""
    sample: int = 0
    """Requests that differ only here each get a reply of their own."""
    digit_odds: bool = False
    """Whether to ask for the reply's `digit_odds`. Only OpenAI's formats have them."""


class Reply(Model):
    status: Status
    text: str = ""
    """Without the reasoning. Only with the status `ok` is it a whole answer."""
    reasoned: bool = False
    """Whether it showed reasoning, as text or as a count of tokens."""
    digit_odds: dict[int, float] = Field(default_factory=dict)
    """The probability of each digit that might have stood in the place of the text's last."""
    answered_by: str | None = None
    tokens: Tokens = Tokens()
    cost_usd: float | None = 0.0
    """Of the last attempt alone, and None if the price is unknown. Usage records have them all."""
    latency_seconds: float | None = None
    """None in a batch."""
    reused: bool = False
    """Another unit or an equal request paid for it, so here it costs nothing."""
    error: str | None = None
    """In Assay's own words, which hold no prompt, reply or key."""


Check = Callable[[Request, str], bool]
"""Whether a reply's text is a usable answer to its request."""
AskModel = Callable[[Endpoint, Sequence[Request], Check], list[Reply]]
"""What a step or a scorer is given to ask with: a reply to each request, in their order."""


class Estimate(Model):
    """What one model would be asked about one dataset. A figure that is not known is null."""

    purpose: str
    dataset: str
    model: str
    key_problem: str | None
    """Why the model could not be asked from here."""
    requests: int | None
    input_tokens: int | None = None
    """From the length of the text, without the model's tokenizer."""
    max_output_tokens: int | None = None
    min_cost_usd: float | None = None
    """The input alone."""
    max_cost_usd: float | None = None
    """With every prompt and reply at the most tokens that it could have, and no retries."""
