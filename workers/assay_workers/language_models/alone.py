"""Asking outside any run, with nothing left behind."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from assay_shared.artifacts import ArtifactStore
from assay_shared.endpoint import Endpoint
from assay_shared.ledger import leases
from assay_shared.ledger.ledger import Ledger
from assay_shared.ledger.tables import Run, Unit
from assay_shared.suite import Policy
from assay_shared.validation import Model
from assay_workers.context import Context
from assay_workers.language_models.client import ask
from assay_workers.language_models.messages import Check, Reply, Request


@contextmanager
def asking_alone() -> Iterator[Callable[[Endpoint, Sequence[Request], Check], list[Reply]]]:
    """Replies stay in memory. The ledger, which holds no text, is a temporary file.

    Nothing could take a batch job up again, so this is for direct requests.
    """
    with (
        TemporaryDirectory(prefix="assay-") as folder,
        closing(Ledger(f"sqlite:///{Path(folder, 'ledger.sqlite')}")) as ledger,
    ):
        store = _RepliesInMemory(folder)

        def ask_model(endpoint: Endpoint, requests: Sequence[Request], valid: Check) -> list[Reply]:
            context = Context(store, ledger, _new_unit(ledger), Policy())
            return ask(context, endpoint, requests, "clean", valid=valid)

        yield ask_model


class _RepliesInMemory(ArtifactStore):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._kept: dict[str, Model] = {}

    def keep(self, key: str, result: Model) -> None:
        self._kept[key] = result

    def recall[Result: Model](self, key: str, kind: type[Result]) -> Result | None:
        return kept if isinstance(kept := self._kept.get(key), kind) else None


def _new_unit(ledger: Ledger) -> Unit:
    """In a run of its own, since a call to `ask` begins by reading its run's records."""
    id = uuid.uuid4().hex
    with ledger.transaction() as rows:
        rows.add([Run(id=id, suite="", study="", code="", tags={}, plan={}, created_at=rows.now)])
        work: dict[str, Any] = {"stage": "", "name": "", "kind": "", "inputs": {}}
        rows.add([Unit(id=id, run_id=id, pool="audit", state="pending", **work)])
        unit = leases.claim(rows, id, "")
    assert unit
    return unit
