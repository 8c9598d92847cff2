"""Asking a model for a text's class, without telling it the label.

A request holds one row. It is then the same in every draw that has the row, whatever its label
there, so its reply is paid for once.
"""

from collections.abc import Sequence

from assay_workers.judges.answers import closed_object, parse_object
from assay_workers.judges.quoting import as_line, instructions, short_label, text_fields
from assay_workers.language_models.messages import Request

NO_CLASS, UNSURE = "none", "unsure"

_ANSWER_TOKENS = 50
_RUBRIC = f"""\
You label a text for a classifier's training data. The first line gives the classes by number, and \
the second the text. Answer with one JSON object, {{"answer": "..."}}, that holds the number of \
the class that fits best; "{NO_CLASS}" if the text has no content or fits no class; or "{UNSURE}" \
if you cannot tell."""


def labelling_request(id: str, text: str, classes: Sequence[str], task: str | None) -> Request:
    """Classes go by number, so that no user's words are in the schema or in the reply."""
    numbered = {str(place + 1): short_label(name) for place, name in enumerate(classes)}
    return Request(
        id=id,
        system=instructions(_RUBRIC, task),
        user=f"{as_line(classes=numbered)}\n{as_line(**text_fields(text))}",
        schema=closed_object(answer={"type": "string", "enum": [*numbered, NO_CLASS, UNSURE]}),
        max_output_tokens=_ANSWER_TOKENS,
    )


def is_an_offered_answer(request: Request, reply: str) -> bool:
    return read_answer(reply) in (request.schema or {})["properties"]["answer"]["enum"]


def read_answer(reply: str) -> str:
    """A class's number, from 1, or `NO_CLASS` or `UNSURE`."""
    return str(parse_object(reply).get("answer"))
