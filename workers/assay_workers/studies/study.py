"""What a study gives the runner."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

from assay_shared.artifacts import ArtifactStore
from assay_shared.hashing import digest
from assay_shared.ledger.tables import Pool, Run, Unit
from assay_shared.records import SCHEMA_VERSION, Record
from assay_shared.records.run import RunStatus
from assay_shared.results import BaseResults, Failure
from assay_shared.validation import Model
from assay_workers.context import Context
from assay_workers.fingerprint import SOURCE, package_code, versions
from assay_workers.plugins import Family, Origin
from assay_workers.studies.recipe import Recipe


class Work(Model):
    """A unit's inputs, and what to do with them.

    Every field but `serves` decides the result, so work that differs only there is done once.
    """

    serves: list[Any]
    """Whom it writes records for, each named once in a stage. All but the first are reuses."""

    @abstractmethod
    def run(self, context: Context) -> Sequence[Record]: ...

    def pool(self) -> Pool:
        return "cpu"

    def recipes(self) -> list[tuple[Family, Recipe]]:
        return []

    def origins(self) -> set[Origin]:
        """Where the code that it calls comes from, by the names alone."""
        return {
            family.origin(step.name) for family, recipe in self.recipes() for step in recipe.steps
        }

    def job(self) -> str:
        return digest(type(self).__name__, self.model_dump(mode="json", exclude={"serves"}))

    def key(self) -> str:
        """What the result of this job, on this code, is stored under."""
        plugins = [plugin for family, recipe in self.recipes() for plugin in recipe.plugins(family)]
        installed = [package_code(one.package) for one in plugins if one.origin == "entry_point"]
        return digest(self.job(), SOURCE, versions(), installed)

    def once[Result: Model](
        self, store: ArtifactStore, kind: type[Result], compute: Callable[[], Result]
    ) -> tuple[Result, bool]:
        """The stored result or a new one, and whether it was reused."""
        return store.remember(self.key(), kind, compute)


class Skipped(NamedTuple):
    """In place of work whose input was never made."""

    needs: str
    """The name of the unit that should have made it."""


class Planned(NamedTuple):
    name: str
    work: Work | Skipped


def merge_identical(planned: Iterable[Planned]) -> list[Planned]:
    """One unit for each distinct job, under the first of its names."""
    merged: dict[str, Planned] = {}
    for one in planned:
        first = merged.setdefault(one.work.job() if isinstance(one.work, Work) else one.name, one)
        if first is not one and isinstance(first.work, Work) and isinstance(one.work, Work):
            first.work.serves.extend(one.work.serves)
    return list(merged.values())


@dataclass(frozen=True)
class History:
    """A run so far, as the ledger has it."""

    run: Run
    records: Sequence[Record]
    failures: Sequence[Unit]
    unfinished: Sequence[Unit] = ()
    """There are some only for a report that is written while audits are waiting."""
    earlier: Sequence[Unit] = ()
    """The units that the stage being planned has from before the run was resumed."""

    def of[Kind](self, kind: type[Kind]) -> list[Kind]:
        return [record for record in self.records if isinstance(record, kind)]

    def base_results(self, *, has_scores: bool) -> BaseResults:
        is_whole = not (self.failures or self.unfinished)
        return BaseResults(
            schema_version=SCHEMA_VERSION,
            run_id=self.run.id,
            suite=self.run.suite,
            tags=self.run.tags,
            status="completed" if is_whole else "partial" if has_scores else "failed",
            failures=[
                Failure(unit=unit.name, state=unit.state, error=unit.error or "")
                for unit in sorted(self.failures, key=lambda unit: unit.state)
            ],
        )


class Report(NamedTuple):
    status: RunStatus
    files: Mapping[str, bytes | str]
    """Each one's content or, if the store has that already, the name of its artifact."""


@dataclass(frozen=True)
class Study[Planner]:
    planner: Callable[[History], Planner]
    stages: Mapping[str, Callable[[Planner], Iterable[Planned]]]
    """In order. Each is planned when the one before has ended, and may be empty."""
    work: Sequence[type[Work]]
    report: Callable[[History, ArtifactStore], Report]
    pack: Callable[[History, list[Planned]], list[Planned]] = lambda _, planned: planned
    """Joins some of a stage's distinct jobs into larger units, which serve all that those did."""

    def plan(self, stage: str, history: History) -> Iterable[Planned]:
        return self.stages[stage](self.planner(history))

    def work_of(self, unit: Unit) -> Work:
        kinds = {kind.__name__: kind for kind in self.work}
        return kinds[unit.kind].model_validate(unit.inputs)


def study(name: str) -> Study[Any]:
    """Each is imported when first needed, so that no run loads another study."""
    found: Study[Any] = import_module(f"assay_workers.studies.{name}.study").STUDY
    return found
