"""A run that is sealed under one home and imported under another, into either database."""

import json
from datetime import timedelta

import polars as pl
import pytest

import assay
from assay.commands.export import export
from assay.comparing.findings import Terms
from assay.comparing.runs import compare_runs
from assay.output import measurements
from assay.output.row_files import write_row_files
from assay.runs import managing, pruning
from assay.seals.identity import run_digest
from assay.seals.importing import import_seal
from assay.seals.sealing import seal_run
from benchmarks.generate import generate_rows
from tests import seals
from tests.judges import scoring
from tests.providers import OpenAIServer
from tests.suites import command, records, submit

MARK = "zq7marked"
KEYS = {"defects": ["classic"], "seeds": 5, "tags": {"offset": -1, "nightly": True}}


def marked_run(folder, **keys):
    rows = generate_rows(600, classes=3).with_row_index("key")
    rows.with_columns(pl.col("text") + f" {MARK}").write_csv(folder / "train.csv")
    return submit(folder, {"id": "key"}, **KEYS | keys)


def digest_of(run_id):
    with managing.opened(run_id) as (site, run), site.ledger.transaction() as ledger:
        return run_digest(ledger, run.id)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """An audited, traced run from elsewhere: its outcome, its seal and its digest."""
    folder = tmp_path_factory.mktemp("cluster")
    with pytest.MonkeyPatch.context() as patch, OpenAIServer(scoring(lambda _: 8)) as server:
        patch.setenv("ASSAY_HOME", str(folder / "home"))
        patch.setenv("SLURM_JOB_ID", "4711")
        outcome = marked_run(folder, audits=[server.spec(rows=5)], trace="last_message")
        return outcome, seal_run("last", folder / "seal", "abc1234"), digest_of("last")


def test_an_imported_run_shows_the_same_verdicts_and_records(made, database_url, monkeypatch):
    monkeypatch.setenv("ASSAY_DATABASE_URL", database_url)
    monkeypatch.setattr(measurements, "_RECORDS_A_QUERY", 7)
    outcome, seal, digest = made
    run_id = outcome.results.run_id
    assert [import_seal(seal), import_seal(seal)] == [(run_id, True), (run_id, False)]

    [listed] = managing.list_runs(10)
    assert (listed.run_id, managing.status("last").state) == (run_id, "completed")
    here = managing.report("last")
    assert here.results == outcome.results == assay.resume("last").results
    assert here.folder.parts[0] == "assay-output"
    assert (here.folder / "REPORT.md").read_text() == (outcome.folder / "REPORT.md").read_text()
    *carried, added = records(here.folder)
    assert carried == records(outcome.folder)
    assert (added["slurm_job_id"], added["commit"]) == ("4711", "abc1234")
    assert digest_of(run_id) == digest
    assert seals.read(seal_run("last")) == seals.read(seal)

    export("last", here.folder / "again")
    for name in ("fit", "audit", "usage", "by_group"):
        theirs = pl.read_parquet(outcome.folder / f"tables/{name}.parquet")
        assert len(theirs)
        assert pl.read_parquet(here.folder / f"again/{name}.parquet").equals(theirs)
    with pytest.raises(assay.InputError, match="was imported, and a seal holds no row's text"):
        write_row_files("last", here.folder / "rows", "csv", None, overwrite=False)


def test_neither_a_seal_nor_a_table_holds_a_rows_text(made):
    outcome, seal, _ = made
    assert MARK in (outcome.folder / "report.html").read_text()
    assert MARK in (outcome.folder / "trace.jsonl").read_text()
    assert not any(MARK.encode() in content for content in seals.read(seal).values())
    tables = list(map(pl.read_parquet, outcome.folder.glob("tables/*.parquet")))
    assert tables
    assert not any(MARK in table.write_csv() for table in tables)


def test_an_import_offers_nothing_for_reuse_and_compares_with_a_run_made_here(made, tmp_path):
    imported = import_seal(made[1]).run_id
    own = marked_run(tmp_path)
    assert not records(own.folder, "dataset")[0]["reused"]
    assert digest_of(own.results.run_id) != made[2]
    with managing.opened("last") as (site, _):
        compared = compare_runs(site, imported, own.results.run_id, Terms())
    assert {one.delta for one in compared.differences} == {0}


