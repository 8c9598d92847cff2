"""Work that may be placed on the gpu pool."""

from typing import Self

from assay_shared.ledger.tables import Pool, Run
from assay_shared.suite import Device
from assay_workers.context import CPU, Context
from assay_workers.devices import hardware, visible_gpus
from assay_workers.studies.study import Work


def usable_gpus(device: Device, run: Run) -> int:
    """`gpu` asks for the gpu pool even if all that it has is a CPU.

    Counting this machine's GPUs starts torch, so ask only where the answer matters.
    """
    if device == "cpu":
        return 0
    gpus = run.gpus if run.on_fleet else len(visible_gpus())
    return gpus if device == "auto" else max(gpus, 1)


class PlacedWork(Work):
    on_gpu_pool: bool = False
    hardware: str = "cpu"
    """Known only to the worker, which fills it in so that the key for reuse covers it."""

    def pool(self) -> Pool:
        return "gpu" if self.on_gpu_pool else "cpu"

    def devices(self, context: Context) -> tuple[str, ...]:
        return context.devices if self.on_gpu_pool else CPU

    def on(self, *devices: str) -> Self:
        return self.model_copy(update={"hardware": hardware(devices)})
