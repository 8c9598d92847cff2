"""English inflections, from lemminflect's dictionary. There is no tagger, so a word counts as a
verb only if it can be nothing else, or follows a pronoun."""

from collections.abc import Sequence
from functools import lru_cache

_MODALS = {"can", "could", "may", "might", "must", "ought", "shall", "should", "will", "would"}
_BEFORE_INFINITIVE = {"to", "not", "do", "does", "did", *_MODALS}
_SINGULAR_SUBJECTS = {"he", "she", "it", "who", "which"}
_PLURAL_SUBJECTS = {"i", "you", "we", "they"}

_PAIRS = {"is": "are", "was": "were", "has": "have", "does": "do"}
_AUXILIARIES = {"am": "is"} | {
    word + ending: other + ending
    for pair in _PAIRS.items()
    for word, other in (pair, pair[::-1])
    for ending in ("", "n't", "n\N{RIGHT SINGLE QUOTATION MARK}t")
}
_REMEMBERED_WORDS = 2**18


class English:
    def disagreeing(self, word: str, previous: str) -> Sequence[str]:
        if _is_name(word, previous):
            return ()
        word, previous = word.lower(), previous.lower()
        if word in _AUXILIARIES:
            return () if previous in _BEFORE_INFINITIVE else (_AUXILIARIES[word],)
        paradigms = _paradigms(word)
        verb = paradigms.get("VERB", {})
        if word == verb.get("VBZ") and (len(paradigms) == 1 or previous in _SINGULAR_SUBJECTS):
            return (verb["VB"],)
        if previous in _PLURAL_SUBJECTS and word == verb.get("VB") and "VBZ" in verb:
            return (verb["VBZ"],)
        return ()

    def other_forms(self, word: str, previous: str) -> Sequence[str]:
        return () if _is_name(word, previous) else _other_forms(word.lower())


def _is_name(word: str, previous: str) -> bool:
    return word[0].isupper() and previous != "" and not previous.isupper()


@lru_cache(_REMEMBERED_WORDS)
def _other_forms(word: str) -> Sequence[str]:
    forms = {form for paradigm in _paradigms(word).values() for form in paradigm.values()}
    if "be" in forms:  # The dictionary lists these two as second spellings of "am" and "was".
        forms |= {"are", "were"}
    return sorted(forms - {word}) if word in forms else ()


@lru_cache(_REMEMBERED_WORDS)
def _paradigms(word: str) -> dict[str, dict[str, str]]:
    """By part of speech and then by Penn tag, the usual spelling of each of the word's forms."""
    from lemminflect import getAllInflections, getAllLemmas

    if word in _MODALS:  # Another modal is as fluent.
        return {}
    return {
        part: {tag: forms[0] for tag, forms in getAllInflections(lemmas[0], part).items()}
        for part, lemmas in getAllLemmas(word).items()
        if part != "AUX"
    }
