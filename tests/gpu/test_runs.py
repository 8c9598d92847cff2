"""Whole suites on a real card, in one process and on a fleet."""

import json

import pytest

from assay_workers.devices import hardware
from tests import fluency
from tests.encoders import colours, write_encoder
from tests.rig import fleet_up
from tests.suites import command, records, write_suite


def predictions(output):
    return {(one["probe"], one["seed"]): one["predictions"] for one in records(output, "fit")}


def test_a_fleet_finds_the_card_and_gives_the_results_of_one_process(card, installed, tmp_path):
    installed("redis-server"), installed("initdb")
    colours(90).write_csv(tmp_path / "train.csv")
    probes = ["bag", "linear", {"name": "transformer", "model": write_encoder(tmp_path / "model")}]
    write_suite(tmp_path, device="gpu", cleaners=["none"], probes=probes)
    alone = command("submit", "suite.yaml", "--output=alone", cwd=tmp_path)
    with fleet_up(tmp_path, "--workers=1") as fleet:
        doctor = command("doctor", "--json", cwd=tmp_path, **fleet.settings)
        spread = command("submit", "suite.yaml", "--output=fleet", cwd=tmp_path, **fleet.settings)
    assert (alone.returncode, spread.returncode) == (0, 0), alone.stderr + spread.stderr
    name = hardware([card])
    assert name in str(json.loads(doctor.stdout))
    for output in (tmp_path / "alone", tmp_path / "fleet"):
        found = {(one["probe"], one["device"], one["reused"]) for one in records(output, "fit")}
        assert found >= {
            ("bag", name, False),
            ("linear", "cpu", False),
            ("transformer", name, False),
        }
    assert predictions(tmp_path / "alone") == predictions(tmp_path / "fleet")


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_a_fluency_study_uses_the_card_unless_told_not_to(card, tmp_path, device):
    assert fluency.submit(tmp_path, device=device).results.status == "completed"
    used = {one["device"] for one in records(tmp_path / "out") if "device" in one}
    assert used == {hardware([card]) if device == "auto" else "cpu"}
