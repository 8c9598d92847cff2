"""Questions from a table in the shape of ARC, TruthfulQA or MMLU, or with a rubric."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from string import ascii_lowercase
from typing import Any

from assay_shared.errors import InputError, SuiteError
from assay_shared.mcq.suite import QuestionSet
from assay_workers.data.columns import column
from assay_workers.data.tables import Table
from assay_workers.files.columns import folded, quoted
from assay_workers.questions.answer_key import right_places
from assay_workers.questions.options import Options, cell_text, read_options, unpacked
from assay_workers.questions.question import MAX_OPTIONS, Question

_OPTION_LISTS = ("choices", "options", "mc1_targets")
_ANSWERS = ("answerkey", "answer")


def choice_questions(table: Table, spec: QuestionSet) -> list[Question]:
    stems = _cells(table, spec.question or "question", "question")
    cells = _option_cells(table, spec, stems)
    options = []
    for row, cell in enumerate(cells, 1):
        with _in_row(table, row):
            options.append(read_options(cell))
    if spec.answer or any(own.flagged is None for own in options):
        name = spec.answer or _first_of(table, _ANSWERS) or "answer"
        answers = list(map(cell_text, _cells(table, name, "answer")))
        try:
            rights = [[place] for place in right_places(answers, options, spec.answer_is)]
        except SuiteError as error:
            raise SuiteError(f"{table.name}: {error}", *error.place) from None
    else:
        rights = [own.flagged or [] for own in options]
    questions = []
    for row, (stem, own, right) in enumerate(zip(stems, options, rights, strict=True), 1):
        with _in_row(table, row):
            questions.append(_choice_question(row, _stem(stem), own, right))
    return questions


def rubric_questions(table: Table, question: str, rubric: str) -> list[Question]:
    cells = zip(_cells(table, question, "question"), _cells(table, rubric, "rubric"), strict=True)
    questions = []
    for row, (stem, criteria) in enumerate(cells, 1):
        with _in_row(table, row):
            points = criteria if isinstance(criteria, list) else [criteria]
            if not (text := "\n".join(map(cell_text, points)).strip()):
                raise InputError("The rubric is blank. Fill it in, or delete the row.")
            questions.append(Question(row, _stem(stem), rubric=text))
    return questions


def _choice_question(row: int, text: str, options: Options, right: list[int]) -> Question:
    """Blank options only pad a row, and a repeated one is offered once."""
    if len(right) != 1:
        raise InputError(f"{len(right):,} options are marked right. Exactly one must be.")
    texts = list(dict.fromkeys(filter(None, options.texts)))
    if not 2 <= len(texts) <= MAX_OPTIONS:
        raise InputError(f"It needs 2 to {MAX_OPTIONS:,} distinct options, not {len(texts):,}.")
    if not (answer := options.texts[right[0]]):
        raise InputError("The right option is blank. Fill it in, or correct the answer.")
    return Question(row, text, texts, texts.index(answer))


def _stem(cell: Any) -> str:
    match unpacked(cell):
        case {"stem": stem}:
            cell = stem
    if not (text := cell_text(cell)):
        raise InputError("The question is blank. Fill it in, or delete the row.")
    return text


def _option_cells(table: Table, spec: QuestionSet, stems: list[Any]) -> list[Any]:
    listed = _first_of(table, _OPTION_LISTS)
    names = spec.options or ([listed] if listed else _lettered_columns(table))
    columns = [_cells(table, name, "options") for name in names]
    if columns:
        return columns[0] if len(columns) == 1 else list(map(list, zip(*columns, strict=True)))
    # ARC's own files keep the options inside the question.
    whole = list(map(unpacked, stems))
    if all(isinstance(one, dict) and "choices" in one for one in whole):
        return [one["choices"] for one in whole]
    raise SuiteError(
        f"{table.name}: no column looks like the options. Name one or several in `options`, or "
        f"name a `rubric` column. The columns are {quoted(table.rows.columns)}.",
        "options",
    )


def _lettered_columns(table: Table) -> list[str]:
    """A, B, C... or option_a, option_b..."""
    by_letter = {
        re.sub(r"^(option|choice)[ _]?", "", folded(name)): name for name in table.rows.columns
    }
    return [by_letter[letter] for letter in takewhile(by_letter.__contains__, ascii_lowercase)]


def _first_of(table: Table, usual: Sequence[str]) -> str | None:
    present = set(map(folded, table.rows.columns))
    return next((name for name in usual if name in present), None)


def _cells(table: Table, name: str, key: str) -> list[Any]:
    return column(table, name, key).to_list()


@contextmanager
def _in_row(table: Table, row: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{table.name}, row {row:,}: {error}") from None