def test_prune_keeps_what_a_comparison_needs_until_the_run_goes(made, monkeypatch):
    monkeypatch.setattr(pruning, "GRACE", timedelta(0))
    run_id = import_seal(made[1]).run_id
    terms = Terms(only_a=["cleaner=none"], only_b=["cleaner=keep_first"])
    with managing.opened("last") as (site, _):
        assert run_id in site.store.marks()
        assert not pruning.prune(site, pruning.plan_pruning(site, pruning.Retention()))
        compared = compare_runs(site, run_id, run_id, terms).differences
        assert {(one.metric, one.delta, one.verdict) for one in compared} == {
            (one.metric, one.delta, one.verdict) for one in made[0].results.comparisons
        }
        doomed = pruning.plan_pruning(site, pruning.Retention(runs=[run_id]))
        assert pruning.prune(site, doomed)
        assert not doomed.kept
    assert import_seal(made[1]).is_new


def test_other_content_under_a_known_id_is_refused(tmp_path, monkeypatch):
    submit(tmp_path)
    seal = seal_run("last")
    files = seals.read(seal)
    first, *rest = map(json.loads, files["rows.jsonl"].splitlines())
    rest[-1]["label"].reverse()
    rows = "".join(f"{json.dumps(line)}\n" for line in (first, *rest)).encode()
    other = seals.lay_out(seals.reseal(files | {"rows.jsonl": rows}), tmp_path / "other")
    later = seal_run("last", tmp_path / "later", "abc1234")
    for is_new in (False, True):  # Where it ran, then elsewhere.
        assert (import_seal(seal).is_new, import_seal(later).is_new) == (is_new, False)
        with pytest.raises(assay.InputError, match="with other content"):
            import_seal(other)
        monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "elsewhere"))


def test_only_a_completed_run_is_sealed_and_only_into_a_new_folder(tmp_path):
    submit(tmp_path)
    before = seals.read(tmp_path / "out/tables")
    with pytest.raises(assay.InputError, match="Choose another --output"):
        seal_run("last", tmp_path / "out/tables")
    assert seals.read(tmp_path / "out/tables") == before
    with pytest.raises(assay.InputError, match="--commit"):
        seal_run("last", commit="main")
    with managing.opened("last") as (site, run), site.ledger.transaction() as ledger:
        ledger.run(run.id).status = "partial"
    ended = command("seal", "--output", "sealed", cwd=tmp_path)
    assert (ended.returncode, "has not completed" in ended.stderr) == (2, True)
    assert not [*tmp_path.glob("*seal*"), *tmp_path.rglob("*.part")]


def test_an_mcq_run_is_carried_too(tmp_path, monkeypatch):
    question = {"question": MARK, "choices": ["a", "b"], "answer": "A"}
    lines = (json.dumps(question | {"question": f"{MARK} {n}"}) for n in range(12))
    (tmp_path / "q.jsonl").write_text("\n".join(lines))
    with OpenAIServer(lambda _: "A") as server:
        suite = {"suite": "quiz", "study": "mcq", "datasets": [{"name": "q", "file": "q.jsonl"}]}
        (tmp_path / "suite.yaml").write_text(json.dumps(suite | {"models": [server.spec()]}))
        outcome = assay.submit("suite.yaml", output="out")
    [entry] = pl.read_parquet("out/tables/by_entry.parquet").to_dicts()
    assert (entry["scored"], entry["score"]) == (12, outcome.results.scores[0].score)
    seal = seal_run("last")
    assert not any(MARK.encode() in content for content in seals.read(seal).values())

    monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "elsewhere"))
    run_id = import_seal(seal).run_id
    page = managing.report("last").folder / "report.html"
    assert page.read_text() == (tmp_path / "out/report.html").read_text()
    with managing.opened("last") as (site, _):
        assert compare_runs(site, run_id, run_id, Terms()).differences[0].rows == 12
