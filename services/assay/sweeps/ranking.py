"""Ranking a sweep's results, and testing the leader with the luck of having been picked in mind."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from assay.sweeps.results import Difference, Place, Ranking
from assay_shared.artifacts import ArtifactStore
from assay_shared.suite import Metric
from assay_workers.studies.study import History


@dataclass(kw_only=True)
class Entrant(ABC):
    """One score of one setting."""

    title: str
    test_hash: str
    """Entrants are ranked together if they share these two."""
    name: str
    identity: Hashable
    """Equal for what a change of setting left untouched."""
    score: float
    costs: dict[str, float]
    baseline: Self | None = field(default=None)

    @abstractmethod
    def against(self, other: Self, tests: int) -> Difference | None:
        """This less `other`, as one of so many tests. None if they cannot be paired."""


@dataclass(frozen=True)
class Sweeper:
    """What a study gives a sweep."""

    entrants: Callable[[History, ArtifactStore, Metric], Iterable[Entrant | str]]
    """In place of something that cannot be ranked, the reason why."""
    says_it_all: Callable[[Any], bool]
    """Whether a plan fixes its run's results, so that a run with the same plan can stand in."""
    metrics: tuple[Metric, ...]
    """The first is the default."""


class Ranked(NamedTuple):
    rankings: list[Ranking]
    effects_tested: int
    pairs_tested: int


class _Distinct(NamedTuple):
    entrant: Entrant
    settings: list[int]


def rank(entrants: Iterable[tuple[int, Entrant]]) -> Ranked:
    """Each entrant comes with the number of its setting."""
    fields: dict[tuple[str, str], dict[Hashable, _Distinct]] = defaultdict(dict)
    for setting, one in entrants:
        same = (one.name, one.identity, one.baseline and one.baseline.identity)
        fields[one.title, one.test_hash].setdefault(same, _Distinct(one, [])).settings.append(
            setting
        )
    effects = sum(bool(one.baseline) for own in fields.values() for one, _ in own.values())
    # Any of them might have come first, so every pair counts, though only the leader's are tested.
    pairs = sum(math.comb(len(own), 2) for own in fields.values())
    return Ranked(
        [_ranking(own.values(), effects, pairs) for own in fields.values()], effects, pairs
    )


def _ranking(distinct: Iterable[_Distinct], effects: int, pairs: int) -> Ranking:
    ordered = sorted(distinct, key=lambda one: -one.entrant.score)
    leader = ordered[0].entrant
    places = [
        Place(
            name=one.name,
            settings=settings,
            score=one.score,
            costs=one.costs,
            effect=one.against(one.baseline, effects) if one.baseline else None,
            lead=None if one is leader else leader.against(one, pairs),
        )
        for one, settings in ordered
    ]
    return Ranking(
        title=leader.title,
        test_hash=leader.test_hash,
        has_winner=len(places) > 1 and all(map(is_beaten, places[1:])),
        places=places,
    )


def is_beaten(place: Place) -> bool:
    return place.lead is not None and place.lead.verdict == "helped"
