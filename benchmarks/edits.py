"""How fast rule edits make candidates, from a table of originals to a table of candidates."""

from collections.abc import Iterator
from functools import partial
from typing import get_args

import polars as pl

from assay_shared.fluency.workflows import RuleKind, SpanKind, Workflow
from assay_workers.fluency.candidates import originals
from assay_workers.fluency.edits.rules import edit_by_rules
from benchmarks.data import public_folder
from benchmarks.figures import Figure, timed
from benchmarks.generate import generate_rows

_CORPORA = ("paragraphs_onestop", "paragraphs_wikipedia")


def measure() -> Iterator[Figure]:
    folders = [folder for name in _CORPORA if (folder := public_folder(name))]
    tables = [pl.read_ndjson(folder / "train.jsonl.gz") for folder in folders]
    parents = originals(pl.concat(tables) if tables else generate_rows(3_000, 2, 0, 65))
    length = parents.select(pl.col("text").str.len_chars().mean()).item()
    about = f"{len(parents):,} {'public' if tables else 'generated'} paragraphs"
    for name, kinds, target in (("span", SpanKind, 20_000), ("all rule", RuleKind, None)):
        for method in ("rules_single", "rules_sampled"):
            workflow = Workflow.model_validate({"name": method, "kinds": list(get_args(kinds))})
            seconds, edited = timed(partial(edit_by_rules, parents, workflow, 1), repeats=5)
            yield Figure(
                f"{name} edits, {method}",
                len(edited.candidates) / seconds,
                "paragraphs/s",
                f"{about} of {length:.0f} characters on average",
                at_least=target,
            )
