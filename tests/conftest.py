"""Fixtures for every test. What a machine lacks is skipped by name, except in CI."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from assay.fleet.servers import find_binary
from assay_shared.errors import ServiceError
from assay_shared.garbage import collect_seldom

collect_seldom()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

_DATA_DIR = os.environ.get("ASSAY_DATA_DIR") and Path(os.environ["ASSAY_DATA_DIR"]).resolve()


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=1, help="How often each chaos test runs.")


@pytest.fixture(autouse=True)
def _own_settings(tmp_path_factory, monkeypatch):
    """Each test starts from an empty store, whatever the developer's shell has set."""
    for name in [name for name in os.environ if name.startswith("ASSAY_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path_factory.mktemp("home") / "assay"))


@pytest.fixture(scope="session")
def data_dir():
    if not _DATA_DIR:
        pytest.skip("needs public datasets: set ASSAY_DATA_DIR")
    return _DATA_DIR


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def installed():
    """Finds a program that a test needs."""

    def find(name):
        try:
            return find_binary(name)
        except ServiceError:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name} to be installed")

    return find
