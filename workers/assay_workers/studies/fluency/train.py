"""Unit `train`: one evaluator, from the last checkpoint that the store has of it."""

import time

from assay_shared.choice import Choice
from assay_shared.errors import ServiceError
from assay_shared.fluency.evaluators import Training
from assay_shared.records.fluency import Checkpoint, CheckpointRecord
from assay_shared.validation import Model
from assay_workers.context import Context
from assay_workers.devices import lock
from assay_workers.registry import SCORERS
from assay_workers.studies.fluency.stored import as_folder, store_folder
from assay_workers.studies.placed import PlacedWork


class Trained(Model):
    """Stored anew at each checkpoint, under the job's key."""

    checkpoints: list[Checkpoint]
    state: str | None
    """The optimizer's. Null once training has ended."""


class Train(PlacedWork):
    serves: list[str]
    training: Training
    rows: str
    seed: int

    def run(self, context: Context) -> list[CheckpointRecord]:
        model = Choice.of("evaluator", model=self.training.model, revision=self.training.revision)
        pinned = self.training.model_copy(update=SCORERS.pin(model).options)
        here = self.on(*self.devices(context)).model_copy(update={"training": pinned})
        earlier = context.store.recall(here.key(), Trained)
        if earlier and earlier.state is None:
            checkpoints, reused = earlier.checkpoints, True
        else:
            with lock(self.devices(context)[0]):  # Or its time would include another's training.
                checkpoints, reused = here._train(context, earlier), False
        return [
            CheckpointRecord(**dict(checkpoint), evaluator=name, reused=reused or place > 0)
            for place, name in enumerate(self.serves)
            for checkpoint in checkpoints
        ]

    def _train(self, context: Context, earlier: Trained | None) -> list[Checkpoint]:
        from assay_workers.fluency import training

        store, since = context.store, time.perf_counter()
        checkpoints = list(earlier.checkpoints) if earlier else []

        def keep(made: training.Checkpoint) -> None:
            nonlocal since
            seconds, files = time.perf_counter() - since, store_folder(made.folder, store)
            state = files.pop(training.STATE, None)
            facts = {name: getattr(made, name) for name in ("step", "steps", "examples", "loss")}
            checkpoints.append(
                Checkpoint(**facts, seconds=seconds, device=self.hardware, files=files)
            )
            store.keep(self.key(), Trained(checkpoints=checkpoints, state=state))
            if context.abandoned.is_set():
                raise ServiceError("The unit was cancelled or taken over, so training stopped.")
            since = time.perf_counter()

        last = {}
        if earlier and earlier.state:
            last = checkpoints[-1].files | {training.STATE: earlier.state}
        with as_folder(last, store) as folder:
            training.train(
                store.get_table(self.rows),
                self.training,
                keep,
                seed=self.seed,
                devices=self.devices(context),
                resume=folder if last else None,
            )
        return checkpoints
