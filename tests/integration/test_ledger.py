"""Opening the ledger, and what it can hold, on both databases."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.command import upgrade
from alembic.config import Config
from alembic.migration import MigrationContext
from pydantic import ValidationError
from sqlalchemy import text

from assay_shared.errors import ServiceError
from assay_shared.ledger import model_tables  # noqa: F401 (adds its tables to the metadata)
from assay_shared.ledger.engine import MIGRATIONS, open_engine
from assay_shared.ledger.ledger import Ledger
from assay_shared.ledger.tables import Table
from assay_shared.records.run import StageRecord
from tests.suites import records, submit


def migrate_to(revision, connection):
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS))
    upgrade(config, revision)


@pytest.mark.parametrize("is_new", [True, False])
def test_a_new_and_a_migrated_ledger_have_the_tables_that_the_code_describes(database_url, is_new):
    if is_new:
        Ledger(database_url).close()
    engine = open_engine(database_url, 60)
    with engine.begin() as connection:
        migrate_to("head", connection)
        assert compare_metadata(MigrationContext.configure(connection), Table.metadata) == []
    engine.dispose()


def test_a_ledger_of_the_first_revision_keeps_its_runs_and_their_last_attempts(database_url):
    then = "'2026-12-01 10:00:00.000000'"
    engine = open_engine(database_url, 60)
    with engine.begin() as connection:
        migrate_to("0001", connection)
        for row in (
            f"runs VALUES ('r', 's', 'cleaning', 'c', '{{}}', '{{}}', {then}, 'report', {then}, "
            "'partial', '{\"results.json\": \"a.json\"}', NULL)",
            "units VALUES ('r/fit/0', 'r', 'fit', 'one', 'Fit', 'cpu', '{}', 'failed', 2, 2, NULL, "
            f"'host:1', {then}, {then}, 'Broken.')",
            "units VALUES ('r/fit/1', 'r', 'fit', 'two', '', 'cpu', '{}', 'skipped', 0, 0, NULL, "
            "NULL, NULL, NULL, 'It needs another.')",
            f"records VALUES (1, 'r', 'r/fit/0', 'stage', 1, {then}, '{{\"done\": 1}}')",
        ):
            connection.exec_driver_sql(f"INSERT INTO {row}")
    engine.dispose()
    with closing(Ledger(database_url)) as opened, opened.transaction() as ledger:
        run, [(attempt, name)] = ledger.run("r"), ledger.attempts("r")
        assert (run.report, run.policy, run.on_fleet) == ({"results.json": "a.json"}, {}, False)
        assert [unit.state for unit in ledger.units("r")] == ["failed", "skipped"]
        assert (name, attempt.number, attempt.worker) == ("one", 2, "host:1")
        assert (attempt.outcome, attempt.error) == ("failed", "Broken.")
        assert [record.body for record in ledger.records("r")] == [{"done": 1}]


def test_several_may_open_an_empty_ledger_at_once(database_url):
    with ThreadPoolExecutor(4) as pool:
        for ledger in pool.map(Ledger, [database_url] * 4):
            with closing(ledger), ledger.transaction() as transaction:
                assert transaction.records("none") == []


def test_opening_waits_for_another_who_is_creating_the_file(tmp_path):
    path = tmp_path / "ledger.db"
    with closing(sqlite3.connect(path, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        release = threading.Timer(0.3, other.commit)
        release.start()
        with closing(Ledger(f"sqlite:///{path}")) as ledger, ledger.transaction() as transaction:
            assert transaction.records("none") == []
        release.join()


def test_a_ledger_from_a_newer_release_is_left_alone(database_url):
    Ledger(database_url).close()
    engine = open_engine(database_url, 60)
    with engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    engine.dispose()
    with pytest.raises(ServiceError, match="newer Assay"):
        Ledger(database_url)


def test_large_seeds_and_odd_labels_come_back_as_they_were(database_url, tmp_path, monkeypatch):
    monkeypatch.setenv("ASSAY_DATABASE_URL", database_url)
    lines = [
        f'{{"text": "row {n} {"ab"[n % 2]}", "label": "{"ab"[n % 2]}\\u0000"}}\n' for n in range(60)
    ]
    (tmp_path / "odd.jsonl").write_text("".join(lines))
    outcome = submit(tmp_path, {"train": "odd.jsonl"}, seeds=[2**31, 2**62])
    assert outcome.results.datasets[0].classes == ["a\0", "b\0"]
    assert {record["seed"] for record in records(outcome.folder, "fit")} == {2**31, 2**62}


def test_a_measurement_that_is_not_a_number_reaches_neither_database():
    with pytest.raises(ValidationError, match="finite"):
        StageRecord(stage="any", done=1, failed=0, skipped=0, seconds=float("nan"))
