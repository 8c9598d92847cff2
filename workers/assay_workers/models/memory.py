"""Refusing a model that would not fit, before any of it is allocated."""

from assay_shared.errors import InputError

_LIMIT_BYTES = 4e9


def require_memory(who: str, needed_bytes: int, rows: int, classes: int) -> None:
    if needed_bytes > _LIMIT_BYTES:
        raise InputError(
            f"{who} would need about {needed_bytes / 1e9:.1f} GB for {rows:,} rows in "
            f"{classes:,} classes, and stops at {_LIMIT_BYTES / 1e9:.0f} GB. Sample fewer rows, "
            "merge rare classes, or check that the label column is the right one."
        )
