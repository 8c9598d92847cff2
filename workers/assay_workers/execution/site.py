"""Where a process finds the ledger and the artifacts."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from assay_shared.artifacts import ArtifactStore
from assay_shared.ledger.ledger import Ledger
from assay_shared.settings import Settings


@dataclass(frozen=True)
class Site:
    ledger: Ledger
    store: ArtifactStore
    is_fleet: bool

    @classmethod
    def open(cls, settings: Settings) -> "Site":
        store = ArtifactStore(settings.artifacts())
        return cls(open_ledger(settings), store, settings.broker_url is not None)

    @classmethod
    @contextmanager
    def opened(cls, settings: Settings) -> Iterator["Site"]:
        site = cls.open(settings)
        with closing(site.ledger):
            yield site


def open_ledger(settings: Settings) -> Ledger:
    return Ledger(settings.database(), settings.lease_seconds)
