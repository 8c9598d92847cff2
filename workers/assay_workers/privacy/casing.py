"""What a cased model's vocabulary tells of words: which are names, and which are ordinary."""

from collections.abc import Callable

import regex

Tokenize = Callable[[str], list[str]]

_CASED_WORD = regex.compile(r"(?<![\w@/])[\p{Lu}\p{Ll}]{3,30}(?![\w@/])")
_ARTICLE = regex.compile(r"(?r)\b[Tt]he\s(?:(?:\p{Lu}\w*|of|for|and)\s)*")
_LONGEST_ACRONYM, _LONG_TOKEN, _REACH = 4, 3, 80


def conventional_case(text: str, tokenize: Tokenize) -> str:
    """The text, of the same length, with `john` and `JOHN` as `John`, since taggers go by case."""
    shouted = text.isupper()

    def recase(match: regex.Match[str]) -> str:
        word = match[0]
        lower, capitalised = word.lower(), word.capitalize()
        if word.isupper() and not shouted:
            chosen = capitalised if len(word) > _LONGEST_ACRONYM else word
        elif word.islower() or shouted:
            chosen = capitalised if _cost(capitalised, tokenize) < _cost(lower, tokenize) else lower
        else:
            chosen = word
        return chosen if len(chosen) == len(word) else word

    calm = text.lower() if shouted and len(text.lower()) == len(text) else text
    return _CASED_WORD.sub(recase, calm)


def is_institution(text: str, start: int, end: int, tokenize: Tokenize) -> bool:
    """Whether an organisation is `the` and ordinary words, like the Supreme Court: no one's own.

    A word is ordinary if the vocabulary spells it in lower case in one token, or in long ones.
    """
    words = regex.findall(r"\w+", text[start:end].lower())
    has_article = words[:1] == ["the"] or _ARTICLE.match(text, max(start - _REACH, 0), start)
    return bool(has_article) and all(
        _cost(word, tokenize) <= max(len(word) // _LONG_TOKEN, 1) for word in words
    )


def _cost(word: str, tokenize: Tokenize) -> int:
    return len(tokenize(f" {word}"))
