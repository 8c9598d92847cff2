"""A fluency suite with its files read and its models pinned. The ledger keeps it.

What comes after the suite's `stop_after` is left out, so the later stages find nothing to do.
"""

from assay_shared.fluency.building import Building, SplitSizes
from assay_shared.fluency.evaluators import Training
from assay_shared.fluency.results import CorpusResult
from assay_shared.fluency.suite import Stage
from assay_shared.fluency.workflows import ORIGINALS, Workflow
from assay_shared.records.fluency import Cases, PanelName, Texts
from assay_shared.suite import Device
from assay_shared.validation import Model
from assay_workers.fluency.edits.catalogue import Catalogue
from assay_workers.studies.recipe import Recipe

MAX_LAYERS = 5
"""Each has stages of its own, since its workflows wait for the layer before."""


class PlannedWorkflow(Model):
    workflow: Workflow
    """Its `unimorph` is an artifact."""
    catalogue: Catalogue | None
    """Given for edits by a model."""
    layer: int
    """The deepest that it makes."""


class PlannedEvaluator(Model):
    dataset: str
    training: Training


class FluencyPlan(Model):
    corpora: list[CorpusResult]
    originals: Texts | None
    workflows: dict[str, PlannedWorkflow]
    split: SplitSizes | None
    scorers: dict[str, Recipe]
    datasets: dict[str, Building]
    evaluators: dict[str, PlannedEvaluator]
    baselines: dict[str, Recipe]
    panels: dict[PanelName, dict[str, Cases]]
    max_rows: int | None
    stop_after: Stage
    seed: int
    device: Device

    def most_candidates(self) -> dict[str, int]:
        """By workflow, if no edit fails. The originals come first."""
        counts = {ORIGINALS: self.originals.rows} if self.originals else {}
        for name, planned in self.workflows.items():
            workflow = planned.workflow
            parents = sum(counts[parent] for parent in set(workflow.parents))
            counts[name] = min(parents, workflow.sample or parents) * workflow.per_parent
        return counts
