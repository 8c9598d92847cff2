"""`assay prune` frees what nothing needs, and nothing else."""

import os
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, inspect, select

from assay.runs.pruning import Retention, plan_pruning, prune
from assay_shared.artifacts import ArtifactStore
from assay_shared.errors import InputError
from assay_shared.hashing import digest
from assay_shared.ledger.ledger import Ledger
from assay_shared.ledger.retention import RunEntry, all_runs
from assay_shared.ledger.tables import Run, Table
from assay_shared.links import Links
from assay_shared.settings import Settings
from assay_shared.validation import Model
from assay_workers.execution.site import Site
from tests.suites import command, submit

NOW = datetime(2030, 1, 31, tzinfo=UTC)


class Result(Model):
    points_to: list[str]


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("ASSAY_ARTIFACTS_URL", str(tmp_path / "store"))
    site = Site.open(Settings.read())
    yield site
    site.ledger.close()


def add_run(site, run_id, *names, status="completed"):
    site.store.mark(run_id)
    with site.ledger.transaction() as ledger:
        about = {"suite": "s", "study": "cleaning", "code": "", "tags": {}, "status": status}
        ledger.add([Run(id=run_id, plan={"inputs": names}, created_at=ledger.now, **about)])


def keep(store, job, *names):
    store.keep(digest(job), Result(points_to=names))
    return f"{digest(job)}.json"


def stored():
    return {path.name for path in Path("store").glob("??/*")}


def age():
    for path in Path("store").rglob("*"):
        os.utime(path, (time.time() - 2 * 3600,) * 2)


def pruned(site, **retention):
    return {file.name for file in prune(site, plan_pruning(site, Retention(**retention)))}


def test_a_deleted_run_leaves_no_trace_and_a_kept_one_is_reused(
    database_url, tmp_path, monkeypatch
):
    monkeypatch.setenv("ASSAY_DATABASE_URL", database_url)
    monkeypatch.setenv("ASSAY_ARTIFACTS_URL", str(tmp_path / "store"))
    kept = submit(tmp_path).results.run_id
    before, site = stored(), Site.open(Settings.read())

    def rows():
        with site.ledger.transaction() as ledger:
            counts = [select(func.count()).select_from(t) for t in Table.metadata.sorted_tables]
            return [ledger.session.scalar(count) for count in counts]

    rows_before = rows()
    doomed = submit(tmp_path, defects=["classic"], sample={"train_rows": 300}).results.run_id
    age()
    assert not pruned(site)
    assert pruned(site, runs=[doomed])
    assert (stored(), rows()) == (before, rows_before)
    assert site.store.marks() == {kept, "pruned"}
    assert all(arm.reused_fits == len(arm.seeds) for arm in submit(tmp_path).results.arms)
    site.ledger.close()


def test_no_table_is_unknown_to_a_process_that_only_prunes(site):
    script = "from assay_shared.ledger.retention import Table; print(*Table.metadata.tables)"
    known = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    with site.ledger.transaction() as ledger:
        tables = inspect(ledger.session.connection()).get_table_names()
    assert set(tables) == {*known, "alembic_version"}


def test_the_command_counts_first_and_deletes_only_when_asked(site, tmp_path):
    add_run(site, "old", site.store.put(bytes(2_000), "bin"))
    add_run(site, "new", needed := site.store.put(bytes(30), "bin"))
    age()
    recent = site.store.put(bytes(4), "bin")
    rest = (
        " 1 run and 1 file (2.0 kB).\n  old\nKeeping 1 run and 1 file (30 bytes).\n"
        "Also keeping 1 file (4 bytes) in use within the last hour.\n"
    )
    assert (
        command("prune", "--keep-last=1", "--dry-run", cwd=tmp_path).stdout == f"Would delete{rest}"
    )
    assert command("prune", "--keep-last=1", cwd=tmp_path).stdout == f"Deleted{rest}"
    assert (stored(), site.store.marks()) == ({needed, recent}, {"new", "pruned"})


@pytest.mark.parametrize(
    ("retention", "doomed"),
    [
        (Retention(), ""),
        (Retention(runs=["b"]), "b"),
        (Retention(older_than=timedelta(15)), "cd"),
        (Retention(keep_last=1), "bcd"),
        (Retention(keep_last=0), "abcd"),
        (Retention(older_than=timedelta(5), keep_last=3), "d"),
        (Retention(older_than=timedelta(25), keep_last=1, runs=["a"]), "ad"),
    ],
)
def test_a_run_goes_only_if_it_is_named_or_no_rule_keeps_it(retention, doomed):
    runs = [RunEntry(name, NOW - timedelta(10 * place), True) for place, name in enumerate("abcd")]
    assert retention.doomed(runs, NOW) == set(doomed)


