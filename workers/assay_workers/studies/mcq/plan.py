"""An mcq suite with its questions drawn and its modes spelled out. The ledger keeps it."""

from assay_shared.endpoint import Endpoint
from assay_shared.mcq.suite import Reference
from assay_shared.records.mcq import Entry, Mode
from assay_shared.validation import Model
from assay_workers.studies.mcq.prepare import PrepareQuestions


class PlannedQuestions(Model):
    origin: str
    """A file's name or a Hub id, for people to read."""
    prepare: PrepareQuestions


class PlannedEntry(Model):
    mode: Mode
    endpoint: Endpoint

    @property
    def entry(self) -> Entry:
        return Entry(self.endpoint.name, self.mode)


class McqPlan(Model):
    datasets: dict[str, PlannedQuestions]
    entries: list[PlannedEntry]
    grader: Endpoint | None
    references: list[Reference]
    """Each names its mode."""
    seed: int
    shuffle: bool


def unit_name(dataset: str, entry: Entry) -> str:
    return f"answer {dataset} {entry.model} {entry.mode}"
