"""Running a suite file, or only planning it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from assay.coordinator import Coordinator, OnProgress
from assay.fronts.front import front
from assay.launch import Launch
from assay.outcome import Outcome
from assay.preview import Preview
from assay.search_path import importable
from assay_shared.artifacts import ArtifactStore
from assay_shared.choice import Choice
from assay_shared.errors import SuiteError
from assay_shared.suite import BaseSuite, Trace
from assay_shared.suite_file import SuiteFile
from assay_workers.execution.run_unit import NO_IMPORT_PATHS
from assay_workers.execution.site import Site

Place = tuple[str | int, ...]


def submit(
    suite: str | Path,
    *,
    output: str | Path | None = None,
    overwrite: bool = False,
    fail_fast: bool = False,
    trace: Trace | None = None,
    tables: bool = True,
    on_progress: OnProgress | None = None,
) -> Outcome[Any]:
    """Run a suite to its end, and write its report to `output` or a new folder in assay-output/.

    Bad input raises InputError before anything runs. A unit that fails does not raise: see `ok`.
    """
    with created(Path(suite), output, overwrite, fail_fast, trace, tables) as (coordinator, site):
        return coordinator.follow(site, on_progress)


@contextmanager
def created(
    path: Path,
    output: str | Path | None,
    overwrite: bool,
    fail_fast: bool,
    trace: Trace | None,
    tables: bool = True,
) -> Iterator[tuple[Coordinator, Site]]:
    """A suite's run, in the ledger but not yet started."""
    with (
        _opened(path, output, overwrite) as (suite, coordinator, launch),
        Site.opened(coordinator.settings) as site,
    ):
        flags = {
            "fail_fast": fail_fast or suite.fail_fast,
            "trace": trace or suite.trace,
            "tables": tables and suite.tables,
        }
        suite = suite.model_copy(update=flags)
        plan = front(dict(suite)["study"]).plan(
            suite, path.parent, coordinator.settings, site.store
        )
        coordinator.create(site, suite, plan, launch)
        yield coordinator, site


def dry_run(suite: Path, *, output: Path | None = None, overwrite: bool = False) -> Preview:
    """Check all that can be checked without a download, and write nothing."""
    with _opened(suite, output, overwrite) as (parsed, coordinator, _):
        store = ArtifactStore("memory://assay-dry-run")
        study, settings = front(dict(parsed)["study"]), coordinator.settings
        plan = study.plan(parsed, suite.parent, settings, store)
        runs_on = "the fleet" if settings.broker_url else "this machine"
        return study.preview(
            parsed, plan, store, suite=parsed.suite, runs_on=runs_on, tags=parsed.tags
        )


@contextmanager
def _opened(
    path: Path, output: str | Path | None, overwrite: bool
) -> Iterator[tuple[BaseSuite, Coordinator, Launch]]:
    with SuiteFile.read(path).suite() as suite:
        coordinator = Coordinator.new(suite.suite, output)
        coordinator.folder.require_free(overwrite=overwrite)
        place = next(_import_paths(suite), None)
        if place and coordinator.settings.broker_url:
            raise SuiteError(NO_IMPORT_PATHS, *place)
        launch = Launch(
            output=coordinator.folder.path.absolute(),
            overwrite=overwrite,
            import_from=[path.parent.resolve(), Path.cwd()] if place else [],
        )
        with importable(launch.import_from):
            yield suite, coordinator, launch


def _import_paths(value: object, place: Place = ()) -> Iterator[Place]:
    if isinstance(value, Choice) and value.steps is None:
        if ":" in value.name:
            yield place
    elif isinstance(value, list | BaseModel):
        for key, part in enumerate(value) if isinstance(value, list) else value:
            yield from _import_paths(part, (*place, key))
