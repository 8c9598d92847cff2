"""Which key may go to which address. A suite proposes; the machine's own settings decide."""

import os
import re
from urllib.parse import urlsplit

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from assay_shared.endpoint import OWN_ADDRESSES, Endpoint, Provider, check_address
from assay_shared.errors import InputError

_USUAL_VARIABLES: dict[Provider, tuple[str, ...]] = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
}


class KeySettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ASSAY_", frozen=True)

    key_addresses: str = ""

    def allowed(self) -> set[tuple[str, str]]:
        """Pairs of a variable and an origin."""
        pairs = [pair.partition("=") for pair in self.key_addresses.replace(",", " ").split()]
        try:
            return {(variable, origin(check_address(url))) for variable, _, url in pairs}
        except ValueError:
            raise InputError(
                "ASSAY_KEY_ADDRESSES must look like MY_KEY=https://host,OTHER_KEY=http://host:8000."
            ) from None


def origin(url: str) -> str:
    parts = urlsplit(url)
    usual_port = {"http": ":80", "https": ":443"}.get(parts.scheme, "")
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(usual_port)}"


def key_variables(endpoint: Endpoint) -> tuple[str, ...]:
    """Where its key may be found. There are none for a server that takes no key."""
    if endpoint.api_key_env:
        return (endpoint.api_key_env,)
    own = origin(OWN_ADDRESSES[endpoint.provider])
    return _USUAL_VARIABLES[endpoint.provider] if own in map(origin, endpoint.addresses) else ()


def read_key(endpoint: Endpoint) -> SecretStr | None:
    variables = key_variables(endpoint)
    if not variables:
        return None
    variable = next(filter(os.environ.get, variables), variables[0])
    own = origin(OWN_ADDRESSES[endpoint.provider])
    allowed = KeySettings().allowed() | {
        (name, own) for name in _USUAL_VARIABLES[endpoint.provider]
    }
    for address in map(origin, endpoint.addresses):
        if (variable, address) not in allowed:
            raise InputError(
                f"The key in {variable} may not go to {address}. If it should, add "
                f"{variable}={address} to ASSAY_KEY_ADDRESSES wherever the key is set."
            )
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(
            f"{endpoint.name} needs a key. Set {' or '.join(variables)} where the model is asked: "
            "in this shell, or on each of a fleet's audit workers."
        )
    if not re.fullmatch("[!-~]+", key):
        raise InputError(f"{variable} holds a character that no key has. Set it to the key alone.")
    return SecretStr(key)
