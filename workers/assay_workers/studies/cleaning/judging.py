"""Work whose cleaner may ask language models: in the step `judge`, a filter or an anonymizer."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from assay_shared.artifacts import ArtifactStore
from assay_shared.endpoint import Endpoint
from assay_shared.ledger.tables import Pool
from assay_shared.privacy import options_of
from assay_shared.validation import Model
from assay_workers.context import Context
from assay_workers.studies.cleaning.anonymizing import Anonymizing
from assay_workers.studies.cleaning.asking import asker
from assay_workers.studies.placed import PlacedWork

PURPOSE = "judge"


class CleanerWork(PlacedWork):
    anonymizer: Anonymizing | None = None
    """The cleaner's own or, if it has none, the one that screens what its judge is shown."""

    def language_models(self) -> list[Endpoint]:
        judges = [judge for _, recipe in self.recipes() for judge in recipe.judges]
        others = options_of(self.anonymizer.step).language_models() if self.anonymizer else {}
        return [*judges, *others.values()]

    def pool(self) -> Pool:
        return "audit" if self.language_models() else super().pool()

    def once[Result: Model](
        self, store: ArtifactStore, kind: type[Result], compute: Callable[[], Result]
    ) -> tuple[Result, bool]:
        """A model's replies are stored one by one instead, so that none that failed is reused.

        Nor is what `hash` made: no key may depend on the secret, which may have changed.
        """
        if self.language_models() or (self.anonymizer and self.anonymizer.step.name == "hash"):
            return compute(), False
        return super().once(store, kind, compute)

    def judging(self, context: Context, subject: str, outcomes: Counter[str]) -> dict[str, object]:
        """What a step that has a judge is offered."""
        offers: dict[str, object] = {
            "ask_model": asker(context, subject, PURPOSE),
            "model_outcomes": outcomes,
        }
        if self.anonymizer and any(recipe.judges_originals for _, recipe in self.recipes()):
            offers["shown_to_model"] = partial(self.anonymizer.screen, context, subject)
        return offers