def test_a_result_stays_if_it_is_named_or_all_that_it_points_to_stays(site):
    direct, indirect, stray = (site.store.put(bytes(size), "bin") for size in (1, 2, 3))
    reply = keep(site.store, "reply")
    keep(site.store, "named", indirect, digest("reply"))
    add_run(site, "run", direct, digest("named"))
    keep(site.store, "reusable", direct, indirect)
    doomed = {
        stray,
        keep(site.store, "half there", direct, stray),
        keep(site.store, "unnamed reply"),
        site.store.put(f'["{direct}"]'.encode(), "json"),
    }
    age()
    assert pruned(site) == doomed
    assert reply in stored()


@given(st.lists(st.sets(st.integers(0, 11)), min_size=6, max_size=6), st.sets(st.integers(0, 11)))
def test_nothing_that_stays_points_to_what_goes(pointers, named):
    store = ArtifactStore("memory://links")
    names = [store.put(bytes(size), "bin") for size in range(6)]
    names += [f"{digest(job)}.json" for job in range(6)]
    points_to = {
        keep(store, job, *(names[place] for place in places)): {names[place] for place in places}
        for job, places in enumerate(pointers)
    }
    staying = Links(store, names).needed({names[place][:40] for place in named})
    assert staying >= {names[place] for place in named}
    assert all(points_to.get(name, set()) <= staying for name in staying)
    assert bool(staying) == bool(named)


def test_only_the_stores_own_files_are_touched(site):
    add_run(site, "run", name := site.store.put(b"rows", "bin"))
    shelf, half_written = Path("store", name[:2]), f"{name}.{'0' * 32}.partial"
    others = [shelf / "notes.txt", shelf / f"{name}.bak", shelf / f"{'0' * 40}.bin"]
    others += [Path("store", name), Path("store/runs/notes.txt"), shelf / "deeper" / name]
    for path in [*others, shelf / half_written]:
        path.parent.mkdir(exist_ok=True)
        path.write_text("something")
    age()
    assert pruned(site) == {half_written}
    assert all(path.exists() for path in others)


def test_what_was_stored_or_pointed_to_just_now_is_spared(site):
    add_run(site, "run")
    _, pointed_to, _, stray = (site.store.put(bytes(size), "bin") for size in range(4))
    age()
    site.store.put(bytes(0), "bin")
    keep(site.store, "job", pointed_to)
    plan = plan_pruning(site, Retention())
    site.store.put(bytes(2), "bin")
    assert [file.name for file in prune(site, plan)] == [stray]


def test_a_run_that_is_going_on_stops_pruning(site):
    add_run(site, "going", status=None)
    with pytest.raises(InputError, match="assay cancel going"):
        pruned(site, runs=["going"])


@pytest.mark.parametrize("status", [None, "completed"])
def test_a_run_that_begins_meanwhile_keeps_what_it_reused(site, monkeypatch, status):
    add_run(site, "run")
    keep(site.store, "job", reused := site.store.put(b"rows", "bin"))
    age()
    delete = site.store.delete

    def after_a_run_began(names):
        add_run(site, "late", reused, status=status)
        delete(names)

    monkeypatch.setattr(site.store, "delete", after_a_run_began)
    with pytest.raises(InputError, match="late"):
        pruned(site)
    assert stored() == {reused}


def test_another_ledgers_runs_stop_pruning_until_they_are_given_up(site, tmp_path):
    other = Site(Ledger(f"sqlite:///{tmp_path / 'other.sqlite'}"), site.store, is_fleet=False)
    add_run(site, "mine")
    add_run(other, "theirs", name := site.store.put(b"rows", "bin"))
    age()
    with pytest.raises(InputError, match="does not know: theirs"):
        pruned(site, keep_last=0)
    assert pruned(site, runs=["theirs"]) == {name}


def test_an_unmarked_store_is_pruned_only_by_a_ledger_that_used_it(site):
    used, stray = site.store.put(b"rows", "bin"), site.store.put(b"stray", "bin")
    age()
    with pytest.raises(InputError, match="may be another ledger's"):
        pruned(site)
    add_run(site, "old", used)
    site.store.unmark(["old"])
    assert pruned(site) == {stray}
    assert "old" in site.store.marks()


def test_what_was_spared_of_the_last_run_goes_later(site):
    add_run(site, "run", name := site.store.put(b"rows", "bin"))
    assert not pruned(site, keep_last=0)
    age()
    assert pruned(site) == {name}


def test_a_mistyped_run_deletes_nothing(site):
    add_run(site, "run")
    with pytest.raises(InputError, match="There is no run rum"):
        pruned(site, runs=["run", "rum"])
    with site.ledger.transaction() as ledger:
        assert [run.id for run in all_runs(ledger)] == ["run"]
