"""How far two raters agree about which rows to flag."""

from collections import Counter
from collections.abc import Sequence

from assay_shared.cleaning.audit_results import Agreement


def agreement(flags: Sequence[tuple[bool, bool]]) -> Agreement:
    """Of each row's two flags. There must be a row."""
    counts, rows = Counter(flags), len(flags)
    first, second = (sum(side) / rows for side in zip(*flags, strict=True))
    share = (counts[True, True] + counts[False, False]) / rows
    by_chance = first * second + (1 - first) * (1 - second)
    return Agreement(
        both=counts[True, True],
        only_first=counts[True, False],
        only_second=counts[False, True],
        neither=counts[False, False],
        share=share,
        kappa=(share - by_chance) / (1 - by_chance) if by_chance < 1 else None,
    )
