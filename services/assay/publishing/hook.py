"""What the suite key `wandb` adds to a run. A run without it imports no more than this."""

import logging

from assay.output.folder import OutputFolder
from assay_shared.errors import describe
from assay_shared.ledger.tables import Run
from assay_shared.publishing import Publishing
from assay_shared.suite import Policy
from assay_workers.execution.site import Site

_log = logging.getLogger(__name__)


def require_ready(asked: Publishing | None) -> None:
    """Refuse a missing extra or a wrong setting before the run, rather than after it."""
    if asked and asked.enabled:
        from assay.publishing.destination import Destination

        Destination.read()


def publish_if_asked(site: Site, run: Run, folder: OutputFolder) -> None:
    asked = Policy.model_validate(run.policy).wandb
    if not (asked and asked.enabled):
        return
    try:
        from assay.publishing.publish import publish

        location = publish(site, run.id, folder, asked).location
    except Exception as error:  # Whatever goes wrong here, the run's results stand.
        _log.warning("Run %s was not published. %s", run.id, describe(error))
    else:
        _log.warning("Published to W&B: %s", location)
