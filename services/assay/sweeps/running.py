"""Running a sweep: every setting is planned first, and then each is an ordinary run."""

from dataclasses import dataclass, replace
from pathlib import Path

from sqlmodel import col

from assay.output.folder import OutputFolder
from assay.runs.coordinator import Coordinator, OnProgress, Progress
from assay.runs.driving import require_driver
from assay.runs.launch import Launch, OfSweep
from assay.runs.planning import PlannedSuite, plan_suite, preview_suite
from assay.sweeps.page import render_page
from assay.sweeps.preview import PreviewedSetting, SweepPreview
from assay.sweeps.ranking import rank
from assay.sweeps.results import SettingResult, SweepResults
from assay.sweeps.sweep_file import Setting, SweepFile
from assay_shared.errors import AssayError, ServiceError
from assay_shared.hashing import digest
from assay_shared.ledger import runs
from assay_shared.ledger.tables import Run
from assay_shared.settings import Settings
from assay_shared.suite import Policy
from assay_workers.execution.reporting import read_history
from assay_workers.execution.site import Site
from assay_workers.fingerprint import SOURCE, versions

PAGE, RESULTS = "sweep.html", "sweep.json"


@dataclass(frozen=True)
class Swept:
    results: SweepResults
    folder: Path


def sweep(
    path: str | Path,
    *,
    output: str | Path | None = None,
    overwrite: bool = False,
    on_progress: OnProgress | None = None,
) -> Swept:
    """Run every setting of a sweep, and write their reports and the comparison to one folder.

    Bad input raises InputError before anything runs. A setting that fails does not raise.
    """
    file, settings, folder = _opened(Path(path), output, overwrite)
    with Site.opened(settings) as site:
        every = []
        for setting in file.settings:
            with file.suite(setting) as suite:
                every.append((setting, plan_suite(suite, file.folder, settings, site.store)))
        ended = [_run(site, file, *one, folder, on_progress) for one in every]
        results = _compared(site, file, ended)
    texts = {RESULTS: results.model_dump_json(indent=1), PAGE: render_page(results)}
    folder.write((name, text.encode()) for name, text in texts.items())
    return Swept(results, folder.path)


def dry_run(path: Path, *, output: Path | None = None, overwrite: bool = False) -> SweepPreview:
    """Check all that can be checked without a download, and write nothing."""
    file, settings, _ = _opened(path, output, overwrite)
    previews, estimates = [], []
    for setting in file.settings:
        with file.suite(setting) as suite:
            preview = preview_suite(suite, file.folder, settings)
        previews.append(PreviewedSetting(**vars(setting), id=setting.id, plan=preview))
        estimates += preview.estimates
    return SweepPreview(
        suite=file.base.suite,
        runs_on=preview.runs_on,
        tags=file.base.tags,
        estimates=estimates,
        sweep=file.name,
        settings=previews,
    )


def _opened(
    path: Path, output: str | Path | None, overwrite: bool
) -> tuple[SweepFile, Settings, OutputFolder]:
    file = SweepFile(path)
    whole = Coordinator.new(file.name, output)
    folder, ids = whole.folder, {setting.id for setting in file.settings}
    was_interrupted = {one.name for one in folder.path.glob("*")} <= ids
    folder.require_free(overwrite=overwrite or was_interrupted, also=(PAGE, RESULTS))
    for name in ids:
        OutputFolder(folder.path / name).require_free(overwrite=True)
    return file, whole.settings, folder


def _run(
    site: Site,
    file: SweepFile,
    setting: Setting,
    planned: PlannedSuite,
    folder: OutputFolder,
    on_progress: OnProgress | None,
) -> SettingResult:
    """One at a time, so that each finds in the store what it shares with those before."""
    total = len(file.settings)

    def show(now: Progress) -> None:
        if on_progress:
            on_progress(now._replace(stage=f"{setting.number}/{total} {now.stage or 'waiting'}"))

    coordinator, reused = _take_up(site, file, setting, planned, folder.path / setting.id)
    error: str | None
    try:
        results = coordinator.follow(site, show).results
    except ServiceError:
        raise
    except AssayError as failure:
        status, error, has_report = "failed", str(failure), False
    else:
        causes = (f"{one.unit}: {one.error}" for one in results.failures)
        status, error, has_report = results.status, next(causes, None), True
    return SettingResult(
        **vars(setting),
        id=setting.id,
        run_id=coordinator.run_id,
        status=status,
        reused=reused,
        error=error,
        has_report=has_report,
    )


def _take_up(
    site: Site, file: SweepFile, setting: Setting, planned: PlannedSuite, output: Path
) -> tuple[Coordinator, bool]:
    """The run that had the very same inputs, or else a new one; and whether it is complete."""
    suite, plan = planned.suite, planned.plan
    terms = suite.model_dump(mode="json", include={"suite", "tags", *Policy.model_fields})
    inputs = digest(plan.model_dump(mode="json"), terms, SOURCE, versions(), site.is_fleet)
    coordinator = Coordinator.new(suite.suite, output)
    if file.sweeper.says_it_all(plan):
        with site.ledger.transaction() as ledger:
            same = col(Run.launch)["of_sweep"]["inputs"].as_string() == inputs
            for found in runs.latest(ledger, 1, same):
                if found.status != "completed":
                    require_driver(on_fleet=found.on_fleet)
                    runs.reopen(ledger, ledger.run(found.id, lock=True))
                return replace(coordinator, run_id=found.id), found.status == "completed"
    of_sweep = OfSweep(
        sweep=file.name, setting=setting.id, parameters=list(file.parameters), inputs=inputs
    )
    launch = Launch(output=output.absolute(), import_from=planned.import_from, of_sweep=of_sweep)
    coordinator.create(site, suite, plan, launch)
    return coordinator, False


def _compared(site: Site, file: SweepFile, settings: list[SettingResult]) -> SweepResults:
    found = [
        (setting.number, one)
        for setting in settings
        if setting.status == "completed"
        for one in file.sweeper.entrants(
            read_history(site, setting.run_id), site.store, file.metric
        )
    ]
    ranked = rank((number, one) for number, one in found if not isinstance(one, str))
    return SweepResults(
        sweep=file.name,
        metric=file.metric,
        settings=settings,
        **ranked._asdict(),
        unranked=list(dict.fromkeys(one for _, one in found if isinstance(one, str))),
    )
