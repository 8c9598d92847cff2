"""The built-in cleaners that `evidence` is measured against."""

from assay_shared.choice import Choice
from assay_workers.options import EmbeddingModel


def none() -> list[Choice]:
    return []


def keep_first() -> list[Choice]:
    """The classic protocol's cleaner. Among conflicting labels, row order decides."""
    return [Choice.of("validate"), Choice.of("exact_duplicates", across_labels=True)]


def drop_conflicts() -> list[Choice]:
    return [Choice.of("validate"), Choice.of("vote", unanimous=True)]


def majority() -> list[Choice]:
    return [Choice.of("validate"), Choice.of("vote")]


def cleanlab(*, embeddings: EmbeddingModel | None = None) -> list[Choice]:
    return [*keep_first(), Choice.of("cleanlab_issues", embeddings=embeddings)]
