"""Which option a reply chose. Where that is in doubt, it chose none."""

import re
import unicodedata
from collections.abc import Sequence

from assay_workers.files.columns import folded
from assay_workers.questions.question import markers

_THOUGHT_END = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_THOUGHT_START = re.compile(r"<think(?:ing)?>", re.IGNORECASE)
_BOXED = re.compile(r"\\boxed\b|<answer>")
_DECORATION = re.compile(
    r"\\(?:text(?:bf)?|math(?:rm|bf))\b|\\[()\[\]]|</answer>|[*`$#{}\"“”]|\b_+|_+\b"
)
_DECLARATION = re.compile(
    r"(?<!wrong )(?<!incorrect )\b(?:answer|(?:correct|right|best) (?:option|choice|label))"
    r"(?: (?:is|(?:would|should|must) be)\b(?:,? (?:therefore|thus|(?:most )?likely|probably),?)?"
    r" ?:?| ?[:=]| [\u2013\u2014-] )"
    r"|\bI(?: would|'d|'ll)? (?:choose|pick|select|go with)\b:?"
    r"|^ *(?:final )?answer(?: *$| (?=\w{1,4}\.?$))",
    re.IGNORECASE | re.MULTILINE,
)
_CONCLUSION = re.compile(r"^(?:so|therefore|thus|hence),? ", re.IGNORECASE)
_NOUN = r"(?:(?i:option|choice|letter|number) )?"
_MARKER = r"([A-Za-z]|\d{1,4})"
_OPENING = re.compile(rf"{_NOUN}[(\['<]?{_MARKER}(?:[)\]'>]\B|(?![\w'\u2019-]|[.,]\w))(.*)")
_ANOTHER = re.compile(
    rf"[\s.,;/&+]*(?:(?:and|or|maybe|possibly|perhaps|also) )*{_NOUN}[(\[]?{_MARKER}\b(.*)"
)
_ENDS_THERE = re.compile(r"\s*(?:$|[.,:;!()\]\u2013\u2014-])")
_APPROVAL = re.compile(r" is (?:the )?(?:correct|right|best|answer)\b")
_REASON = re.compile(r" (?:because|since|as)\b")
_REJECTION = re.compile(r"\s*(?:\?|is(?:n't| not| wrong| incorrect)\b)")
_EDGES = " .,:;!'()-\u2013\u2014"


def parse_choice(reply: str, options: Sequence[str]) -> int | None:
    """The place of the option that the reply last declares, or else opens or closes with."""
    visible = _THOUGHT_START.split(_THOUGHT_END.split(reply)[-1])[0]
    text, reader = _plain(_BOXED.sub(" Answer: ", visible)), _Reader(options)
    for statement in reversed(_DECLARATION.split(text)[1:]):
        if named := reader.named(_lines(statement), declared=True):
            break
    else:
        named = reader.named(_lines(text), declared=False) or reader.closing(_lines(text))
    return named.pop() if len(named) == 1 else None


def _plain(text: str) -> str:
    return _DECORATION.sub("", unicodedata.normalize("NFKC", text))


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def _wording(text: str) -> str:
    """Punctuation goes only from the end: at the start it may be part of a number."""
    return folded(text).strip("'").rstrip(".!")


class _Reader:
    def __init__(self, options: Sequence[str]) -> None:
        self._places = {name: place for place, name in enumerate(markers(len(options)))}
        self._wordings = [_wording(_plain(option)) for option in options]

    def named(self, lines: list[str], *, declared: bool) -> set[int | None]:
        """The options that a statement names. None stands for one that does not exist."""
        if not lines:
            return set()
        opening = self._opening(lines[0], declared=declared)
        quoted = self._quoted(lines[0]) if declared or len(lines) == 1 else set()
        if opening is None or (quoted and opening[1].strip(_EDGES)):
            return quoted
        place, rest = opening
        if place is None and quoted:
            return quoted
        if place in (beside := self._quoted(re.sub(r"^\s*[.,:)\u2013\u2014-]\s", "", rest))):
            beside = set()
        # A list of the options, as when a model repeats the question, chooses none of them.
        following = [self._opening(line, declared=False) for line in lines[1:]]
        listed = [one for one in (following[:1] if declared else following) if one]
        if declared and not rest.strip(_EDGES):  # But one may go through them after its answer.
            listed = [one for one in listed if not one[1].strip(_EDGES)]
        elif place and self._is_only_named(place, rest):  # A list would begin with the first.
            listed = [one for one in listed if self._is_only_named(*one)]
        return {place, *beside, *self._second(rest), *(other for other, _ in listed)}

    def closing(self, lines: list[str]) -> set[int | None]:
        """The option that the last line gives after some reasoning, unless it ends a list."""
        last = lines[1:] and self._opening(_CONCLUSION.sub("", lines[-1]), declared=False)
        if not last or not (self._is_only_named(*last) or _APPROVAL.match(last[1])):
            return set()
        earlier = [one for line in lines[:-1] if (one := self._opening(line, declared=False))]
        if earlier and not _APPROVAL.match(last[1]) and last[0] not in dict(earlier):
            return set()
        return {last[0], *(place for place, rest in earlier if _APPROVAL.match(rest))}

    def _is_only_named(self, place: int | None, rest: str) -> bool:
        """Whether no more than the option's own text follows its marker."""
        return not rest.strip(_EDGES) or place in self._quoted(rest.lstrip(_EDGES))

    def _opening(self, line: str, *, declared: bool) -> tuple[int | None, str] | None:
        """The option whose marker opens the line, and the rest of the line."""
        found = _OPENING.match(line)
        if not found or _REJECTION.match(rest := found[2]):
            return None
        marker, is_bracketed = found[1], found.end(1) < found.start(2)
        is_set_apart = is_bracketed or _ENDS_THERE.match(rest) or _APPROVAL.match(rest)
        could_be_a_word = marker in "AI" or not marker.isupper()
        is_argued = declared and (not could_be_a_word or _REASON.match(rest))
        if not (is_set_apart or is_argued or self._second(rest)):
            return None
        return self._places.get(marker.upper()), rest

    def _second(self, rest: str) -> set[int | None]:
        """The other option of "A or B". In "A. B is wrong" and "B. A cat", there is none."""
        found = _ANOTHER.match(rest)
        if not found or (place := self._places.get(found[1].upper())) is None:
            return set()
        is_joined = re.match(r",? (?:and|or) ", rest) and not _REJECTION.match(found[2])
        is_listed = not rest.startswith(".") and _ENDS_THERE.match(found[2])
        return {place} if is_listed or (is_joined and found[1] not in "aI") else set()

    def _quoted(self, words: str) -> set[int | None]:
        wording = _wording(words)
        return {place for place, own in enumerate(self._wordings) if wording and own == wording}
