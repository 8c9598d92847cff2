"""Recognising labels that are really lists of labels."""

import re
from collections import Counter
from collections.abc import Iterable

from assay_shared.errors import InputError

ESCAPE = " If each row does have one class, say `single_label: true` or --single-label."

_COMMA = ",\N{FULLWIDTH COMMA}\N{IDEOGRAPHIC COMMA}"
_SEPARATOR = re.compile(rf"\s*[{_COMMA};|\N{{FULLWIDTH SEMICOLON}}]\s*")
# These also stand inside ordinary names, such as "Sci/Tech".
_WEAK_SEPARATOR = re.compile(r"[\s+#/&]+")
_PRINTED_LIST = re.compile(r"\[(.*)\]|\((.*)\)|\{(.*)\}", re.DOTALL)
_SEVERAL_ITEMS = re.compile(r""".*\S\s*,\s*\S.*|\s*\d+(\s+\d+)+\s*|.*['"]\s+['"].*""", re.DOTALL)
_FLAGS = re.compile(r"[01]( [01])+")


def multi_label_error(column: str, example: object, escape: str = "") -> InputError:
    return InputError(
        f"This is multi-label data: the column {column!r} gives some rows several labels, such as "
        f"{example!r:.80}. Assay measures tasks with one label a row, so keep one for each.{escape}"
    )


def find_list(labels: Iterable[str]) -> str | None:
    """One of the distinct labels that lists others, if any does."""
    names = {label: label.casefold() for label in labels}
    alone = set(names.values())
    for label, name in names.items():
        printed = _PRINTED_LIST.fullmatch(name)
        if printed and _SEVERAL_ITEMS.fullmatch(printed[printed.lastindex or 0]):
            return label
        if _FLAGS.fullmatch(name) and name.count("1") > 1:
            return label

    lists = {
        label: parts for label, name in names.items() if len(parts := _SEPARATOR.split(name)) > 1
    }
    # In a hierarchy, such as "card|lost", each part keeps its place, and commas are not used.
    places = {(part, place) for name in alone for place, part in enumerate(_SEPARATOR.split(name))}
    moving = sum(count > 1 for count in Counter(part for part, _ in places).values())
    for label, parts in lists.items():
        if alone.issuperset(parts) or moving > 1:
            return label
    suspects = [
        label
        for label, parts in lists.items()
        if alone.intersection(parts) and set(_COMMA) & set(label)
    ] + [
        label
        for label, name in names.items()
        if len(parts := _WEAK_SEPARATOR.split(name)) > 1 and alone.issuperset(parts)
    ]
    return suspects[0] if len(suspects) > 1 else None
