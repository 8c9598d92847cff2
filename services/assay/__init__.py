"""Did a change to your text training data make the model better, and is the difference real?

assay.check("tickets.csv")                    # a verdict, a report and a cleaned file
assay.clean("tickets.csv", "cleaned.csv")     # only the cleaned file
assay.submit("suite.yaml")                    # any study that a suite describes
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from assay_shared.errors import AssayError, InputError

if TYPE_CHECKING:
    from assay.output.outcome import Outcome
    from assay.own_file.checking import Checked, check
    from assay.own_file.cleaning import Cleaned, clean
    from assay.runs.managing import resume
    from assay.runs.submitting import submit
    from assay_shared.cleaning.results import Results
    from assay_workers.cleaners.pipeline import Rewritten
    from assay_workers.defects.damage import added, replaced
    from assay_workers.probes.problem import Problem

__all__ = [
    "AssayError",
    "Checked",
    "Cleaned",
    "InputError",
    "Outcome",
    "Problem",
    "Results",
    "Rewritten",
    "added",
    "check",
    "clean",
    "replaced",
    "resume",
    "submit",
]

# Imported on first use, so that `assay --help` loads no numerical library.
_MODULES = {
    "Checked": "assay.own_file.checking",
    "check": "assay.own_file.checking",
    "Cleaned": "assay.own_file.cleaning",
    "clean": "assay.own_file.cleaning",
    "Outcome": "assay.output.outcome",
    "Results": "assay.output.outcome",
    "resume": "assay.runs.managing",
    "submit": "assay.runs.submitting",
    # For plug-ins:
    "Problem": "assay_workers.probes.problem",
    "Rewritten": "assay_workers.cleaners.pipeline",
    "added": "assay_workers.defects.damage",
    "replaced": "assay_workers.defects.damage",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'assay' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
