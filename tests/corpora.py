"""Small corpora and candidates for tests of the fluency study."""

from random import Random

import polars as pl

from assay_shared.fluency.workflows import Workflow
from assay_workers.fluency.candidates import originals, parents_of
from assay_workers.fluency.edits.rules import edit_by_rules

SPANS = ["repeat_span", "delete_span", "shuffle_span"]


def sentence(random, words):
    letters = ["".join(random.choices("abcdefghijklmnop", k=5)) for _ in range(words)]
    return " ".join(letters).capitalize() + "."


def corpus(doc_sizes, seed=0):
    """Unlike texts of 4 to 60 words, in documents of these sizes."""
    random = Random(seed)
    docs = [f"doc {number}" for number, size in enumerate(doc_sizes) for _ in range(size)]
    texts = [sentence(random, random.randint(4, 60)) for _ in docs]
    return pl.DataFrame({"text": texts, "doc": docs})


def sources(*texts):
    return originals(pl.DataFrame({"text": texts}))


def workflow(name="rules_single", **options):
    return Workflow.model_validate({"name": name, **options})


def three_layers(rows, seed=0):
    """Originals; a run of each rule method in layer 1; and the run `deeper` in layer 2."""
    candidates = originals(rows)
    for one in (
        workflow("rules_single", kinds=SPANS, per_parent=3),
        workflow("rules_sampled", kinds=SPANS),
        workflow("deeper", method="rules_single", kinds=SPANS, **{"from": "rules_sampled"}),
    ):
        made = edit_by_rules(parents_of(candidates, one, seed), one, seed)
        candidates = pl.concat([candidates, made.candidates])
    return candidates
