"""A question's options, from any of the layouts in which datasets hold them."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from assay_shared.errors import InputError
from assay_workers.files.columns import spelled


class Options(NamedTuple):
    texts: list[str]
    keys: list[str] | None = None
    """What the dataset itself calls them, as ARC does."""
    flagged: list[int] | None = None
    """The places of the right ones, where they are marked among the options, as in TruthfulQA."""


def cell_text(cell: Any) -> str:
    return "" if cell is None else spelled(cell).strip()


def unpacked(cell: Any) -> Any:
    """A CSV file holds a list or an object as JSON text."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            value = json.loads(cell)
            spelled(value).encode()  # JSON can spell a lone surrogate, which no table can store.
            return value
    return cell


def read_options(cell: Any) -> Options:
    match unpacked(cell):
        case {"text": [*texts], "label": [*keys]} if len(texts) == len(keys):
            return Options(_texts(texts), keys=_texts(keys))
        case {"choices": [*texts], "labels": [*flags]} if len(texts) == len(flags):
            return Options(_texts(texts), flagged=_flagged(flags))
        case [*items] if items and all(isinstance(one, dict) and "text" in one for one in items):
            keys = _texts([one.get("label") for one in items])
            return Options(_texts([one["text"] for one in items]), keys if all(keys) else None)
        case [*items] if _are_plain(items):
            return Options(_texts(items))
        case dict(pairs) if _are_plain(list(pairs.values())):
            # A table gives every row the keys of all the others, with nulls.
            own = {key: value for key, value in pairs.items() if value is not None}
            if set(own.values()) == {0, 1}:
                return Options(_texts(list(own)), flagged=_flagged(list(own.values())))
            return Options(_texts(list(own.values())), keys=_texts(list(own)))
    raise InputError(
        f'The options are {cell_text(cell)!r:.60}. Give a JSON list such as ["red", "green"], '
        "or name a column for each in `options`."
    )


def _texts(cells: list[Any]) -> list[str]:
    return list(map(cell_text, cells))


def _flagged(flags: list[Any]) -> list[int]:
    return [place for place, flag in enumerate(flags) if flag == 1]


def _are_plain(values: list[Any]) -> bool:
    return not any(isinstance(value, list | dict) for value in values)
