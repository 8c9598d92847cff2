"""Edits that put one word in a wrong form."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Protocol

from assay_shared.fluency.workflows import Severity
from assay_workers.fluency.edits.draft import Draft

Forms = Callable[[str, str], Sequence[str]]
"""What may replace a word, in lower case, given it and the word before it, if any."""


class Morphology(Protocol):
    def disagreeing(self, word: str, previous: str, /) -> Sequence[str]:
        """If the word is a finite verb, its forms for another subject."""

    def other_forms(self, word: str, previous: str, /) -> Sequence[str]:
        """The other inflections of the word's lemma."""


def change_form(forms: Forms, draft: Draft, _: Severity, random: Random) -> bool:
    choices = [
        (phrase, place, found)
        for phrase in draft.phrases()
        for place, word in enumerate(phrase.words)
        if (found := forms(word, phrase.words[place - 1] if place else ""))
    ]
    if not choices:
        return False
    phrase, place, found = random.choice(choices)
    draft.replace(phrase, place, place + 1, [_cased(random.choice(found), phrase.words[place])])
    return True


def _cased(form: str, like: str) -> str:
    if like.isupper() and len(like) > 1:
        return form.upper()
    return form.capitalize() if like[0].isupper() else form
