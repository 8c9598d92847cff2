"""Work whose cleaner may have the step `judge`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from assay_shared.artifacts import ArtifactStore, Result
from assay_shared.endpoint import Endpoint
from assay_shared.ledger.tables import Pool
from assay_workers.context import Context
from assay_workers.language_models.messages import Check, Reply, Request
from assay_workers.studies.placed import PlacedWork

PURPOSE = "judge"


class CleanerWork(PlacedWork):
    def asks_a_model(self) -> bool:
        return any(recipe.asks_a_model for _, recipe in self.recipes())

    def pool(self) -> Pool:
        return "audit" if self.asks_a_model() else super().pool()

    def once(
        self, store: ArtifactStore, kind: type[Result], compute: Callable[[], Result]
    ) -> tuple[Result, bool]:
        """A judge's replies are stored one by one instead, so that none that failed is reused."""
        return (compute(), False) if self.asks_a_model() else super().once(store, kind, compute)


@dataclass(frozen=True)
class Judging:
    """What the step is offered for one draw."""

    context: Context
    subject: str
    outcomes: Counter[str] = field(default_factory=Counter)

    def offers(self) -> dict[str, object]:
        return {"ask_model": self._ask, "model_outcomes": self.outcomes}

    def _ask(self, endpoint: Endpoint, requests: Sequence[Request], valid: Check) -> list[Reply]:
        from assay_workers.language_models.client import ask

        return ask(self.context, endpoint, requests, PURPOSE, subject=self.subject, valid=valid)


def subject(dataset: str, defects: str | None, cleaner: str) -> str:
    """What usage records say that requests were about. The whole file has no defects."""
    return f"{dataset} {defects}/{cleaner}" if defects else f"all of {dataset} {cleaner}"
