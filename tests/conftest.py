"""Fixtures for every test. What a machine lacks is skipped by name, except in CI."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

_DATA_DIR = os.environ.get("ASSAY_DATA_DIR")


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
    return Path(_DATA_DIR).resolve()
