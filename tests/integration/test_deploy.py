"""What can be said of deploy/ with no container engine, systemd, Slurm or GPU."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from assay.cli import app
from tests.suites import ROOT, command

DEPLOY = ROOT / "deploy"
PASSWORDS = [
    "REDIS_PASSWORD",
    "POSTGRES_PASSWORD",
    "ASSAY_FLOWER_PASSWORD",
    "ASSAY_DASHBOARD_TOKEN",
]


def run(*arguments, **settings):
    environment = {"PATH": os.environ["PATH"], "PWD": str(Path.cwd())} | settings
    return subprocess.run(arguments, env=environment, capture_output=True, text=True, check=False)


def understood(name, *options):
    """The options as Assay's command reads them. It raises if it does not take them."""
    return typer.main.get_command(app).commands[name].make_context(name, list(options)).params


@pytest.fixture
def compose(installed):
    shutil.copytree(DEPLOY, "deploy", ignore=shutil.ignore_patterns("*.env"))
    program = [installed("docker-compose"), "--file=deploy/compose.yaml", "--profile=*"]
    return lambda **settings: run(*program, "config", "--format=json", **settings)


@pytest.fixture
def services(compose):
    return json.loads(compose(**dict.fromkeys(PASSWORDS, "hunter2")).stdout)["services"]


@pytest.fixture
def stand_in(tmp_path):
    """A PATH on which a program prints its arguments, and then its environment."""

    def path(name):
        (tmp_path / name).write_text('#!/bin/sh\necho "$@"\nenv\n')
        (tmp_path / name).chmod(0o700)
        return f"{tmp_path}:{os.environ['PATH']}"

    return path


@pytest.mark.parametrize("missing", PASSWORDS)
def test_no_password_has_a_default(compose, missing):
    ended = compose(**{name: "hunter2" for name in PASSWORDS if name != missing})
    assert ended.returncode
    assert missing in ended.stderr


def test_passwords_are_made_once_and_for_their_owner_alone(compose):
    assert run("deploy/make-env.sh").returncode == 0
    made = Path("deploy/.env").read_text()
    settings = dict(line.split("=") for line in made.split())
    assert len({settings[name] for name in PASSWORDS}) == len(PASSWORDS)
    assert Path("deploy/.env").stat().st_mode & 0o777 == 0o600
    assert compose().returncode == 0
    assert run("deploy/make-env.sh").returncode == 1
    assert Path("deploy/.env").read_text() == made


def test_only_the_pages_are_published_and_only_on_loopback(services):
    ports = [
        (name, port["host_ip"]) for name in services for port in services[name].get("ports", [])
    ]
    assert sorted(ports) == [("dashboard", "127.0.0.1"), ("flower", "127.0.0.1")]


def test_the_secret_of_hash_goes_to_all_but_the_pages(compose):
    run("deploy/make-env.sh")
    services = json.loads(compose().stdout)["services"]
    keyed = {name for name, one in services.items() if one["environment"].get("ASSAY_HASH_SECRET")}
    assert keyed == {"cpu", "gpu", "audit", "assay"}


def test_every_server_has_a_health_check_and_no_password_on_its_command_line(services):
    for name in services.keys() - {"assay"}:
        assert "hunter2" not in str(
            [services[name]["command"], services[name]["healthcheck"]["test"]]
        )


def test_the_containers_run_commands_that_assay_has(services):
    for page in (services["flower"], services["dashboard"]):
        assert understood(*page["command"])["port"] == page["ports"][0]["target"]
    for pool in ("cpu", "gpu", "audit"):
        check = understood(*services[pool]["healthcheck"]["test"][2:])
        assert check == understood(*services[pool]["command"]) | {"check": True}
        assert check["pool"] == pool


@pytest.mark.parametrize(
    "unit", ["assay-worker@.service", "assay-flower.service", "assay-dashboard.service"]
)
def test_systemd_accepts_the_units(installed, tmp_path, unit):
    text = (DEPLOY / "systemd" / unit).read_text()
    (tmp_path / unit).write_text(text.replace("/opt/assay/bin/assay", sys.executable))
    ended = run(installed("systemd-analyze"), "verify", tmp_path / unit)
    assert ended.returncode == 0
    assert "assay-" not in ended.stderr  # It only warns of a key that it does not know.
    [start] = [line for line in text.splitlines() if line.startswith("ExecStart=")]
    assert understood(*shlex.split(start.replace("%i", "cpu"))[1:-1])


def test_shellcheck_accepts_the_scripts(installed):
    ended = run(installed("shellcheck"), *DEPLOY.glob("*.sh"))
    assert ended.returncode == 0, ended.stdout


def test_a_slurm_job_becomes_a_gpu_worker_with_the_fleets_settings(stand_in):
    job = [DEPLOY / "slurm-gpu-worker.sh", "./fleet.env", "--gpus-per-worker", "2"]
    node = {"PATH": stand_in("assay"), "CUDA_VISIBLE_DEVICES": "0,1"}
    shutil.copy(DEPLOY / "assay.env.example", "fleet.env")
    assert "ASSAY_ARTIFACTS_URL" in run(*job, **node).stderr
    Path("fleet.env").write_text("ASSAY_ARTIFACTS_URL='s3://bucket/a b'\n")
    assert "no GPU" in run(*job, PATH=node["PATH"]).stderr
    arguments, *environment = run(*job, **node).stdout.splitlines()
    options = understood(*arguments.split())
    assert (options["pool"], options["gpus_per_worker"]) == ("gpu", 2)
    assert "ASSAY_ARTIFACTS_URL=s3://bucket/a b" in environment


def test_vllm_starts_only_with_a_key_and_not_with_it_on_the_command_line(stand_in):
    script, path = [DEPLOY / "vllm.sh", "a/model", "2", "4"], stand_in("vllm")
    assert "VLLM_API_KEY" in run(*script, PATH=path).stderr
    arguments = run(*script, PATH=path, VLLM_API_KEY="hunter2").stdout.splitlines()[0]
    assert arguments.endswith("--host 127.0.0.1 --tensor-parallel-size 2 --data-parallel-size 4")


def test_the_vllm_suite_is_valid_with_the_settings_that_it_names():
    suite = DEPLOY / "vllm-suite.yaml"
    addresses = suite.read_text().partition("ASSAY_KEY_ADDRESSES=")[2].split()[0]
    settings = {"ASSAY_KEY_ADDRESSES": addresses, "VLLM_API_KEY": "hunter2"}
    ended = command("submit", suite, "--dry-run", cwd=".", **settings)
    assert ended.returncode == 0, ended.stderr
