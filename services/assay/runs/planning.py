"""From a suite of any study to its plan, or to a preview of that."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from assay.publishing.hook import require_ready
from assay.search_path import importable
from assay.studies.front import front
from assay.studies.preview import Preview
from assay_shared.artifacts import ArtifactStore
from assay_shared.choice import Choice
from assay_shared.errors import Place, SuiteError
from assay_shared.settings import Settings
from assay_shared.suite import BaseSuite
from assay_shared.validation import Model
from assay_workers.execution.run_unit import NO_IMPORT_PATHS


class PlannedSuite(NamedTuple):
    suite: BaseSuite
    plan: Model
    import_from: list[Path]


def plan_suite(
    suite: BaseSuite,
    folder: Path,
    settings: Settings,
    store: ArtifactStore,
    *,
    need_keys: bool = True,
) -> PlannedSuite:
    """`folder` is what the suite's paths are relative to."""
    require_ready(suite.wandb)
    place = next(_import_paths(suite), None)
    if place and settings.broker_url:
        raise SuiteError(NO_IMPORT_PATHS, *place)
    import_from = [folder.resolve(), Path.cwd()] if place else []
    with importable(import_from):
        plan = front(suite.study).plan(suite, folder, settings, store, need_keys=need_keys)
    return PlannedSuite(suite, plan, import_from)


def preview_suite(suite: BaseSuite, folder: Path, settings: Settings) -> Preview:
    """Check all that can be checked without a download, and write nothing."""
    store = ArtifactStore("memory://assay-dry-run")
    planned = plan_suite(suite, folder, settings, store, need_keys=False)
    runs_on = "the fleet" if settings.broker_url else "this machine"
    with importable(planned.import_from):
        return front(suite.study).preview(
            suite, planned.plan, store, suite=suite.suite, runs_on=runs_on, tags=suite.tags
        )


def _import_paths(value: object, place: Place = ()) -> Iterator[Place]:
    if isinstance(value, Choice) and value.steps is None:
        if ":" in value.name:
            yield place
    elif isinstance(value, list | BaseModel):
        for key, part in enumerate(value) if isinstance(value, list) else value:
            yield from _import_paths(part, (*place, key))
