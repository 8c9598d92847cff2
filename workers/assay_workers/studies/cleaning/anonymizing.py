"""An anonymizer as a unit runs it: as a step, or as a screen between rows and a language model."""

from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from assay_shared.choice import Choice
from assay_shared.privacy import Redact, options_of
from assay_shared.validation import Model
from assay_workers.context import Context
from assay_workers.studies.cleaning.asking import asker

if TYPE_CHECKING:
    from assay_workers.privacy.anonymize import Tools


class Anonymizing(Model):
    step: Choice
    pinned: str | None
    """The revision of its model that the stage `detect` loaded."""
    candidates: list[str]

    def tools(self, context: Context, subject: str) -> Tools:
        from assay_workers.privacy.anonymize import Tools

        entities_in = partial(self._entities_in, context)
        return Tools(entities_in=entities_in, ask_for=partial(asker, context, subject))

    def screen(self, context: Context, subject: str, texts: pl.Series) -> pl.Series:
        """What a language model may be shown of the texts: null where one is withheld."""
        from assay_workers.privacy.anonymize import anonymize

        options = options_of(self.step).without_evaluation()
        if not options.hides_values:
            options = Redact.model_construct(**dict(options))
        return anonymize(texts, options, self.tools(context, subject)).texts

    def _entities_in(self, context: Context, texts: pl.Series) -> pl.DataFrame:
        from assay_workers.privacy.candidates import Candidates

        options = options_of(self.step)
        assert options.model
        if not (pinned := self.pinned):
            from assay_workers.models.pretrained import pin_revision

            pinned = pin_revision(options.model, options.revision)["revision"]
        model = Candidates(context.store, options.model, pinned, context.devices[0])
        return model.of(texts, self.candidates)
