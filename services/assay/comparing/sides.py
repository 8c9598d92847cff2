"""What a study's comparison is given, and which scores of two runs belong together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from assay.comparing.findings import Difference, Names
from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import InputError, suggest
from assay_workers.studies.study import History


class Pair(NamedTuple):
    a: Names
    b: Names


@dataclass(frozen=True)
class Sides:
    a: History
    b: History
    store: ArtifactStore
    warn: Callable[[str], object]


@dataclass(frozen=True)
class Comparer:
    scored: Callable[[History], list[Names]]
    """With the dataset first."""
    differences: Callable[[Sides, Sequence[Pair], float], list[Difference]]
    """The number is the margin."""
    gated_metric: str


def refusal(dataset: str, problem: str) -> InputError:
    return InputError(f"The runs cannot be compared on {dataset}: {problem}")


def narrowed(scored: list[Names], conditions: Sequence[str], side: str) -> list[Names]:
    for condition in conditions:
        field, equals, name = condition.partition("=")
        if not equals or field not in scored[0]:
            raise InputError(
                f"{condition!r} is not FIELD=NAME, with one of the fields {', '.join(scored[0])}."
            )
        known = [names[field] for names in scored]
        if name not in known:
            raise InputError(f"Run {side} has no {field} {name!r}. {suggest(name, known)}")
        scored = [names for names in scored if names[field] == name]
    return scored


def match(a: list[Names], b: list[Names], depth: int = 0) -> Iterator[Pair]:
    """Field by field: equal names, and then the one that is left over on each side."""
    if depth == len(a[0]):
        yield Pair(a[0], b[0])
        return
    field = list(a[0])[depth]
    in_a, in_b = _grouped(a, field), _grouped(b, field)
    partners = [(name, name) for name in in_a if name in in_b]
    # Among several datasets, the odd ones out are hardly the same data under two names.
    if len(in_a) == len(in_b) == len(partners) + 1 and not (field == "dataset" and partners):
        partners += zip(in_a.keys() - in_b, in_b.keys() - in_a, strict=True)
    for name_a, name_b in partners:
        yield from match(in_a[name_a], in_b[name_b], depth + 1)


def _grouped(scored: list[Names], field: str) -> dict[str, list[Names]]:
    groups: dict[str, list[Names]] = {}
    for names in scored:
        groups.setdefault(names[field], []).append(names)
    return dict(sorted(groups.items()))
