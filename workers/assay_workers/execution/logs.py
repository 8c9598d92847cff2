"""A worker's log: one JSON object a line, on standard error."""

import logging

from pythonjsonlogger.json import JsonFormatter

_NAMES = {"levelname": "level", "name": "logger"}


def log_as_json(**_: object) -> None:
    """Libraries are heard only when something is wrong: their chatter can quote what they send."""
    handler = logging.StreamHandler()
    fields = ["levelname", "name", "process", "message"]
    handler.setFormatter(JsonFormatter(fields, rename_fields=_NAMES, timestamp="time"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("assay", "assay_workers", "celery.apps.worker"):
        logging.getLogger(name).setLevel(logging.INFO)
