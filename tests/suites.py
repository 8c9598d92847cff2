"""Running Assay as a user would, in a folder of the test's own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

import assay
from benchmarks.generate import generate_rows

ROOT = Path(__file__).parent.parent


def write_suite(folder, dataset=None, rows=600, **keys):
    """A small suite on generated rows, with `keys` in place of its own."""
    if not (folder / "train.csv").exists():
        generate_rows(rows, classes=3).write_csv(folder / "train.csv")
    suite = {
        "suite": "small",
        "datasets": [{"name": "small", "train": "train.csv", **(dataset or {})}],
        "seeds": 2,
        "cleaners": ["keep_first"],
        "probes": ["bag"],
    }
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite | keys, sort_keys=False))
    return folder / "suite.yaml"


def submit(folder, dataset=None, **keys):
    suite = write_suite(folder, dataset, **keys)
    return assay.submit(suite, output=folder / "out", overwrite=True)


def command(*arguments, cwd, **settings):
    return subprocess.run(
        [sys.executable, "-P", "-m", "assay", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def install_cleaner(folder, name, source):
    """As a package with an entry point, for processes that have `folder` on their PYTHONPATH."""
    (folder / f"{name}_plugin.py").write_text(source)
    (metadata := folder / f"{name}_plugin-1.dist-info").mkdir()
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}-plugin\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[assay.cleaners]\n{name} = {name}_plugin:{name}\n")


def records(output, record_type=None):
    lines = map(json.loads, (output / "measurements.jsonl").read_text().splitlines())
    return [line for line in lines if record_type in (None, line["record_type"])]


def accuracies(results):
    return {(arm.defects, arm.cleaner, arm.probe): arm.accuracy.values for arm in results.arms}
