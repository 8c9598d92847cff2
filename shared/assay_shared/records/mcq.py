"""What the mcq study measures."""

from typing import Literal, NamedTuple

from assay_shared.validation import Model

Kind = Literal["choices", "labels", "rubric"]
Mode = Literal["default", "plain", "thinking"]
"""`default` leaves thinking to the provider."""
AnswerStatus = Literal["answered", "unparsed", "refused", "cut_off", "ungraded", "failed"]


class Entry(NamedTuple):
    model: str
    mode: Mode


class QuestionFacts(Model):
    kind: Kind
    questions: int
    available: int
    table: str
    """The artifact with the questions as they are asked."""
    notes: list[str]


class QuestionsRecord(QuestionFacts):
    record_type: Literal["questions"] = "questions"
    dataset: str


class AnswerRecord(Model):
    """One model's answer to one question. Positions count from 0, in the order shown."""

    record_type: Literal["answer"] = "answer"
    dataset: str
    model: str
    mode: Mode
    row: int
    """Among the data rows of its file or split, from 1."""
    status: AnswerStatus
    score: float | None
    """1 or 0, or a rubric's grade as a fraction. Null if it is `failed` or `ungraded`."""
    reasoned: bool
    options: int | None = None
    shuffled: bool = False
    right: int | None = None
    chosen: int | None = None


McqRecord = QuestionsRecord | AnswerRecord
