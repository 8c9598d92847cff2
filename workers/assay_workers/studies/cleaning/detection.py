"""Planning what the anonymizers' models read, and what each unit is then handed."""

from collections.abc import Iterator, Mapping

from assay_shared.choice import Choice
from assay_shared.privacy import options_of
from assay_shared.records.cleaning import Draw
from assay_shared.records.privacy import EntitiesRecord, TextsRecord
from assay_workers.studies.cleaning.anonymizing import Anonymizing
from assay_workers.studies.cleaning.damaging import Damage
from assay_workers.studies.cleaning.detect import FindEntities, GatherTexts
from assay_workers.studies.cleaning.plan import Plan
from assay_workers.studies.placed import usable_gpus
from assay_workers.studies.study import History, Planned

Weights = tuple[str | None, str]
"""A model and its revision, as a suite names them."""


class Detection:
    def __init__(self, history: History, plan: Plan) -> None:
        self._plan, self._run = plan, history.run
        # After a resume there may be several, and the latest has every text.
        self._gathered = {(one.model, one.revision): one for one in history.of(TextsRecord)}
        self._read = {(r.model, r.revision, r.shard): r for r in history.of(EntitiesRecord)}
        self._weights = {
            name: _weights(recipe.anonymizer)
            for name, recipe in plan.cleaners.items()
            if recipe.anonymizer
        }

    def gather(self, damages: Mapping[Draw, Damage]) -> Iterator[Planned]:
        """`damages` are of the draws whose cleaner has an anonymizer."""
        for model, revision in dict.fromkeys(self._weights.values()):
            distinct = {
                damage.model_dump_json(): damage
                for draw, damage in damages.items()
                if self._weights[draw.cleaner] == (model, revision)
            }
            if model and distinct:
                draws = list(distinct.values())
                work = GatherTexts(serves=[], model=model, revision=revision, draws=draws)
                work.serves.append(work.job())
                yield Planned(f"gather texts for {model}", work)

    def detect(self) -> Iterator[Planned]:
        for (model, revision), texts in self._gathered.items():
            on_gpu_pool = usable_gpus(self._plan.device, self._run) > 0
            for place, shard in enumerate(texts.shards, 1):
                work = FindEntities(
                    serves=[(model, revision, shard)],
                    model=model,
                    revision=revision,
                    shard=shard,
                    on_gpu_pool=on_gpu_pool,
                )
                yield Planned(f"detect {model} {place}/{len(texts.shards)}", work)

    def missing_model(self, cleaner: str) -> str | None:
        """That of its anonymizer, unless it has read all its texts."""
        model, revision = self._weights.get(cleaner, (None, ""))
        return None if self._records(model, revision) else model

    def anonymizing(self, cleaner: str) -> Anonymizing | None:
        """The cleaner's own anonymizer, or else the suite's first."""
        if not (step := self._plan.cleaner(cleaner).anonymizer or self._plan.first_anonymizer):
            return None
        records = self._records(*_weights(step))
        return Anonymizing(
            step=step,
            pinned=records[0].pinned if records else None,
            candidates=[record.candidates for record in records],
        )

    def _records(self, model: str | None, revision: str) -> list[EntitiesRecord]:
        """One for each shard, or none."""
        if not model or not (texts := self._gathered.get((model, revision))):
            return []
        keys = [(model, revision, shard) for shard in texts.shards]
        return [self._read[key] for key in keys] if self._read.keys() >= set(keys) else []


def _weights(step: Choice) -> Weights:
    options = options_of(step)
    return options.model, options.revision
