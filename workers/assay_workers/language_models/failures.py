"""Why a call failed, in Assay's own words: a provider's may repeat the prompt or the key."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_ACCOUNT_PROBLEMS = {
    401: "The key was not accepted. Check it.",
    402: "The account is out of credit, or over its quota.",
    403: "The key may not use this model or service.",
    404: "The server knows no such model, job or path. Check model and base_url.",
}
_OUT_OF_CREDIT = ("insufficient_quota", "billing_hard_limit_reached")
_REJECTED = "The request was rejected. Check max_output_tokens, thinking and the context's length."


class OtherAddressError(Exception):
    """A redirect, or a link in a reply, led away from the endpoint's address."""


@dataclass(frozen=True)
class Failure:
    problem: str
    passing: bool = False
    """The same request may succeed later."""
    general: bool = False
    """Every other request would fail alike."""
    maybe_billed: bool = False
    status: int | None = None
    retry_after: float | None = None

    @property
    def maybe_carried_out(self) -> bool:
        return self.maybe_billed or (
            self.status is not None and self.passing and self.status != 429
        )


def failure_of(error: BaseException) -> Failure:
    """Each library wraps errors in its own types, around the same HTTP client's."""
    import httpx2
    from pydantic_ai.exceptions import UserError

    causes = list(_causes(error))

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    if caused_by(OtherAddressError):
        problem = "The server pointed to another address, which Assay does not follow."
        return Failure(problem, general=True)
    for cause in causes:
        status = getattr(cause, "status_code", None) or getattr(cause, "code", None)
        if isinstance(status, int) and status >= 300:
            return _from_status(status, cause)
    if caused_by(httpx2.ConnectError, httpx2.ConnectTimeout):
        return Failure("Cannot connect to the server. Check base_url.", passing=True)
    if caused_by(TimeoutError, httpx2.TimeoutException):
        return Failure("No reply came within timeout_seconds.", passing=True, maybe_billed=True)
    if caused_by(httpx2.TransportError):
        return Failure("The connection broke.", passing=True, maybe_billed=True)
    if caused_by(UserError, UnicodeEncodeError):
        return Failure(f"The request cannot be put to this model ({type(error).__name__}).")
    problem = f"The server's reply cannot be read ({type(error).__name__})."
    return Failure(problem, passing=True, maybe_billed=True)


def _from_status(status: int, error: BaseException) -> Failure:
    from pydantic_ai.exceptions import ModelQuotaExceededError

    code = getattr(error, "provider_error_code", None) or getattr(error, "code", None)
    meant = status
    if code in _OUT_OF_CREDIT or isinstance(error, ModelQuotaExceededError):
        meant = 402  # Anthropic says so with a 400, and the others with a 429.
    elif status == 400 and "API_KEY_INVALID" in str(error):
        meant = 401  # From Gemini.
    if problem := _ACCOUNT_PROBLEMS.get(meant):
        return Failure(f"HTTP {status}: {problem}", general=True, status=status)
    if status in (408, 409, 429) or status >= 500:
        problem = "The rate limit was reached." if status == 429 else "The server failed."
        wait = _retry_after(status, error)
        return Failure(f"HTTP {status}: {problem}", passing=True, status=status, retry_after=wait)
    return Failure(f"HTTP {status}: {_REJECTED}", status=status)


def _retry_after(status: int, error: BaseException) -> float | None:
    from pydantic_ai.exceptions import ModelHTTPError

    if in_body := re.search(r"""retryDelay['"]: ['"](\d+(?:\.\d+)?)s""", str(error)):
        return float(in_body[1])  # Gemini sends no header.
    headers = getattr(getattr(error, "response", error), "headers", None)
    if headers and re.fullmatch(r"\d+\.\d+", seconds := headers.get("retry-after", "")):
        return float(seconds)  # The standard, and so pydantic-ai, knows only whole seconds.
    return ModelHTTPError(status, "", headers=headers).retry_after


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__
