"""Taking up runs that exist: listing, resuming and cancelling them, and writing their reports."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

from assay.arguments import checked
from assay.output.folder import OutputFolder
from assay.output.outcome import Outcome, collect
from assay.runs.coordinator import Coordinator, OnProgress, default_folder
from assay.runs.driving import require_driver
from assay.runs.launch import Launch
from assay.runs.standing import Standing, Summary, standing, summary
from assay_shared.errors import InputError
from assay_shared.ledger import runs
from assay_shared.ledger.tables import REPORT_STAGE, Run
from assay_shared.paths import local_folder
from assay_shared.results import CANCELLED
from assay_shared.settings import Settings
from assay_workers.execution.advance import advance
from assay_workers.execution.reporting import end_run
from assay_workers.execution.run_unit import Slot
from assay_workers.execution.site import Site
from assay_workers.fingerprint import SOURCE


def list_runs(limit: int) -> list[Summary]:
    """The newest first."""
    with Site.opened(Settings.read()) as site, site.ledger.transaction() as ledger:
        return [summary(ledger, run) for run in runs.latest(ledger, limit)]


def status(run: str) -> Standing:
    with opened(run) as (site, found), site.ledger.transaction() as ledger:
        return standing(ledger, found)


@checked
def resume(
    run: str,
    *,
    output: str | PathLike[str] | None = None,
    overwrite: bool = False,
    on_progress: OnProgress | None = None,
) -> Outcome[Any]:
    """See a run to its end and write its report. What is done is kept; what failed is retried."""
    with opened(run) as (site, found):
        folder = _folder(found, output, overwrite)
        if found.status != "completed":
            if found.code != SOURCE:
                raise InputError(
                    f"Run {found.id} was started by another version of Assay, and one run cannot "
                    "mix two. Submit its suite again."
                )
            require_driver(on_fleet=found.on_fleet)
            with site.ledger.transaction() as ledger:
                runs.reopen(ledger, ledger.run(found.id, lock=True))
        return Coordinator(Settings.read(), found.id, folder).follow(site, on_progress)


def report(
    run: str, *, output: str | PathLike[str] | None = None, overwrite: bool = False
) -> Outcome[Any]:
    """Write a run's output folder again, or for the first time if nobody was waiting for it."""
    with opened(run) as (site, found):
        if not (found.report or found.status):
            raise InputError(
                f"Run {found.id} has not ended. `assay resume {found.id}` sees it to its end; "
                "after `assay cancel`, there is a report of what was done."
            )
        return collect(site, found.id, _folder(found, output, overwrite))


def cancel(run: str) -> str:
    """End a run now, with a report of what is done. Returns what the user should know."""
    from assay_workers.language_models.outputs import open_jobs_notice

    with opened(run) as (site, found):
        with site.ledger.transaction() as ledger:
            locked = ledger.run(found.id, lock=True)
            if locked.status:
                return f"Run {found.id} had already ended."
            runs.halt(ledger, locked, CANCELLED)
            if not locked.on_fleet:
                runs.release(ledger, locked)
            if locked.code != SOURCE:
                end_run(ledger, locked, "failed", "It was cancelled by another version of Assay.")
                return "Cancelled. It has no report, since another version of Assay started it."
            jobs = open_jobs_notice(ledger, found.id)
        # All that is left to send is the report.
        advance(site, found.id, lambda *_: None, Slot.local(REPORT_STAGE))
        with site.ledger.transaction() as ledger:
            error = ledger.run(found.id).error
    advice = error or f"`assay report {found.id}` shows what was done."
    return f"Cancelled. {advice} {jobs or ''}".strip()


@contextmanager
def opened(run: str) -> Iterator[tuple[Site, Run]]:
    with Site.opened(Settings.read()) as site:
        with site.ledger.transaction() as ledger:
            found = ledger.run(runs.find(ledger, run))
        yield site, found


def _folder(run: Run, output: str | PathLike[str] | None, overwrite: bool) -> OutputFolder:
    """The one that the run was submitted with, unless another is named."""
    launch = Launch(output=local_folder(output)) if output else Launch.of(run)
    folder = OutputFolder(launch.output or default_folder(run.suite, run.id))
    folder.require_free(overwrite=overwrite or launch.overwrite or folder.holds_run(run.id))
    return folder
