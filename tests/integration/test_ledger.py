"""The ledger, `advance` and `run_unit`, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pydantic import ValidationError
from sqlalchemy import text

from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import ServiceError
from assay_shared.ledger.engine import open_engine
from assay_shared.ledger.ledger import MAX_ATTEMPTS, Ledger
from assay_shared.ledger.tables import Run, Table
from assay_shared.records.run import StageRecord
from assay_shared.suite_file import SuiteFile
from assay_workers.data.local import read_local
from assay_workers.execution.advance import advance
from assay_workers.execution.run_unit import run_unit
from assay_workers.execution.site import Site
from assay_workers.fingerprint import SOURCE
from assay_workers.studies.cleaning.planning import make_plan
from tests.suites import records, submit, write_suite

RECORD = StageRecord(stage="any", done=1, failed=0, skipped=0, seconds=1)


@pytest.fixture
def site(database_url, tmp_path):
    """With the run "r", which nothing has advanced yet."""
    site = Site(Ledger(database_url), ArtifactStore(str(tmp_path / "store")), is_fleet=False)
    with SuiteFile.read(write_suite(tmp_path, defects=["classic"])).suite() as suite:
        plan = make_plan(suite, lambda dataset: read_local(dataset, tmp_path, None), site.store)
    with closing(site.ledger):
        with site.ledger.transaction() as ledger:
            stored = plan.model_dump(mode="json")
            ledger.add(
                [
                    Run(
                        id="r",
                        suite="s",
                        study="cleaning",
                        code=SOURCE,
                        tags={},
                        plan=stored,
                        created_at=ledger.now,
                    )
                ]
            )
        yield site


def due(site):
    sent = []
    advance(site, "r", lambda _, units: sent.extend(unit.id for unit in units))
    return sent


def claim(site, unit_id):
    with site.ledger.transaction() as ledger:
        return ledger.claim(unit_id, "worker")


def pass_deadlines(site):
    with site.ledger.transaction() as ledger:
        for unit in ledger.units("r", "pending", "running"):
            unit.deadline = ledger.now - timedelta(seconds=1)


def stored_types(site):
    with site.ledger.transaction() as ledger:
        return [record.record_type for record in ledger.records("r")]


def test_the_migrations_make_the_tables_that_the_code_describes(database_url):
    Ledger(database_url).close()
    engine = open_engine(database_url)
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Table.metadata) == []
    engine.dispose()


def test_several_may_open_an_empty_ledger_at_once(database_url):
    with ThreadPoolExecutor(4) as pool:
        for ledger in pool.map(Ledger, [database_url] * 4):
            with closing(ledger), ledger.transaction() as transaction:
                assert transaction.records("none") == []


def test_a_ledger_from_a_newer_release_is_left_alone(database_url):
    Ledger(database_url).close()
    engine = open_engine(database_url)
    with engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    engine.dispose()
    with pytest.raises(ServiceError, match="newer Assay"):
        Ledger(database_url)


def test_of_many_deliveries_one_gets_the_unit(site):
    [unit_id] = due(site)
    with ThreadPoolExecutor(4) as pool:
        claims = list(pool.map(claim, [site] * 8, [unit_id] * 8))
    assert [unit.attempt for unit in claims if unit] == [1]


def test_a_worker_that_wakes_after_its_lease_writes_nothing(site):
    [unit_id] = due(site)
    frozen = claim(site, unit_id)
    assert due(site) == []
    pass_deadlines(site)
    assert due(site) == [unit_id]
    current = claim(site, unit_id)
    for unit, expected in ((frozen, []), (current, ["stage"]), (current, ["stage"])):
        with site.ledger.transaction() as ledger:
            ledger.end(unit, [RECORD])
        assert stored_types(site) == expected


def test_a_renewed_lease_is_not_taken_away(site):
    unit = claim(site, *due(site))
    pass_deadlines(site)
    with site.ledger.transaction() as ledger:
        ledger.renew(unit)
    assert due(site) == []


def test_a_message_that_never_arrived_is_sent_again(site):
    first = due(site)
    pass_deadlines(site)
    assert due(site) == first


def test_a_unit_that_always_kills_its_worker_fails_and_the_run_ends(site):
    for _ in range(MAX_ATTEMPTS):
        claim(site, *due(site))
        pass_deadlines(site)
    assert due(site) == []
    with site.ledger.transaction() as ledger:
        assert ledger.run("r").status == "failed"
        assert "lost 3 times" in ledger.units("r", "failed")[0].error
        assert ledger.units("r", "skipped")[0].error == "It needs: prepare small."


def test_doing_everything_twice_at_once_gives_each_record_once(site):
    with ThreadPoolExecutor(2) as pool:
        while sent := [unit for units in pool.map(due, [site] * 2) for unit in units]:
            assert len(sent) == len(set(sent))
            list(pool.map(lambda unit: run_unit(site, unit), sorted(sent * 2)))
    types = stored_types(site)
    assert [types.count(name) for name in ("dataset", "hygiene", "fit", "stage", "run")] == [
        1,
        4,
        4,
        3,
        1,
    ]


def test_a_worker_on_other_code_computes_nothing(site):
    with site.ledger.transaction() as ledger:
        ledger.run("r").code = "newer"
    run_unit(site, *due(site))
    assert stored_types(site) == []
    with site.ledger.transaction() as ledger:
        assert "other code" in ledger.units("r", "failed")[0].error


def test_an_error_with_nul_and_a_lone_surrogate_is_stored(site):
    unit = claim(site, *due(site))
    with site.ledger.transaction() as ledger:
        ledger.end(unit, error="a\0b\ud800")
    with site.ledger.transaction() as ledger:
        assert ledger.units("r", "failed")[0].error == "a\\0b?"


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
