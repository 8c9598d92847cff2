"""Whether a stage's fits of `bag` go to the gpu pool, and in which units.

The figures for a GPU are estimates, not measurements. docs/gpu.md states them.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil
from typing import Any, NamedTuple

from assay_shared.records.cleaning import DatasetRecord, HygieneRecord
from assay_shared.suite import Device
from assay_workers.studies.cleaning.fit import Fit
from assay_workers.studies.cleaning.fit_bags import FitBags
from assay_workers.studies.cleaning.plan import Plan
from assay_workers.studies.placed import usable_gpus
from assay_workers.studies.study import History, Planned

_MOST_FITS, _MOST_BYTES = 128, 4e9
_BATCH, _CHARACTERS_PER_TOKEN = 64, 4
_BYTES_PER_WORD, _BYTES_PER_TOKEN, _BYTES_PER_ROW_AND_EPOCH = 1024, 8, 12

# What one core spends on a row in each epoch.
_SECONDS_PER_CHARACTER, _SECONDS_PER_CLASS = 5e-9, 1e-8
_CORES_PER_GPU = 4
_GPU_START_SECONDS, _GPU_STEP_SECONDS, _GPU_SPEED_IN_CORES = 5.0, 6e-4, 10


class _Sized(NamedTuple):
    fit: Fit
    steps: int
    core_seconds: float
    bytes: int


def pack_bags(history: History, planned: list[Planned]) -> list[Planned]:
    """All of them go or none, so that the arms of a comparison are trained by one engine."""
    bags = {
        place: work
        for place, (_, work) in enumerate(planned)
        if isinstance(work, Fit) and _is_bag(work)
    }
    if not bags:
        return planned
    device = _chosen_earlier(history) or Plan.model_validate(history.run.plan).device
    groups = _by_dataset(history, list(bags.values()))
    on_cpus = sum(one.core_seconds for alike in groups for one in alike) / _CORES_PER_GPU
    if device == "auto" and on_cpus < _GPU_START_SECONDS:
        return planned
    if not (gpus := usable_gpus(device, history.run)):
        return planned
    packs = [pack for alike in groups for pack in _split(alike, gpus)]
    if device == "auto" and on_cpus / gpus < _seconds_on_gpus(packs, gpus):
        return planned
    units = [_unit(pack, f"{place + 1}/{len(packs)}") for place, pack in enumerate(packs)]
    return units + [one for place, one in enumerate(planned) if place not in bags]


def _chosen_earlier(history: History) -> Device | None:
    for unit in history.earlier:
        if unit.kind == FitBags.__name__:
            return "gpu"
        if unit.kind == Fit.__name__ and _is_bag(Fit.model_validate(unit.inputs)):
            return "cpu"
    return None


def _is_bag(fit: Fit) -> bool:
    return fit.probe.steps[0].name == "bag"


def _by_dataset(history: History, fits: list[Fit]) -> list[list[_Sized]]:
    datasets = {record.dataset: record for record in history.of(DatasetRecord)}
    rows = {record.draw: record.hygiene.kept.rows for record in history.of(HygieneRecord)}
    groups = defaultdict(list)
    for fit in fits:
        draw, probe = fit.serves[0]
        groups[draw.dataset, probe].append(_size(fit, rows[draw], datasets[draw.dataset]))
    return list(groups.values())


def _size(fit: Fit, rows: int, dataset: DatasetRecord) -> _Sized:
    options: dict[str, Any] = fit.probe.steps[0].options
    epochs, length, classes = options["epochs"], dataset.median_length, len(dataset.classes)
    tokens = (rows + dataset.test_rows) * (length // _CHARACTERS_PER_TOKEN + 1)
    return _Sized(
        fit,
        steps=epochs * ceil(rows / _BATCH),
        core_seconds=epochs
        * rows
        * (length * _SECONDS_PER_CHARACTER + classes * _SECONDS_PER_CLASS),
        bytes=_BYTES_PER_WORD * (min(options["max_tokens"], tokens) + classes)
        + _BYTES_PER_TOKEN * tokens
        + _BYTES_PER_ROW_AND_EPOCH * rows * epochs,
    )


def _split(fits: list[_Sized], gpus: int) -> Iterator[list[_Sized]]:
    """Even packs, as many for each GPU. Neighbours share a sample, so they stay together."""
    most = min(_MOST_FITS, max(1, int(_MOST_BYTES / max(one.bytes for one in fits))))
    count = min(len(fits), gpus * ceil(len(fits) / (most * gpus)))
    for place in range(count):
        yield fits[place * len(fits) // count : (place + 1) * len(fits) // count]


def _seconds_on_gpus(packs: list[list[_Sized]], gpus: int) -> float:
    """A pack takes as long as launching its steps or computing them, whichever is slower."""
    work = [sum(one.core_seconds for one in pack) for pack in packs]
    seconds = [
        max(_GPU_STEP_SECONDS * max(one.steps for one in pack), core_seconds / _GPU_SPEED_IN_CORES)
        for pack, core_seconds in zip(packs, work, strict=True)
    ]
    return _GPU_START_SECONDS + max(sum(seconds) / gpus, *seconds)


def _unit(pack: list[_Sized], number: str) -> Planned:
    # The pool is part of each fit's key, and so tells this engine's results from the kernel's.
    fits = [one.fit.model_copy(update={"on_gpu_pool": True}) for one in pack]
    draw, probe = fits[0].serves[0]
    work = FitBags(serves=[served for fit in fits for served in fit.serves], fits=fits)
    return Planned(f"fit {draw.dataset} {probe} x{len(fits)} (pack {number})", work)
