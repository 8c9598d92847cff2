"""The built-in recipes of defects."""

from assay_shared.choice import Choice
from assay_workers.options import Multiple, Share


def none() -> list[Choice]:
    return []


def classic(
    *, conflicts: Share = 0.4, skew: Multiple = 0.4, blanks: Multiple = 0.1
) -> list[Choice]:
    return [
        Choice.of("conflicts", rate=conflicts),
        Choice.of("skew", rate=skew),
        Choice.of("blanks", rate=blanks),
    ]
