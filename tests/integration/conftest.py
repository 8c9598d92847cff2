import shutil
import uuid

import psycopg
import pytest

from assay.fleet.processes import Processes
from assay.fleet.servers import start_postgres


@pytest.fixture(scope="session")
def postgres(installed, tmp_path_factory):
    installed("initdb")
    folder = tmp_path_factory.mktemp("postgres")
    processes = Processes(folder)
    try:
        yield start_postgres(processes, folder, "secret")
    finally:
        processes.stop()
        shutil.rmtree((folder / "postgres").resolve())


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'ledger.sqlite'}"
    server, name = request.getfixturevalue("postgres"), f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}"
