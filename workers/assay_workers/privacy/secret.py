"""Which variable may key the step `hash`. A suite proposes; the machine's own settings decide."""

import os

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from assay_shared.errors import InputError
from assay_shared.privacy import USUAL_SECRET, Anonymizer, Hash
from assay_shared.settings import Settings

# Whoever knows one value and its digest can try out secrets at leisure.
_SHORTEST = 16


class SecretSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ASSAY_", frozen=True)

    secret_variables: str = ""


def read_secret(variable: str) -> SecretStr:
    allowed = SecretSettings().secret_variables.replace(",", " ").split()
    if variable not in (USUAL_SECRET, *allowed):
        raise InputError(
            f"{variable} may not be read as a secret. If it should, add its name to "
            "ASSAY_SECRET_VARIABLES wherever it is set."
        )
    secret = os.environ.get(variable, "").strip()
    if len(secret) < _SHORTEST:
        raise InputError(
            f"hash needs a secret of {_SHORTEST} characters or more, such as `openssl rand -hex "
            f"32` gives. Set {variable} in this shell, or on each of a fleet's workers."
        )
    return SecretStr(secret)


def secret_problem(options: Anonymizer) -> str | None:
    """A fleet's coordinator needs no secret, so there the first worker finds out instead."""
    if isinstance(options, Hash) and Settings.read().broker_url is None:
        try:
            read_secret(options.secret_env)
        except InputError as error:
            return str(error)
    return None
