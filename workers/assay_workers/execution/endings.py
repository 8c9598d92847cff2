"""What an exception means for a unit."""

import logging
import traceback

from assay_shared.errors import AssayError, InputError, ServiceError, describe
from assay_shared.ledger.leases import Ending
from assay_shared.ledger.tables import Unit
from assay_workers.context import IncompleteError, Wait

_log = logging.getLogger(__name__)


def ending_for(error: Exception, unit: Unit) -> Ending:
    match error:
        case Wait():
            return Ending("deferred", error.reason, delay=error.delay)
        case IncompleteError():
            return Ending("failed", describe(error), error.records)
        case ServiceError():
            return Ending("unavailable", describe(error))
        case InputError():
            return Ending("invalid", describe(error))
    if not isinstance(error, AssayError):
        # Without its message, which may quote a row. The ledger has that.
        place = "".join(traceback.format_tb(error.__traceback__))
        _log.error("Assay did not foresee a %s:\n%s", type(error).__name__, place, extra=ids(unit))
    return Ending("failed", describe(error))


def ids(unit: Unit) -> dict[str, object]:
    """For a line of the log."""
    return {"run_id": unit.run_id, "unit_id": unit.id, "attempt": unit.attempt}
