"""Dotted paths into a suite, such as `cleaners.near_duplicates.threshold`."""

from copy import deepcopy
from typing import Any

from pydantic import JsonValue

from assay_shared.errors import Place, SuiteError, suggest
from assay_shared.suite import BaseSuite

_EVERY = "*"
_NAMED_BY = ("as", "name", "model")


def places(suite: BaseSuite, path: str) -> list[Place]:
    """What a path selects, among the suite's defaults too. Its last key need not be there yet."""
    return _select(suite.model_dump(mode="json"), path, ())


def with_values(suite: BaseSuite, values: dict[Place, JsonValue]) -> dict[str, Any]:
    """The suite's content, changed. Other defaults stay unsaid, as the catalog needs them to."""
    spelled_out = suite.model_dump(mode="json")
    content = suite.model_dump(mode="json", exclude_unset=True)
    for (*way, last), value in values.items():
        node: Any = content
        default: Any = spelled_out
        for part in way:
            default = default[part] or {}
            if isinstance(node, dict) and not node.get(part):
                node[part] = deepcopy(default)
            node = node[part]
        node[last] = value
    return content


def _select(node: Any, path: str, at: Place) -> list[Place]:
    if isinstance(node, list):
        return _select_entries(node, path, at)
    key, dot, rest = path.partition(".")
    if not isinstance(node, dict | None) or key == _EVERY:
        raise _nothing(at, "is not a list" if key == _EVERY else "is a single value")
    if not dot:
        return [(*at, key)]
    if not node or key not in node:
        raise _nothing(at, f"has no key {key!r}", suggest(key, node) if node else "")
    return _select(node[key], rest, (*at, key))


def _select_entries(entries: list[Any], path: str, at: Place) -> list[Place]:
    """Entries that lack the rest of the path are passed over, unless all do."""
    found: list[Place] = []
    misses = []
    for place, entry in enumerate(entries):
        # A name may have dots of its own, as a model's version does.
        fitting = [name for name in (_EVERY, *_names(entry)) if f"{path}.".startswith(f"{name}.")]
        if path in fitting:
            found.append((*at, place))
        elif fitting:
            try:
                found += _select(entry, path.removeprefix(f"{fitting[0]}."), (*at, place))
            except SuiteError as miss:
                misses.append(miss)
    if found:
        return found
    if misses or not entries:
        raise misses[0] if misses else _nothing(at, "is empty")
    name, known = path.partition(".")[0], [name for entry in entries for name in _names(entry)]
    raise _nothing(at, f"has no entry {name!r}", suggest(name, [*known, _EVERY]))


def _names(entry: Any) -> list[str]:
    return [entry[key] for key in _NAMED_BY if entry.get(key)] if isinstance(entry, dict) else []


def _nothing(at: Place, fault: str, advice: str = "") -> SuiteError:
    where = SuiteError("", *at).with_place().removesuffix(": ") or "the suite"
    return SuiteError(f"This selects nothing: {where} {fault}. {advice}".strip())
