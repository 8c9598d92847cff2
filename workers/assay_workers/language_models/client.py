"""What the rest of Assay calls to ask a language model."""

from collections.abc import Sequence

from assay_shared.endpoint import Endpoint
from assay_workers.context import Context
from assay_workers.language_models.messages import Check, Estimate, Reply, Request

__all__ = ["Estimate", "Reply", "Request", "ask", "estimate", "require_key", "require_price"]


def ask(
    context: Context,
    endpoint: Endpoint,
    requests: Sequence[Request],
    purpose: str,
    *,
    subject: str = "",
    valid: Check = lambda request, text: True,
) -> list[Reply]:
    """A reply to each request, in their order. Usage records go to the ledger as replies arrive.

    Equal requests share a reply. One that `valid` rejects is `malformed`: it is asked for once
    more, and never served from the store. In batch mode this raises `Wait` until the jobs have
    ended, so ask for all that a unit needs in one call, and for the same on every pass.
    """
    raise NotImplementedError


def estimate(endpoint: Endpoint, requests: Sequence[Request]) -> Estimate:
    """What asking would cost with an empty store. Nothing is sent."""
    raise NotImplementedError


def require_key(endpoint: Endpoint) -> None:
    """Refuse a missing extra, or a key that is missing or may not go to the endpoint's address.

    A fleet's coordinator needs no keys, so there the first worker finds out instead.
    """


def require_price(endpoint: Endpoint, budget_usd: float | None) -> None:
    """Refuse a budget that cannot be kept because the price is unknown."""
