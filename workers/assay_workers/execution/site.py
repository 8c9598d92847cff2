"""Where a process finds the ledger and the artifacts."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import ServiceError
from assay_shared.ledger.ledger import Ledger
from assay_shared.settings import Settings


@dataclass(frozen=True)
class Site:
    ledger: Ledger
    store: ArtifactStore
    is_fleet: bool
    _seen: set[str] = field(default_factory=set)

    @classmethod
    def open(cls, settings: Settings) -> Site:
        store = ArtifactStore(settings.artifacts())
        return cls(open_ledger(settings), store, settings.broker_url is not None)

    @classmethod
    @contextmanager
    def opened(cls, settings: Settings) -> Iterator[Site]:
        site = cls.open(settings)
        with closing(site.ledger):
            yield site

    def sees(self, run_id: str) -> bool:
        """Whether this store can be reached, and is the one that the run was submitted to."""
        with suppress(ServiceError):
            if run_id in self._seen or self.store.has_mark(run_id):
                self._seen.add(run_id)
        return run_id in self._seen


def open_ledger(settings: Settings) -> Ledger:
    return Ledger(settings.database(), settings.lease_seconds)
