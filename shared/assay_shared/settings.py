"""The `ASSAY_*` environment variables. With none set, everything runs on this machine."""

from pathlib import Path

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ASSAY_", env_ignore_empty=True, frozen=True)

    home: Path = Path("~/.assay")
    broker_url: SecretStr | None = None
    database_url: SecretStr | None = None
    artifacts_url: SecretStr | None = None
    data_dir: Path | None = None

    def database(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self._private_home() / 'ledger.sqlite'}"

    def artifacts(self) -> str:
        if self.artifacts_url:
            return self.artifacts_url.get_secret_value()
        return str(self._private_home() / "artifacts")

    def _private_home(self) -> Path:
        home = self.home.expanduser().resolve()
        home.mkdir(mode=0o700, parents=True, exist_ok=True)  # Artifacts hold users' text.
        return home
