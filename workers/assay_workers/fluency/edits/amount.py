"""How many edits a candidate gets."""

import polars as pl

from assay_shared.fluency.workflows import Workflow
from assay_workers.fluency.candidates import luck_of

_MOST_EDITS = 5
# Bytes, since a Chinese character says about as much as three letters.
_BYTES_AN_EDIT = 80


def edit_counts(attempts: pl.DataFrame, workflow: Workflow, seed: int) -> list[int]:
    """If sampled, from one to a bound that grows with the text: two at least, and five at most."""
    if not workflow.is_sampled:
        return [1] * len(attempts)
    most = (2 + attempts["text"].str.len_bytes() // _BYTES_AN_EDIT).clip(upper_bound=_MOST_EDITS)
    return (1 + luck_of(attempts, seed, workflow.name, "count") % most).to_list()
