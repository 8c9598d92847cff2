"""Which option is the right one. An answer of 2 may mean the second, the third, or the text "2"."""

from collections.abc import Callable, Sequence
from string import ascii_uppercase

from assay_shared.errors import SuiteError
from assay_shared.mcq.suite import AnswerForm
from assay_workers.files.columns import folded
from assay_workers.questions.options import Options

_NAMES: dict[AnswerForm, Callable[[Options], Sequence[object]]] = {
    "letter": lambda options: options.keys or ascii_uppercase[: len(options.texts)],
    "text": lambda options: options.texts,
    "from_0": lambda options: range(len(options.texts)),
    "from_1": lambda options: range(1, len(options.texts) + 1),
}


def right_places(
    answers: Sequence[str], options: Sequence[Options], form: AnswerForm | None
) -> list[int]:
    """One form must fit the whole column, and any others that fit must agree with it."""
    readings = {
        one: [_place(answer, own, one) for answer, own in zip(answers, options, strict=True)]
        for one in ([form] if form else _NAMES)
    }
    best = min(readings, key=lambda one: readings[one].count(None))
    places = readings[best]
    if None in places:
        row = places.index(None)
        raise SuiteError(
            f"Row {row + 1:,} has the answer {answers[row]!r:.60}, which is none of its "
            f"{len(options[row].texts):,} options when read as `answer_is: {best}`. Correct it.",
            "answer",
        )
    has_own_keys = best == "letter" and all(own.keys for own in options)
    rivals = [one for one, read in readings.items() if None not in read and read != places]
    if rivals and not has_own_keys:
        raise SuiteError(
            f"The answers, such as {answers[0]!r:.60}, can be read in several ways. Say which: "
            + " or ".join(f"`answer_is: {one}`" for one in [best, *rivals])
            + ".",
            "answer",
        )
    return [place for place in places if place is not None]


def _place(answer: str, options: Options, form: AnswerForm) -> int | None:
    names = list(map(str, _NAMES[form](options)))
    if form != "text":
        # pandas turns whole numbers into floats, and people write "(b)" or "B.".
        answer = answer.removesuffix(".0").strip("().")
    if answer and answer in names:
        return names.index(answer)
    alike = [place for place, name in enumerate(names) if folded(name) == folded(answer)]
    return alike[0] if answer and len(alike) == 1 else None
