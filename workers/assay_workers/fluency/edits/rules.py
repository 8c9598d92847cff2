"""The workflows `rules_single` and `rules_sampled`."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import polars as pl

from assay_shared.fluency.workflows import Severity, Workflow
from assay_workers.fluency.candidates import Edited, children, copies, luck_of, tidied
from assay_workers.fluency.edits import spans
from assay_workers.fluency.edits.amount import edit_counts
from assay_workers.fluency.edits.draft import Draft, marked
from assay_workers.fluency.edits.english import English
from assay_workers.fluency.edits.inflections import Morphology, change_form
from assay_workers.fluency.edits.unimorph import UniMorph

_SPAN_EDITS = {
    "repeat_span": spans.repeat_span,
    "delete_span": spans.delete_span,
    "shuffle_span": spans.shuffle_span,
}
_TRIES_FOR_A_NEW_TEXT = 8


class _Rule(NamedTuple):
    kind: str
    apply: Callable[[Draft, Severity, Random], bool]
    severities: Sequence[Severity]


def edit_by_rules(
    parents: pl.DataFrame, workflow: Workflow, seed: int, unimorph: pl.DataFrame | None = None
) -> Edited:
    """Candidates from any shard of parents. `unimorph` is the workflow's table, if it names one."""
    attempts = copies(parents, workflow)
    edited = rewrite(attempts, workflow, seed, unimorph)
    texts = tidied(edited["text"])
    reasons = ["unchanged" if same else None for same in texts == attempts["text"]]
    return children(attempts.with_columns(edited["edits"]), workflow, texts, reasons)


def rewrite(
    attempts: pl.DataFrame, workflow: Workflow, seed: int, unimorph: pl.DataFrame | None
) -> pl.DataFrame:
    """For each `id`, `copy` and `text`: the new `text`, and the `edits` that it took."""
    given = attempts["text"]
    rules = _rules(workflow, English() if unimorph is None else UniMorph(unimorph, given))
    counts = edit_counts(attempts, workflow, seed)
    seeds = luck_of(attempts, seed, workflow.name, "edits")
    texts: list[str] = []
    edits, random = [], Random()
    for text, copy, count, own_seed in zip(
        marked(given), attempts["copy"], counts, seeds, strict=True
    ):
        random.seed(own_seed)
        siblings = texts[len(texts) - copy :]
        for _ in range(_TRIES_FOR_A_NEW_TEXT):
            draft = Draft(text)
            made = [_edit(draft, rules, random) for _ in range(count)]
            if (new := draft.text()) not in siblings:
                break
        texts.append(new)
        edits.append(" ".join(made))
    # Polars takes strings from Python many times faster than lists of dicts.
    fields = pl.element().str.split_exact(":", 1).struct.rename_fields(["kind", "severity"])
    listed = pl.Series(edits, dtype=pl.String).str.extract_all(r"\S+").list.eval(fields)
    return pl.DataFrame({"text": pl.Series(texts, dtype=pl.String), "edits": listed})


def _rules(workflow: Workflow, morphology: Morphology) -> list[_Rule]:
    forms = {"break_agreement": morphology.disagreeing, "swap_inflection": morphology.other_forms}
    return [
        _Rule(kind, partial(change_form, forms[kind]), ["mild"])
        if kind in forms
        else _Rule(kind, _SPAN_EDITS[kind], workflow.severities)
        for kind in workflow.rule_kinds
    ]


def _edit(draft: Draft, rules: list[_Rule], random: Random) -> str:
    """Make one edit, and name it. One that cannot apply gives way to another."""
    untried = rules.copy()
    while untried:
        kind, apply, severities = untried.pop(int(random.random() * len(untried)))
        first = int(random.random() * len(severities))
        for step in range(len(severities)):
            if apply(draft, severity := severities[first - step], random):
                return f"{kind}:{severity}"
    return ""
