"""Unit `answer`: one model, in one mode, answers one dataset's questions."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from assay_shared.endpoint import Endpoint
from assay_shared.ledger.tables import Pool
from assay_shared.records.mcq import AnswerRecord, AnswerStatus, Kind, Mode
from assay_workers.context import Context, IncompleteError
from assay_workers.language_models.client import Reply, ask
from assay_workers.questions.parsing import parse_choice
from assay_workers.questions.prompts import answer_request, grade_request, read_grade
from assay_workers.questions.question import Question, from_table
from assay_workers.studies.study import Work

GRADING = "grade"


def answering(mode: Mode) -> str:
    """The purpose in usage records, which keeps the costs of a model's modes apart."""
    return f"answer {mode}"


class _Marked(NamedTuple):
    status: AnswerStatus
    score: float | None = None
    chosen: int | None = None
    error: str | None = None


class Answer(Work):
    serves: list[tuple[str, str, Mode]]
    dataset: str
    kind: Kind
    questions: str
    endpoint: Endpoint
    mode: Mode
    grader: Endpoint | None
    """Given for a dataset with a rubric."""

    def pool(self) -> Pool:
        return "audit"

    def run(self, context: Context) -> list[AnswerRecord]:
        questions = from_table(context.store.get_table(self.questions))
        requests = [answer_request(question, self.kind) for question in questions]
        replies = ask(context, self.endpoint, requests, answering(self.mode), subject=self.dataset)
        if any(reply.status == "prepared" for reply in replies):
            return []
        pairs = list(zip(questions, replies, strict=True))
        marks = {one.row: mark for one, reply in pairs if (mark := _without_answer(reply))}
        whole = [(one, reply.text) for one, reply in pairs if one.row not in marks]
        if self.grader:
            marks |= self._grade(context, self.grader, whole)
        else:
            marks |= {one.row: _mark_choice(one, text) for one, text in whole}

        records = [self._record(one, reply, marks[one.row]) for one, reply in pairs]
        if errors := Counter(mark.error for mark in marks.values() if mark.status == "failed"):
            problem = f"{errors.total():,} of {len(questions):,} questions got no reply."
            raise IncompleteError(f"{problem} {errors.most_common(1)[0][0]}", records)
        return records

    def _grade(
        self, context: Context, grader: Endpoint, answers: list[tuple[Question, str]]
    ) -> Iterable[tuple[int, _Marked]]:
        replies = ask(
            context,
            grader,
            [grade_request(question, text) for question, text in answers],
            GRADING,
            subject=self.dataset,
            valid=lambda _, text: read_grade(text) is not None,
        )
        for (question, _), reply in zip(answers, replies, strict=True):
            if reply.status == "ok":
                yield question.row, _Marked("answered", read_grade(reply.text))
            elif reply.status in ("refused", "cut_off", "malformed"):
                yield question.row, _Marked("ungraded")
            else:
                yield question.row, _Marked("failed", error=f"The grader: {reply.error}")

    def _record(self, question: Question, reply: Reply, mark: _Marked) -> AnswerRecord:
        return AnswerRecord(
            dataset=self.dataset,
            model=self.endpoint.name,
            mode=self.mode,
            row=question.row,
            status=mark.status,
            score=mark.score,
            reasoned=reply.reasoned,
            options=len(question.options) or None,
            shuffled=question.shuffled,
            right=question.right,
            chosen=mark.chosen,
        )


def _without_answer(reply: Reply) -> _Marked | None:
    """What the model did counts against it. What the service did does not."""
    match reply.status:
        case "ok" if reply.text.strip():
            return None
        case "ok" | "malformed":
            return _Marked("unparsed", 0)
        case "refused" | "cut_off":
            return _Marked(reply.status, 0)
    return _Marked("failed", error=reply.error)


def _mark_choice(question: Question, text: str) -> _Marked:
    chosen = parse_choice(text, question.options)
    if chosen is None:
        return _Marked("unparsed", 0)
    return _Marked("answered", float(chosen == question.right), chosen)
