"""What tokens cost: the suite's own price, or the list that genai-prices ships."""

from assay_shared.endpoint import Endpoint
from assay_shared.records.usage import Tokens
from assay_workers.language_models.keys import key_variables


def cost_of(endpoint: Endpoint, tokens: Tokens) -> float | None:
    """In US dollars, or None if the price is unknown."""
    if price := endpoint.price:
        cached_price = price.input if price.cached_input is None else price.cached_input
        millionths = (
            (tokens.input - tokens.cached_input) * price.input
            + tokens.cached_input * cached_price
            + tokens.output * price.output
        )
        return millionths / 1e6 / (2 if endpoint.batch else 1)
    if not key_variables(endpoint):
        return None  # A server of one's own may use a listed model's name, but not its price.

    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=tokens.input,
        cache_read_tokens=tokens.cached_input,
        cache_write_tokens=tokens.cache_write,
        output_tokens=tokens.output,
        output_reasoning_tokens=tokens.reasoning,
    )
    try:
        listed = calc_price(
            usage,
            endpoint.model_name,
            provider_id=endpoint.provider,
            price_context={"processing": "batch"} if endpoint.batch else None,
        )
    except LookupError, ValueError:  # The second is for counts that contradict each other.
        return None
    return float(listed.total_price)


def is_free(endpoint: Endpoint) -> bool:
    return cost_of(endpoint, Tokens(input=1, output=1)) == 0
