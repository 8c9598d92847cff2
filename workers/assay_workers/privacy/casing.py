"""What a cased model's vocabulary tells of words: which are names, and which are ordinary."""

from collections.abc import Callable

import regex

Tokenize = Callable[[str], list[str]]

_CASED_WORD = regex.compile(r"(?<![\w@/])[\p{Lu}\p{Ll}]{3,30}(?![\w@/])")
_ARTICLE = regex.compile(r"(?r)\b[Tt]he\s(?:(?:\p{Lu}\w*|of|for|and)\s)*")
_LONGEST_ACRONYM, _LONG_TOKEN, _REACH = 4, 3, 80


def conventional_case(text: str, tokenize: Tokenize) -> str:
    """The text, of the same length, with `john` and `JOHN` as `John`, since taggers go by case."""
    if text.isupper() and len(text.lower()) == len(text):
        text = text.lower()
    caseless = text.islower()

    def recase(match: regex.Match[str]) -> str:
        word: str = match[0]
        capitalised = word.capitalize()
        if word.islower():
            known_name = _cost(capitalised, tokenize) < _cost(word, tokenize)
            is_name = known_name or (caseless and not _is_ordinary(word, tokenize))
        else:
            is_name = word.isupper() and len(word) > _LONGEST_ACRONYM
        return capitalised if is_name and len(capitalised) == len(word) else word

    return str(_CASED_WORD.sub(recase, text))


def is_institution(text: str, start: int, end: int, tokenize: Tokenize) -> bool:
    """Whether an organisation is `the` and ordinary words, like the Supreme Court: no one's own."""
    words = regex.findall(r"\w+", text[start:end].lower())
    has_article = words[:1] == ["the"] or _ARTICLE.match(text, max(start - _REACH, 0), start)
    return bool(has_article) and all(_is_ordinary(word, tokenize) for word in words)


def _is_ordinary(word: str, tokenize: Tokenize) -> bool:
    """A vocabulary spells an ordinary word in one token, or in long ones."""
    return _cost(word, tokenize) <= max(len(word) // _LONG_TOKEN, 1)


def _cost(word: str, tokenize: Tokenize) -> int:
    return len(tokenize(f" {word}"))
