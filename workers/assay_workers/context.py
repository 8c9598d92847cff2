"""What a unit's work is given, and the ways in which it can end other than by returning."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import AssayError
from assay_shared.ledger.ledger import Ledger
from assay_shared.ledger.tables import Unit
from assay_shared.records import Record
from assay_shared.suite import Policy

CPU: tuple[str, ...] = ("cpu",)
AUDITS_AT_ONCE = 4
"""On one machine. They mostly wait, so the number of cores is no guide."""


@dataclass(frozen=True)
class Context:
    store: ArtifactStore
    ledger: Ledger
    unit: Unit
    """As it was claimed, so its `attempt` is this one."""
    policy: Policy
    devices: tuple[str, ...] = CPU
    """As torch names them. There are several only where a worker has a group of GPUs."""
    abandoned: threading.Event = field(default_factory=threading.Event)
    """Set once the lease is lost or the run is cancelled. Nothing more should be paid for."""


class Wait(Exception):  # noqa: N818 (it is no error)
    """Frees the worker, and has the unit run again from its start after a delay."""

    def __init__(self, reason: str, delay: timedelta) -> None:
        super().__init__(reason, delay)
        self.reason, self.delay = reason, delay


class IncompleteError(AssayError):
    """The unit fails, but what it has measured stands until `assay resume` tries it again."""

    def __init__(self, problem: str, records: Sequence[Record]) -> None:
        super().__init__(problem)
        self.records = records
