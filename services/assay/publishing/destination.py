"""The `ASSAY_WANDB_*` environment variables, which alone say where a run goes."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from assay.fleet.addresses import is_loopback
from assay_shared.endpoint import Address
from assay_shared.errors import InputError
from assay_shared.extras import require

_PREFIX = "ASSAY_WANDB_"

_Slug = Annotated[str, Field(pattern=r"^[\w.-]{1,128}$")]


class Destination(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    mode: Literal["offline", "online"] = "offline"
    project: _Slug = "assay"
    entity: _Slug | None = None
    base_url: Address | None = None
    api_key: SecretStr | None = None

    # Git's own rules keep out addresses and absolute paths.
    branch: Annotated[str, Field(max_length=200, pattern=r"^[^\s:~\\/][^\s:~\\]*$")] | None = None
    commit: Annotated[str, Field(pattern="^[0-9a-f]{7,64}$")] | None = None
    pull_request: PositiveInt | None = None

    @classmethod
    def read(cls) -> Self:
        require("wandb", "Publishing to W&B")
        try:
            destination = cls()
        except ValidationError as error:
            first = error.errors()[0]
            problem = first["msg"].removeprefix("Value error, ").removesuffix(".")
            raise InputError(f"{_PREFIX}{str(first['loc'][0]).upper()}: {problem}.") from None
        if destination.mode == "online" and not destination.api_key:
            raise InputError(f"Publishing online needs {_PREFIX}API_KEY. No other key is used.")
        return destination

    @property
    def labels(self) -> dict[str, str | int]:
        return self.model_dump(include={"branch", "commit", "pull_request"}, exclude_none=True)

    @field_validator("base_url")
    @classmethod
    def _is_private(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
            raise ValueError("Use https://, unless the server is on the loopback address.")
        return url
