"""Starting a run, here or on a fleet, and collecting its report."""

import json
import logging
import secrets
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from assay.display import outcome_html, outcome_text
from assay.output import MEASUREMENTS, OutputFolder
from assay_shared.errors import AssayError
from assay_shared.ledger.tables import Run
from assay_shared.records import Envelope
from assay_shared.results import Results
from assay_shared.settings import Settings
from assay_shared.suite import Suite
from assay_workers.execution import embedded
from assay_workers.execution.site import Site
from assay_workers.fingerprint import SOURCE
from assay_workers.report.formats import file_name
from assay_workers.studies.cleaning.plan import Plan

_PATIENCE_SECONDS = 10

_log = logging.getLogger(__name__)


class Progress(NamedTuple):
    stage: str | None
    ended: int
    units: int


OnProgress = Callable[[Progress], None]


@dataclass(frozen=True, repr=False)
class Outcome:
    """A run that has ended."""

    results: Results
    folder: Path

    @property
    def ok(self) -> bool:
        """No unit failed, and neither did the gate."""
        gate = self.results.gate
        return self.results.status == "completed" and (gate is None or gate.passed)

    def __repr__(self) -> str:
        return outcome_text(self.results, self._closing_lines())

    def _repr_html_(self) -> str:
        return outcome_html(self.results, self._closing_lines())

    def _closing_lines(self) -> list[str]:
        return [f"Report: {self.folder / 'report.html'}"]


class Coordinator:
    """Of one run."""

    def __init__(self, name: str, output: str | Path | None) -> None:
        self.settings = Settings.read()
        if self.settings.broker_url:
            self.settings.broker()
        self.run_id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        default = Path("assay-output", f"{file_name(Path(name).stem.lower())}-{self.run_id}")
        self.folder = OutputFolder(Path(output).expanduser() if output else default)

    @contextmanager
    def open_site(self) -> Iterator[Site]:
        site = Site.open(self.settings)
        with closing(site.ledger):
            yield site

    def run(self, site: Site, suite: Suite, plan: Plan, on_progress: OnProgress | None) -> Outcome:
        ticks = self._drive(site)
        with site.ledger.transaction() as ledger:
            stored = plan.model_dump(mode="json")
            run = Run(
                id=self.run_id,
                suite=suite.suite,
                study=suite.study,
                code=SOURCE,
                tags=suite.tags,
                plan=stored,
                created_at=ledger.now,
            )
            ledger.add([run])
        with closing(ticks):
            self._follow(site, ticks, on_progress)
        return self._collect(site)

    def _drive(self, site: Site) -> Generator[None, None, None]:
        if not site.is_fleet:
            return embedded.drive(site, self.run_id, self.settings.cores())

        from assay_workers.execution import celery_app

        celery_app.require_broker()
        return celery_app.drive(self.run_id)

    def _follow(self, site: Site, ticks: Iterator[None], on_progress: OnProgress | None) -> None:
        warn_at = time.monotonic() + _PATIENCE_SECONDS
        for _ in ticks:
            with site.ledger.transaction() as ledger:
                stage, status = ledger.standing(self.run_id)
                counts = ledger.count_units(self.run_id, stage)
            if status:
                return
            if stage is None and time.monotonic() > warn_at:
                _log.warning(
                    "No worker has taken the run yet. Start one with: assay worker --pool cpu"
                )
                warn_at = float("inf")
            if on_progress:
                ended = counts.total() - counts["pending"] - counts["running"]
                on_progress(Progress(stage, ended, counts.total()))

    def _collect(self, site: Site) -> Outcome:
        with site.ledger.transaction() as ledger:
            run, records = ledger.run(self.run_id), ledger.records(self.run_id)
        if run.error:
            raise AssayError(f"Run {run.id} failed. {run.error}")
        lines = []
        for record in records:
            envelope = Envelope(
                schema_version=record.schema_version, run_id=run.id, tags=run.tags, time=record.time
            )
            lines.append(json.dumps(envelope.model_dump(mode="json") | record.body) + "\n")
        files = {name: site.store.get(artifact) for name, artifact in run.report.items()}
        results = Results.model_validate_json(files["results.json"])
        for name in results.review_files:
            if not self.folder.may_write(name):  # It holds the answers that were asked for.
                del files[name]
        self.folder.write([*files.items(), (MEASUREMENTS, "".join(lines).encode())])
        return Outcome(results, self.folder.path)
