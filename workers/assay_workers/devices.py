"""The GPUs that this process may use, and how work shares them."""

import gc
import logging
import os
import shutil
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

from assay_shared.errors import AssayError

_log = logging.getLogger(__name__)
_locks: dict[str, threading.RLock] = {}


class Gpu(NamedTuple):
    id: str
    """What stands for it in CUDA_VISIBLE_DEVICES."""
    name: str


@cache
def visible_gpus() -> list[Gpu]:
    """In torch's order. A machine without the driver is spared the second that torch takes."""
    if not (shutil.which("nvidia-smi") and find_spec("torch")):
        return []

    import torch

    count, listed = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    ids = listed.split(",")[:count] if listed else map(str, range(count))
    try:
        return [Gpu(id.strip(), torch.cuda.get_device_name(n)) for n, id in enumerate(ids)]
    except RuntimeError as error:  # A card is counted even if its driver is too old for torch.
        _log.warning("The GPUs are not used, since torch cannot start CUDA: %s", error)
        return []


def hardware(devices: Sequence[str]) -> str:
    """What a record calls torch's devices: `cpu`, a card's name, or `2 x` that."""
    if tuple(devices) == ("cpu",):
        return "cpu"

    import torch

    cards = Counter(map(torch.cuda.get_device_name, devices))
    return " + ".join(name if count == 1 else f"{count} x {name}" for name, count in cards.items())


def lock(device: str) -> threading.RLock:
    """For a thread that needs a device's random numbers, or a model on it, to itself.

    Loading a model takes the CPU's, after any other: it draws from the CPU's generator, and
    changes torch's defaults while it lasts.
    """
    return _locks.setdefault(device, threading.RLock())


def within_memory[Result](attempt: Callable[[int], Result], size: int, remedy: str) -> Result:
    """Call `attempt` with how much it may do at once, which halves whenever memory runs out."""
    import torch

    while True:
        with suppress(torch.OutOfMemoryError):
            return attempt(size)
        # Only now is the traceback gone, which held the attempt's tensors.
        gc.collect()
        torch.cuda.empty_cache()
        if size <= 1:
            raise AssayError(f"The GPU ran out of memory, even for one at a time. {remedy}")
        size = (size + 1) // 2
