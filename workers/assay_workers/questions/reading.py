"""From a dataset in a suite to the questions that are asked."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from assay_shared.errors import InputError, SuiteError, listed, suggest, under
from assay_shared.hashing import derive_seed
from assay_shared.mcq.suite import MAX_QUESTIONS, QuestionSet
from assay_shared.records.mcq import Kind
from assay_shared.suite import Dataset
from assay_workers.data.catalog import CATALOG, Shelf, with_catalog_defaults
from assay_workers.data.hub import download
from assay_workers.data.local import read_file, read_local
from assay_workers.data.sampling import sample
from assay_workers.data.tables import Tables
from assay_workers.files.columns import folded
from assay_workers.questions.labelled import label_questions, labelled_rows, with_named_labels
from assay_workers.questions.question import Question
from assay_workers.questions.shapes import choice_questions, rubric_questions

QUESTION_CATALOG = {
    "arc_easy": {"hub": "allenai/ai2_arc", "config": "ARC-Easy"},
    "arc_challenge": {"hub": "allenai/ai2_arc", "config": "ARC-Challenge"},
    "truthful_qa_mc": {"hub": "truthfulqa/truthful_qa", "config": "multiple_choice"},
    "mmlu": {"hub": "cais/mmlu", "config": "all"},
}


def _one_split(dataset: Dataset, available: Collection[str]) -> tuple[str, None]:
    wanted = [dataset.split] if dataset.split else ["test", "validation", "train"]
    for split in wanted:
        if split in available:
            return split, None
    problem = f"{dataset.name} has no split {wanted[0]!r}. {suggest(wanted[0], available)}"
    raise SuiteError(problem, "split")


_SHELF = Shelf(QUESTION_CATALOG | CATALOG, _one_split, "file")


@dataclass(frozen=True)
class Drawn:
    kind: Kind
    questions: list[Question]
    available: int
    notes: list[str]


def read_here(spec: QuestionSet, folder: Path, data_dir: Path | None) -> Tables | None:
    """The one table, as `train`; or None if it is to come from the Hub."""
    if spec.file is None:
        return read_local(_as_dataset(spec), folder, data_dir, _SHELF)
    columns = [spec.question or "question", spec.answer or "answer", spec.rubric, spec.label]
    with under("file"):
        expected = [*filter(None, columns), *(spec.options or []), *(spec.text or [])]
        return Tables(read_file(spec.file, folder, expected))


def hub_dataset(spec: QuestionSet) -> Dataset:
    return with_catalog_defaults(_as_dataset(spec), _SHELF)


def read_hub(spec: QuestionSet) -> Tables:
    return download(hub_dataset(spec), _SHELF)


def draw(tables: Tables, spec: QuestionSet, seed: int, *, shuffle: bool) -> Drawn:
    """A simple random sample, which Wilson's interval assumes. Every model gets the same one."""

    def sampled(rows: pl.DataFrame) -> pl.DataFrame:
        if spec.sample is None and len(rows) > MAX_QUESTIONS:
            problem = f"There are {len(rows):,} questions, and the limit is {MAX_QUESTIONS:,}."
            raise InputError(f"{problem} Give a `sample`.")
        return sample(rows, spec.sample, "random", derive_seed(seed, spec.name, "sample"))

    kind, table = _kind(tables, spec), tables.train
    if kind == "labels":
        dataset = hub_dataset(spec)
        if not (spec.label or spec.classes):
            dataset = with_named_labels(tables, dataset)
        rows, notes = labelled_rows(tables, dataset)
        questions = label_questions(sampled(rows), spec.classes)
    else:
        if spec.rubric:
            every = rubric_questions(table, spec.question or "question", spec.rubric)
        else:
            every = choice_questions(table, spec)
        rows, notes = pl.DataFrame({"place": range(len(every))}), []
        questions = [every[place] for place in sampled(rows)["place"]]
    if shuffle:
        questions = [one.shuffle(derive_seed(seed, spec.name, one.row)) for one in questions]
        if fixed := [one.row for one in questions if one.options and not one.shuffled]:
            notes.append(
                f"Questions with an option that points at others keep their order (row "
                f"{listed(fixed)})."
            )
    return Drawn(kind, questions, len(rows), notes)


def _kind(tables: Tables, spec: QuestionSet) -> Kind:
    if spec.rubric:
        return "rubric"
    if spec.question or spec.options or spec.answer:
        return "choices"
    columns = set(map(folded, tables.train.rows.columns))
    is_classic = spec.name in CATALOG and not (spec.file or spec.hub)
    looks_labelled = "question" not in columns and "label" in columns
    return "labels" if spec.names_labels or is_classic or looks_labelled else "choices"


def _as_dataset(spec: QuestionSet) -> Dataset:
    columns = spec.model_dump(include={"text", "label", "single_label"}, exclude_none=True)
    return spec.as_dataset(train=spec.file, **columns)
