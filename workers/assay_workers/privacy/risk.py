"""How much a rewritten text gives away of the values that it was to lose."""

import re
from collections.abc import Sequence

from assay_workers.privacy.asking import Value
from assay_workers.privacy.mentions import fold, forms, mentions, spell

# Many people share these. Any other label, a model's own too, is taken to point at one person.
_INDIRECT = frozenset(
    {"location", "organization", "institution", "misc", "date", "age", "postcode"}
)
_INDIRECT_RISK = 0.25
_LONG_NUMBER = 7
_SEPARATORS = re.compile(r"[\W_]+")
_TELLING_PARTS = re.compile(r"\b\d{4,}\b")
_MAILBOX_PARTS = re.compile(r"[^\W\d_]{3,}")


def weigh_leaks(text: str, values: Sequence[Value]) -> tuple[float, list[Value]]:
    """The risk, and what to remove for it to be 0.

    A value that is there, whole or in part, adds 1 if it identifies directly and 0.25 if not.
    """
    parts = {value: _parts(*value) for value in values}
    wanted = {spell(part) for own in parts.values() for part in own}
    present = {spelling for _, _, spelling in mentions(text, wanted)}
    run_together = _run_together(text)
    risks: dict[str, float] = {}
    leaks: dict[Value, None] = {}
    for (value, label), own in parts.items():
        found = [part for part in own if spell(part) in present]
        if sum(map(str.isdigit, value)) >= _LONG_NUMBER and _run_together(value) in run_together:
            found.append(value)
        if found:
            risk = _INDIRECT_RISK if label in _INDIRECT else 1
            risks[fold(value)] = max(risk, risks.get(fold(value), 0))
            leaks |= dict.fromkeys((part, label) for part in found)
    return float(sum(risks.values())), list(leaks)


def _parts(value: str, label: str) -> list[str]:
    """Such as a surname, the name in an e-mail address, or a card's last four digits."""
    if label == "email":
        mailbox = value.partition("@")[0].lower()
        return [value, mailbox, *map(str.capitalize, _MAILBOX_PARTS.findall(mailbox))]
    return [*forms(value, label), *_TELLING_PARTS.findall(value)]


def _run_together(text: str) -> str:
    """A number is the same however its digits are grouped."""
    return _SEPARATORS.sub("", fold(text))
