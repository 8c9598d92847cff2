"""What a run would do: the answer to `--dry-run`."""

from typing import Literal

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import under
from assay_shared.results import OfArm
from assay_shared.suite import Dataset, Protocol, Suite, Tags
from assay_shared.validation import Model
from assay_workers.studies.cleaning.plan import Plan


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


class Preview(Model):
    suite: str
    runs_on: Literal["this machine", "the fleet"]
    tags: Tags
    protocol: Protocol
    datasets: list[PreviewedDataset]
    arms: list[PreviewedArm]
    draws: int
    fits: int


def preview(suite: Suite, plan: Plan, store: ArtifactStore, *, on_fleet: bool) -> Preview:
    places = {dataset.name: place for place, dataset in enumerate(suite.datasets)}
    datasets = []
    for name, planned in plan.datasets.items():
        if isinstance(planned.prepare.source, Dataset):
            notes = ["Its splits and columns are checked when it is downloaded."]
            datasets.append(PreviewedDataset(name=name, origin=planned.origin, notes=notes))
            continue
        with under("datasets", places[name]):
            [facts] = planned.prepare.records(store)
        counts = {
            "train_rows": facts.train.rows,
            "test_rows": facts.test_rows,
            "classes": len(facts.classes),
        }
        datasets.append(
            PreviewedDataset(name=name, origin=planned.origin, notes=facts.notes, **counts)
        )
    return Preview(
        suite=suite.suite,
        runs_on="the fleet" if on_fleet else "this machine",
        tags=suite.tags,
        protocol=plan.protocol,
        datasets=datasets,
        arms=[
            PreviewedArm(**planned.arm._asdict(), probe=probe, seeds=seeds)
            for planned in plan.arms
            for probe, seeds in planned.seeds.items()
        ],
        draws=len(plan.draws()),
        fits=len(plan.fits()),
    )
