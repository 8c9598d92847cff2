"""Running a suite file, or only planning it."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from assay.arguments import checked
from assay.output.outcome import Outcome
from assay.runs.coordinator import Coordinator, OnProgress
from assay.runs.launch import Launch
from assay.runs.planning import plan_suite, preview_suite
from assay.studies.preview import Preview
from assay_shared.suite import Policy, Trace
from assay_shared.suite_file import SuiteFile
from assay_workers.execution.site import Site


@checked
def submit(
    suite: str | PathLike[str],
    *,
    output: str | PathLike[str] | None = None,
    overwrite: bool = False,
    fail_fast: bool = False,
    trace: Trace | None = None,
    tables: bool = True,
    on_progress: OnProgress | None = None,
) -> Outcome[Any]:
    """Run a suite to its end, and write its report to `output` or a new folder in assay-output/.

    Bad input raises InputError before anything runs. A unit that fails does not raise: see `ok`.
    """
    flags = Policy(fail_fast=fail_fast, trace=trace, tables=tables)
    with created(Path(suite), output, overwrite, flags) as (coordinator, site):
        return coordinator.follow(site, on_progress)


@contextmanager
def created(
    path: Path, output: str | PathLike[str] | None, overwrite: bool, flags: Policy
) -> Iterator[tuple[Coordinator, Site]]:
    """A suite's run, in the ledger but not yet started. Flags that are given override its keys."""
    with SuiteFile.read(path).suite() as written:
        suite = written.model_copy(update=flags.model_dump(exclude_defaults=True))
        coordinator = Coordinator.new(suite.suite, output)
        coordinator.folder.require_free(overwrite=overwrite)
        with Site.opened(coordinator.settings) as site:
            _, plan, import_from = plan_suite(suite, path.parent, coordinator.settings, site.store)
            folder = coordinator.folder.path.absolute()
            launch = Launch(output=folder, overwrite=overwrite, import_from=import_from)
            coordinator.create(site, suite, plan, launch)
            yield coordinator, site


def dry_run(path: Path, *, output: Path | None = None, overwrite: bool = False) -> Preview:
    with SuiteFile.read(path).suite() as suite:
        coordinator = Coordinator.new(suite.suite, output)
        coordinator.folder.require_free(overwrite=overwrite)
        return preview_suite(suite, path.parent, coordinator.settings)
