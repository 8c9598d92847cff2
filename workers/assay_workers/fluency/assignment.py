"""The assignment manifest: which edits a language model is to make to which parent."""

from collections import Counter
from random import Random

import polars as pl

from assay_shared.fluency.workflows import Workflow
from assay_shared.hashing import derive_seed
from assay_workers.fluency.candidates import EDITS, copies, shuffled
from assay_workers.fluency.edits.amount import edit_counts
from assay_workers.fluency.edits.catalogue import Catalogue, chosen_kinds


def assign(
    parents: pl.DataFrame, workflow: Workflow, catalogue: Catalogue, seed: int
) -> pl.DataFrame:
    """A row for each candidate to be made: its parent's columns, `copy`, and the `edits` to make.

    The kinds' counts differ by one at most, and so do those of each kind's severities. That takes
    all of a workflow's parents at once, so store the manifest and shard its rows.
    """
    rows = copies(shuffled(parents, seed, workflow.name, "assignment"), workflow)
    kinds = chosen_kinds(catalogue, workflow.kinds)
    random = Random(derive_seed(seed, workflow.name, "assignment"))
    used: Counter[str | tuple[str, str]] = Counter()
    by_severity: Counter[str] = Counter()

    def edit(kind: str) -> dict[str, str]:
        severity = min(
            workflow.severities,
            key=lambda one: (used[kind, one], by_severity[one], random.random()),
        )
        used.update([kind, (kind, severity)])
        by_severity[severity] += 1
        return {"kind": kind, "severity": severity}

    edits = [
        [edit(kind) for kind in sorted(kinds, key=lambda one: used[one] + random.random())[:count]]
        for count in edit_counts(rows, workflow, seed)
    ]
    return rows.with_columns(edits=pl.Series(edits, dtype=EDITS))
