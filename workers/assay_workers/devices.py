"""The GPUs that this process may use."""

import os
import shutil
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple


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
    return [Gpu(id.strip(), torch.cuda.get_device_name(n)) for n, id in enumerate(ids)]
