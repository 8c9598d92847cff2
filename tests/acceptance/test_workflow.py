"""The GitHub Actions workflow's shell steps, run as a runner would run them."""

import os
import subprocess
import sys
from pathlib import Path

import yaml

from tests.suites import ROOT, write_suite

WORKFLOW = yaml.safe_load((ROOT / ".github/workflows/run-suite.yml").read_text())
SCRIPTS = {step["name"]: step["run"] for step in WORKFLOW["jobs"]["run"]["steps"] if "run" in step}


def step(name, folder, **variables):
    runner = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "RUNNER_TEMP": str(folder),
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
    }
    script = ["bash", "-e", "-c", SCRIPTS[name]]
    return subprocess.run(script, env=os.environ | runner | variables, check=False).returncode


def test_no_input_is_written_into_a_script_and_the_token_can_only_read():
    assert not any("${{" in script for script in SCRIPTS.values())
    assert WORKFLOW["permissions"] == {"contents": "read"}


def test_a_failed_gate_fails_the_job_and_the_summary_has_the_verdicts(tmp_path):
    write_suite(tmp_path, gate="helped").rename("-my $(suite).yaml")
    assert step("Run the suite", tmp_path, SUITE="-my $(suite).yaml") == 1
    assert step("Write the verdicts to the summary", tmp_path) == 0
    assert "- **inconclusive**: On small" in (tmp_path / "summary.md").read_text()


def test_bad_inputs_stop_the_job_and_the_summary_says_so(tmp_path):
    assert step("Install Assay", tmp_path, EXTRAS="llm] other[") == 2
    assert step("Write the verdicts to the summary", tmp_path) == 0
    assert "did not run" in (tmp_path / "summary.md").read_text()
