"""What the mcq study measures."""

from typing import Literal

from assay_shared.validation import Model


class AnswerRecord(Model):
    record_type: Literal["answer"] = "answer"


McqRecord = AnswerRecord
