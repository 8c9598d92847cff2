"""How a cleaning suite is planned and previewed, and its results shown."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from assay.studies.front import TEST_FIGURES, Front, Section
from assay.studies.preview import Preview
from assay.terminal import say, show_table, show_tables, show_verdicts
from assay_shared.artifacts import ArtifactStore
from assay_shared.cleaning.results import Results
from assay_shared.cleaning.suite import Protocol, Suite
from assay_shared.errors import under
from assay_shared.privacy import options_of
from assay_shared.records.cleaning import OfArm
from assay_shared.suite import Dataset
from assay_shared.validation import Model
from assay_workers.report.table import Table
from assay_workers.studies.cleaning.plan import Plan, PlannedArm
from assay_workers.studies.cleaning.planning import make_plan
from assay_workers.studies.cleaning.report import audit_tables, privacy_tables, prose, tables
from assay_workers.studies.cleaning.report.render import render

if TYPE_CHECKING:
    from assay.comparing.sides import Comparer
    from assay.sweeps.ranking import Sweeper

_ARM = "dataset defects cleaner"
_PUBLISHED = {
    "datasets": Section("name", "train_rows test_rows"),
    "arms": Section(
        f"{_ARM} probe",
        "rows.mean accuracy.mean accuracy.std macro_f1.mean macro_f1.std train_seconds.mean",
    ),
    "comparisons": Section(f"{_ARM} baseline probe metric", f"seeds {TEST_FIGURES} verdict"),
    "audits": Section(f"{_ARM} name", "requested scored mean_score cost_usd"),
}


class PreviewedDataset(Model):
    """The counts are null for a dataset on the Hub, which is not downloaded."""

    name: str
    origin: str
    train_rows: int | None = None
    test_rows: int | None = None
    classes: int | None = None
    notes: list[str]


class PreviewedArm(OfArm):
    probe: str
    seeds: list[int]


class CleaningPreview(Preview):
    protocol: Protocol
    datasets: list[PreviewedDataset]
    arms: list[PreviewedArm]
    draws: int
    fits: int
    secret_problem: str | None

    def _show_plan(self) -> None:
        for dataset in self.datasets:
            size = ""
            if dataset.classes == 0:
                size = f": {dataset.train_rows:,} rows"
            elif dataset.train_rows:
                size = f": {dataset.train_rows:,} training and {dataset.test_rows:,} test rows"
                size += f" in {dataset.classes:,} classes"
            say(
                f"{dataset.name}, from {dataset.origin}{size}.",
                *(f"  {note}" for note in dataset.notes),
            )
        rows = [
            [arm.dataset, arm.defects, arm.cleaner, arm.probe, str(len(arm.seeds))]
            for arm in self.arms
        ]
        show_table(["dataset", "defects", "cleaner", "probe", "seeds"], rows, names=4)
        say(f"{self.draws:,} draws and {self.fits:,} fits would run on {self.runs_on}.")
        if self.secret_problem:
            say(f"It cannot run yet: {self.secret_problem}", style="yellow")


class Cleaning(Front[Suite, Plan, Results]):
    results = Results
    published = _PUBLISHED
    plan = staticmethod(make_plan)
    render = staticmethod(render)

    def preview(self, suite: Suite, plan: Plan, store: ArtifactStore, /, **common: Any) -> Preview:
        from assay_workers.studies.cleaning.estimates import estimate_models

        return CleaningPreview(
            **common,
            protocol=plan.protocol,
            datasets=list(_datasets(suite, plan, store)),
            arms=[
                PreviewedArm(**planned.arm._asdict(), probe=probe, seeds=seeds)
                for planned in plan.arms
                for probe, seeds in _by_probe(plan, planned).items()
            ],
            draws=len(plan.draws()),
            fits=len(plan.fits()),
            secret_problem=_secret_problem(plan),
            estimates=list(estimate_models(plan, store)),
        )

    def show(self, results: Results) -> None:
        for dataset in results.datasets:
            say(*(f"{dataset.name}: {note}" for note in dataset.notes))
        scores = tables.scores(results)
        show_table(scores.header[:-2], [row[:-2] for row in scores.rows], scores.names)
        shown = (tables.summary, tables.leakage, audit_tables.audits, audit_tables.judged)
        show_tables(*(make(results) for make in (*shown, privacy_tables.leaks)))
        show_verdicts(results)
        if reused := sum(arm.reused_fits for arm in results.arms):
            fits = sum(len(arm.seeds) for arm in results.arms)
            say(f"{reused:,} of {fits:,} fits were reused, being identical to others.", style="dim")

    def summary(self, results: Results) -> tuple[list[str], Table]:
        verdicts = [" ".join([one.sentence, *one.caveats]) for one in results.headlines]
        table = privacy_tables.leaks if results.privacy else tables.scores
        return [*verdicts, *prose.alerts(results)], table(results)

    def comparer(self) -> Comparer:
        from assay.studies.cleaning.comparing import COMPARER

        return COMPARER

    def sweeper(self) -> Sweeper:
        from assay.studies.cleaning.sweeping import SWEEPER

        return SWEEPER

    def meets_gate(self, results: Results) -> bool:
        return results.gate is None or results.gate.passed

    def files_to_fill_in(self, results: Results) -> Iterable[str]:
        return results.review_files


def _secret_problem(plan: Plan) -> str | None:
    from assay_workers.privacy.secret import secret_problem

    steps = filter(None, (recipe.anonymizer for recipe in plan.cleaners.values()))
    return next(filter(None, (secret_problem(options_of(step)) for step in steps)), None)


def _by_probe(plan: Plan, planned: PlannedArm) -> dict[str, list[int]]:
    if plan.datasets[planned.arm.dataset].has_labels:
        return planned.seeds
    return {"none": sorted({seed for seeds in planned.seeds.values() for seed in seeds})}


def _datasets(suite: Suite, plan: Plan, store: ArtifactStore) -> Iterator[PreviewedDataset]:
    places = {dataset.name: place for place, dataset in enumerate(suite.datasets)}
    for name, planned in plan.datasets.items():
        if isinstance(planned.prepare.source, Dataset):
            notes = ["Its splits and columns are checked when it is downloaded."]
            yield PreviewedDataset(name=name, origin=planned.origin, notes=notes)
            continue
        with under("datasets", places[name]):
            [facts] = planned.prepare.records(store)
        yield PreviewedDataset(
            name=name,
            origin=planned.origin,
            train_rows=facts.train.rows,
            test_rows=facts.test_rows,
            classes=len(facts.classes),
            notes=facts.notes,
        )


FRONT = Cleaning()
