"""The `ASSAY_*` environment variables. With none set, everything runs on this machine."""

import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from assay_shared.errors import InputError
from assay_shared.extras import require
from assay_shared.paths import resolved

DEFAULT_LEASE_SECONDS = 60

_REDIS_URL = re.compile(
    r"rediss?://([^/?#\[\]]*@)?([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/\d*)?(\?[^#]*)?"
)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ASSAY_", env_ignore_empty=True, frozen=True)

    home: Path = Path("~/.assay")
    broker_url: SecretStr | None = None
    database_url: SecretStr | None = None
    artifacts_url: SecretStr | None = None
    data_dir: Path | None = None
    threads: PositiveInt | None = None
    lease_seconds: Annotated[float, Field(ge=1, le=86_400)] = DEFAULT_LEASE_SECONDS

    @classmethod
    def read(cls) -> Settings:
        try:
            return cls()
        except ValidationError as error:
            first = error.errors()[0]
            name = f"ASSAY_{str(first['loc'][0]).upper()}"  # A secret is any text, so never this.
            raise InputError(f"{name}: {first['msg']}, not {first['input']!r:.80}.") from None

    def broker(self) -> str:
        """The fleet's Redis, if all that a fleet needs is set."""
        require("fleet", "A fleet")
        if not (self.broker_url and self.database_url):
            raise InputError(
                "A fleet needs both ASSAY_BROKER_URL and ASSAY_DATABASE_URL. "
                "`assay fleet up` starts one on this machine."
            )
        url = self.broker_url.get_secret_value()
        if not _REDIS_URL.fullmatch(url):  # A parser's own error would quote the password.
            raise InputError(
                "ASSAY_BROKER_URL must look like redis://:password@host:6379/0, with any of "
                "/ ? # @ [ ] in the password percent-encoded."
            )
        return url

    def cores(self) -> int:
        """Slurm and taskset may allow fewer than the machine has."""
        allowed = (
            len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        )
        return self.threads or allowed or 1

    def database(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.private_home() / 'ledger.sqlite'}"

    def artifacts(self) -> str:
        if self.artifacts_url:
            return self.artifacts_url.get_secret_value()
        return str(self.private_home() / "artifacts")

    def private_home(self) -> Path:
        home = resolved(self.home)
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)  # Artifacts hold users' text.
        except OSError as error:
            raise InputError(
                f"Cannot use {self.home} as ASSAY_HOME: {error.strerror}. "
                "Set it to a folder that you can write to."
            ) from None
        return home
