"""Starting a run, here or on a fleet, and following it to its report."""

import logging
import secrets
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from assay.output.folder import OutputFolder
from assay.output.outcome import Outcome, collect
from assay.publishing.hook import publish_if_asked
from assay.runs.driving import drive, hand_over, require_driver
from assay.runs.launch import Launch
from assay.runs.standing import stalls
from assay.search_path import importable
from assay_shared.errors import ServiceError
from assay_shared.ledger.presence import live_workers
from assay_shared.ledger.tables import UNFINISHED, Run
from assay_shared.paths import local_folder
from assay_shared.settings import Settings
from assay_shared.suite import BaseSuite, Policy
from assay_shared.validation import Model
from assay_workers.execution.site import Site
from assay_workers.fingerprint import SOURCE
from assay_workers.report.formats import file_name

_log = logging.getLogger(__name__)


class Progress(NamedTuple):
    stage: str | None
    ended: int
    units: int


OnProgress = Callable[[Progress], None]


def default_folder(name: str, run_id: str) -> Path:
    return Path("assay-output", f"{file_name(Path(name).stem.lower())}-{run_id}")


@dataclass(frozen=True)
class Coordinator:
    """Of one run."""

    settings: Settings
    run_id: str
    folder: OutputFolder

    @classmethod
    def new(cls, name: str, output: str | PathLike[str] | None) -> Coordinator:
        settings = Settings.read()
        if settings.broker_url:
            settings.broker()
        run_id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        folder = local_folder(output) if output else default_folder(name, run_id)
        return cls(settings, run_id, OutputFolder(folder))

    def create(self, site: Site, suite: BaseSuite, plan: Model, launch: Launch) -> None:
        require_driver(on_fleet=site.is_fleet)
        site.store.mark(self.run_id)
        with site.ledger.transaction() as ledger:
            workers = live_workers(ledger) if site.is_fleet else []
            gpus = sum(one.processes for one in workers if one.gpus and one.code == SOURCE)
            run = Run(
                id=self.run_id,
                suite=suite.suite,
                study=suite.study,
                code=SOURCE,
                tags=suite.tags,
                plan=plan.model_dump(mode="json"),
                policy=suite.model_dump(mode="json", include=set(Policy.model_fields)),
                launch=launch.model_dump(mode="json"),
                on_fleet=site.is_fleet,
                gpus=gpus,
                created_at=ledger.now,
            )
            ledger.add([run])

    def detach(self, site: Site) -> None:
        """Have the run go on without this process."""
        run = self._run(site)
        hand_over(site, self.settings, run)
        with site.ledger.transaction() as ledger:
            for stall in stalls(ledger, run, ledger.census(run.id)):
                _log.warning(stall)

    def follow(self, site: Site, on_progress: OnProgress | None) -> Outcome[Any]:
        """See the run to its end, write its output folder, and publish it if its suite asks."""
        run = self._run(site)
        if not run.status:
            with (
                _saying_how_to_go_on(run),
                importable(Launch.of(run).import_from),
                closing(drive(site, self.settings, run)) as ticks,
            ):
                self._watch(site, ticks, on_progress)
        outcome = collect(site, self.run_id, self.folder)
        publish_if_asked(site, run, self.folder)
        return outcome

    def _watch(self, site: Site, ticks: Generator[None], on_progress: OnProgress | None) -> None:
        said: set[str] = set()
        shown_early = False
        for _ in ticks:
            try:
                with site.ledger.transaction() as ledger:
                    run, census = ledger.run(self.run_id), ledger.census(self.run_id)
                    notices = stalls(ledger, run, census)
            except ServiceError:
                if not site.is_fleet:
                    raise
                notices = ["The ledger cannot be reached. The run goes on when it is back."]
            else:
                if run.status:
                    return
                if run.report and not shown_early:
                    shown_early, early = True, collect(site, self.run_id, self.folder)
                    notices.append(f"{early!r}\nThe rest waits for a provider.")
                if on_progress:
                    units = census.of(stage=run.stage)
                    left = census.of(*UNFINISHED, stage=run.stage)
                    on_progress(Progress(run.stage, units - left, units))
            for notice in notices:
                if notice not in said:
                    _log.warning("%s", notice)
            said = set(notices)

    def _run(self, site: Site) -> Run:
        with site.ledger.transaction() as ledger:
            return ledger.run(self.run_id)


@contextmanager
def _saying_how_to_go_on(run: Run) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if run.on_fleet:
            _log.warning("The run goes on. To stop it: assay cancel %s", run.id)
        _log.warning("%s", Launch.model_validate(run.launch).how_to_go_on(run.id))
        raise
