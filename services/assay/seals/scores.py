"""What histories and comparisons take for granted about a run's scores."""

from assay_shared.errors import InputError
from assay_shared.records import Record
from assay_shared.records.cleaning import FitRecord
from assay_shared.records.fluency import BenchmarkRecord
from assay_shared.records.mcq import AnswerRecord, Entry, QuestionsRecord
from assay_workers.questions.question import MAX_OPTIONS


class Scores:
    """Give it a run's records in their order."""

    def __init__(self) -> None:
        self._datasets: dict[str, QuestionsRecord] = {}
        self._answered: dict[tuple[str, Entry], set[int]] = {}

    def check(self, record: Record) -> None:
        match record:
            case FitRecord():
                _require_fractions(record.accuracy, record.macro_f1)
            case BenchmarkRecord():
                _require_fractions(*(abs(figure.value) for figure in record.figures))
                if record.figures and not 0 < record.rows < 2**31:
                    raise InputError("It has figures for no rows, or for too many.")
            case QuestionsRecord():
                if record.dataset in self._datasets or not 0 < record.questions < 2**31:
                    raise InputError("Its dataset is given twice, or has no or too many questions.")
                self._datasets[record.dataset] = record
            case AnswerRecord():
                _require_fractions(record.score or 0)
                _require_among_options(record)
                self._require_asked(record)

    def _require_asked(self, answer: AnswerRecord) -> None:
        asked = self._datasets.get(answer.dataset)
        rows = self._answered.setdefault((answer.dataset, Entry(answer.model, answer.mode)), set())
        if asked is None or answer.row in rows or len(rows) == asked.questions:
            raise InputError("It answers a question twice, or one that was not asked.")
        rows.add(answer.row)


def _require_fractions(*scores: float) -> None:
    if not all(0 <= score <= 1 for score in scores):
        raise InputError("A score is not from 0 to 1.")


def _require_among_options(answer: AnswerRecord) -> None:
    options = range(answer.options or 0)
    if answer.chosen is not None and not (
        len(options) <= MAX_OPTIONS and answer.chosen in options and answer.right in options
    ):
        raise InputError("Its chosen or its right answer is not among its options.")
