"""The default cleaner. docs/evidence.md says how it works, and where it does not."""

from assay_shared.choice import Choice
from assay_workers.options import EmbeddingModel


def evidence(*, embeddings: EmbeddingModel | None = None) -> list[Choice]:
    """Each step needs something that the next one removes.

    Boilerplate is known by its repeats, and conflicts are settled with their votes. Copies go
    before labels are judged, or a wrong label would be vouched for by its own twin.
    """
    return [
        Choice.of("validate"),
        Choice.of("junk"),
        Choice.of("resolve_conflicts", embeddings=embeddings),
        Choice.of("thin_near_duplicates"),
        Choice.of("repair_labels", embeddings=embeddings),
    ]
