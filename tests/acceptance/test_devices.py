"""Where a suite's work goes, and what its records and keys say of that."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from assay_workers.studies import placed
from assay_workers.studies.cleaning import packing
from assay_workers.studies.cleaning.fit_bags import FitBags
from assay_workers.studies.cleaning.stages import Planner
from assay_workers.studies.cleaning.study import STUDY
from assay_workers.studies.study import merge_identical
from tests.encoders import colours, write_encoder
from tests.suites import accuracies, records, submit

PLUGINS = """
import numpy as np

def offered(rows, *, device):
    assert device == "cpu"
    return rows

def own(rows, *, device: str):
    assert device == "phone"
    return rows

def guess(problem, *, device):
    return np.zeros(len(problem.test), int)
"""


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """Runs a suite, then plans one of its stages again as if it had other settings."""
    histories, begin = [], Planner.__init__

    def record(planner, history):
        histories.append(history)
        begin(planner, history)

    def run(**keys):
        with monkeypatch.context() as patch:
            patch.setattr(Planner, "__init__", record)
            submit(tmp_path, device="cpu", **keys)

        def again(stage, device, gpus, earlier=()):
            run = SimpleNamespace(
                plan=histories[-1].run.plan | {"device": device}, gpus=gpus, on_fleet=True
            )
            history = replace(histories[-1], run=run, earlier=earlier)
            return STUDY.pack(history, merge_identical(STUDY.plan(stage, history)))

        return again

    return run


def on_gpus(planned):
    return {name for name, work in planned if work.pool() == "gpu"}


def test_only_what_can_use_a_device_goes_to_the_gpu_pool(tmp_path, plan):
    (tmp_path / "on_device.py").write_text(PLUGINS)
    cleaners = ["evidence", "on_device:offered", {"name": "on_device:own", "device": "phone"}]
    again = plan(seeds=[1], cleaners=cleaners, probes=["linear", "on_device:guess"])
    assert len(records(tmp_path / "out", "fit")) == 8
    for device, gpus in [("gpu", 0), ("auto", 1)]:
        assert on_gpus(again("clean", device, gpus)) == {
            "dispute small on_device:offered",
            "clean small seed 1 none/on_device:offered",
        }
        assert {name.split()[-1] for name in on_gpus(again("fit", device, gpus))} == {
            "on_device:guess"
        }
    for device, gpus in [("cpu", 1), ("auto", 0)]:
        assert not on_gpus(again("clean", device, gpus) + again("fit", device, gpus))


def test_bag_is_packed_for_each_gpu_and_under_auto_only_if_that_is_faster(plan, monkeypatch):
    again = plan(seeds=7, probes=["bag", "linear"])
    single = again("fit", "cpu", 3)
    packed = again("fit", "gpu", 3)
    packs = [work for _, work in packed if isinstance(work, FitBags)]
    sizes = [len(pack.fits) for pack in packs]
    assert len(sizes) == 3
    assert max(sizes) - min(sizes) <= 1
    assert packed[0].name == f"fit small bag x{sizes[0]} (pack 1/3)"
    assert len(on_gpus(packed)) == 3
    served = [
        Counter(one for _, work in units for one in work.serves) for units in (single, packed)
    ]
    assert served[0] == served[1]

    assert not on_gpus(again("fit", "auto", 1))
    packed_before = [SimpleNamespace(kind="FitBags")]
    assert on_gpus(again("fit", "auto", 1, packed_before))  # A resumed run keeps its engine.
    monkeypatch.setattr(packing, "_SECONDS_PER_CHARACTER", 1e-4)  # As if each fit took a minute.
    assert len(on_gpus(again("fit", "auto", 1))) == 1
    single_before = [SimpleNamespace(kind="Fit", inputs=single[0].work.model_dump())]
    assert not on_gpus(again("fit", "auto", 1, single_before))
    monkeypatch.setattr(packing, "_MOST_BYTES", 1)
    assert len(on_gpus(again("fit", "gpu", 1))) == sum(sizes)


def fits(folder, **keys):
    results = submit(folder, **keys).results
    assert results.status == "completed", results.failures
    return results, [one for one in records(folder / "out", "fit") if one["cleaner"] == "none"]


def test_a_packed_fit_is_reused_in_any_company_but_not_across_engines_or_cards(
    tmp_path, monkeypatch
):
    kernel, _ = fits(tmp_path, device="cpu", cleaners=["validate"], seeds=[1, 2])
    stacked, made = fits(tmp_path, device="gpu", cleaners=["validate"], seeds=[1, 2])
    assert [(one["device"], one["reused"]) for one in made] == [("cpu", False)] * 2
    for arm, values in accuracies(kernel).items():
        assert accuracies(stacked)[arm] == pytest.approx(values, abs=0.01)

    _, made = fits(tmp_path, device="gpu", seeds=[2, 3])
    assert {one["seed"]: one["reused"] for one in made} == {2: True, 3: False}

    monkeypatch.setattr(placed, "hardware", lambda _: "Some Card")
    _, made = fits(tmp_path, device="gpu", seeds=[2, 3])
    assert [(one["device"], one["reused"]) for one in made] == [("Some Card", False)] * 2


def test_a_transformer_s_fit_is_reused_until_the_model_changes(tmp_path, monkeypatch):
    # As on a fleet, where the coordinator need not see the workers' folders.
    monkeypatch.setattr("assay_workers.studies.recipe._names_a_file", lambda _: False)
    colours(90).write_csv(tmp_path / "train.csv")
    probe = {"name": "transformer", "model": str(tmp_path / "encoder"), "epochs": 1}
    reused = []
    for weights in (0, 0, 1):
        write_encoder(probe["model"], seed=weights)
        _, [made] = fits(tmp_path, device="gpu", seeds=[1], probes=[probe])
        reused.append(made["reused"])
    assert reused == [False, True, False]
