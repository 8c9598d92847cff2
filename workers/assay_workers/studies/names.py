"""Checking the names by which the parts of a suite refer to each other."""

from collections.abc import Collection, Iterable

from assay_shared.errors import SuiteError, suggest


def require_known(name: str, known: Collection[str], noun: str, *place: str | int) -> None:
    if name not in known:
        advice = suggest(name, known) if known else ""
        raise SuiteError(f"The suite has no {noun} {name!r}. {advice}".strip(), *place)


def refuse_repeats(
    key: str, names: Iterable[str], remedy: str = "Rename one.", taken: Iterable[str] = ()
) -> None:
    """`names` are those of the entries under `key`, and `taken` those of other entries."""
    seen = set(taken)
    for place, name in enumerate(names):
        if name in seen:
            raise SuiteError(f"The name {name!r} is used twice. {remedy}", key, place)
        seen.add(name)
