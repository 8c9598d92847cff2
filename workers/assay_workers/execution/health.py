"""Keeping a broken process from spoiling a run. It fails fast, so it would be given every unit."""

import logging
import time

from assay_shared.ledger.tables import AttemptOutcome
from assay_workers.context import CPU
from assay_workers.execution.run_unit import Slot

_MOST_LEASES_OF_REST = 4

_log = logging.getLogger(__name__)


class Health:
    def __init__(self) -> None:
        self._outages = 0

    def note(self, outcome: AttemptOutcome | None, slot: Slot, lease_seconds: float) -> None:
        if outcome == "failed" and slot.devices != CPU:
            slot.free()  # After some errors, CUDA fails everything else in the process.
        if outcome:
            self._outages = self._outages + 1 if outcome == "unavailable" else 0
        if outcome and self._outages > 1:
            seconds = lease_seconds * min(self._outages - 1, _MOST_LEASES_OF_REST)
            _log.warning("Resting for %g s, since services keep failing this process.", seconds)
            time.sleep(seconds)
