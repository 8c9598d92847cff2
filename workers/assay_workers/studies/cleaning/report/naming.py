"""How a cleaning report names its arms, and which classes it shows."""

from assay_shared.cleaning.results import ClassChange, Comparison, Headline, Summary
from assay_shared.records.cleaning import Arm, OfArm


def setting(of: OfArm | Arm) -> str:
    """The data that a cleaner was given."""
    return of.dataset if of.defects == "none" else f"{of.dataset} with {of.defects} defects"


def contest(of: Comparison | Headline | Summary) -> str:
    return of.cleaner if of.baseline == "none" else f"{of.cleaner} against {of.baseline}"


def largest_moves(classes: list[ClassChange], most: int = 24) -> list[tuple[ClassChange, float]]:
    """The classes whose recall moved most, from the largest fall to the largest rise."""
    moves = [(one, one.recall - one.baseline_recall) for one in classes]
    return sorted(sorted(moves, key=lambda move: -abs(move[1]))[:most], key=lambda move: move[1])
