"""Taking a model's habits out of a text that it edited, or an evaluator would learn those."""

import re
from difflib import SequenceMatcher

_PLAIN = str.maketrans("\u2018\u2019“”\u2013\u2014", "''\"\"--")
_PREAMBLE = re.compile(
    r"(?:sure|certainly|okay|here)\b[^:]{0,80}\b(?:text|version|sentence|paragraph)\b[^:]{0,60}: ?"
    r"|(?:(?:edited|rewritten|revised|modified) )?(?:text|version): ?",
    re.IGNORECASE,
)
_WRAPPED = re.compile(r"[\"'“\u2018«「`](.*)[\"'”\u2019»」`]")
_FINAL_STOP = re.compile(r"[.!?…。\uff01\uff1f؟।]*(?=[\"'”\u2019»」)]*$)")
_TOKEN = re.compile(r"\w+ ?|\W ?")


def conformed(text: str, parent: str) -> str:
    """Without preamble, wrapping and bold type; with the parent's typography, start and end."""
    if (preamble := _PREAMBLE.match(text)) and not _PREAMBLE.match(parent):
        text = text[preamble.end() :]
    if "**" not in parent:
        text = text.replace("**", "")
    if (wrapped := _WRAPPED.fullmatch(text)) and _quotes(text) > _quotes(parent):
        text = wrapped[1]
    text = _with_ending(_with_typography(" ".join(text.split()), parent), parent)
    if parent[0].isupper():
        return text[:1].title() + text[1:]
    return text[:1].lower() + text[1:] if parent[0].islower() else text


def _quotes(text: str) -> int:
    """Apostrophes inside words do not count."""
    return len(re.findall(r"[\"«»「」`]|(?<!\w)'|'(?!\w)", text.translate(_PLAIN)))


def _with_typography(text: str, parent: str) -> str:
    """Where the two differ only in the shape of quotes and dashes, the parent's are taken."""
    if "\u2019" not in parent:
        text = text.replace("\u2019", "'")
    elif "'" not in parent:
        text = re.sub(r"(?<=\w)'", "\u2019", text)
    if not re.search("[“”]", parent):
        text = re.sub("[“”]", '"', text)
    elif '"' not in parent:
        text = re.sub(r'(?<![^ (])"', "“", text).replace('"', "”")
    ours, theirs = _TOKEN.findall(text), _TOKEN.findall(parent)
    a, b = ([token.translate(_PLAIN) for token in tokens] for tokens in (ours, theirs))
    for at, parent_at, size in SequenceMatcher(None, a, b).get_matching_blocks():
        ours[at : at + size] = theirs[parent_at : parent_at + size]
    return "".join(ours)


def _with_ending(text: str, parent: str) -> str:
    ours, theirs = _FINAL_STOP.search(text), _FINAL_STOP.search(parent)
    if ours and theirs and bool(ours[0]) != bool(theirs[0]):
        return (text[: ours.start()] + theirs[0] + text[ours.end() :]).strip()
    return text
