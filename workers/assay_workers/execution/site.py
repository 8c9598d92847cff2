"""Where a process finds the ledger and the artifacts."""

from dataclasses import dataclass

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import InputError
from assay_shared.ledger.ledger import Ledger
from assay_shared.settings import Settings


@dataclass(frozen=True)
class Site:
    ledger: Ledger
    store: ArtifactStore
    is_fleet: bool

    @classmethod
    def open(cls, settings: Settings) -> "Site":
        try:
            database, artifacts = settings.database(), settings.artifacts()
        except OSError as error:
            raise InputError(
                f"Cannot use {settings.home} as ASSAY_HOME: {error.strerror}."
            ) from None
        return cls(Ledger(database), ArtifactStore(artifacts), settings.broker_url is not None)
