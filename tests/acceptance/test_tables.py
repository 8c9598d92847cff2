"""Records as tables, from a run's output folder and from `assay export`."""

import hashlib
import json
from datetime import datetime
from statistics import median

import polars as pl
import pytest

import assay
from assay.commands.export import export
from assay.output import measurements
from assay_shared.records import parse_record
from assay_shared.records.usage import Usage
from tests.suites import command, records, submit, write_suite

ENVELOPE = {"schema_version": 1, "run_id": "r", "tags": {}, "time": "2026-01-02T03:04:05.000006Z"}
STAGE = {"record_type": "stage", "stage": "fit", "done": 1, "failed": 0, "skipped": 0, "seconds": 1}
READERS = {"parquet": pl.read_parquet, "csv": pl.read_csv, "jsonl": pl.read_ndjson}


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASSAY_HOME", str(folder / "home"))
        return submit(folder, defects=["none", "classic"], seeds=3, tags={"team": "a"}).folder


def line(**fields):
    return json.dumps(ENVELOPE | fields)


def exported(tmp_path, lines, format="parquet", **options):
    (tmp_path / "m.jsonl").write_text("".join(f"{one}\n" for one in lines))
    export("m.jsonl", tmp_path / "t", format, **options)
    return lambda name: READERS[format](tmp_path / "t" / f"{name}.{format}")


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def test_a_run_writes_a_flat_table_for_each_record_type_and_a_true_manifest(output):
    listed = manifest(output / "tables")
    assert listed["records"] == len(records(output))
    for name, entry in listed["tables"].items():
        content = (output / "tables" / entry["file"]).read_bytes()
        table = pl.read_parquet(content)
        assert (entry["rows"], list(entry["columns"])) == (len(table), table.columns)
        assert entry["sha256"] == hashlib.sha256(content).hexdigest()
        assert not any(kind.is_nested() or kind == pl.Null for kind in table.dtypes)
        if name in measurements.line_models():
            assert len(table) == len(records(output, name))
    [row, *_] = pl.read_parquet(output / "tables/hygiene.parquet").to_dicts()
    [record, *_] = records(output, "hygiene")
    assert row["hygiene_kept_rows"] == record["hygiene"]["kept"]["rows"]
    assert json.loads(row["hygiene_fates"]) == record["hygiene"]["fates"]
    assert row["time"] == datetime.fromisoformat(record["time"])
    assert json.loads(row["tags"]) == {"team": "a"}


def test_groups_have_medians_and_the_reports_rates(output):
    results = assay.Results.model_validate_json((output / "results.json").read_bytes())
    groups = pl.read_parquet(output / "tables/by_group.parquet")
    assert len(pl.read_parquet(output / "tables/by_case.parquet")) == 3 * len(groups) == 12
    for arm in results.arms:
        [group] = groups.filter(defects=arm.defects, cleaner=arm.cleaner).to_dicts()
        assert group["median_macro_f1"] == median(arm.macro_f1.values)
    [hygiene] = [one for one in results.hygiene if one.changes and one.defects == "classic"]
    [group] = groups.filter(defects="classic", cleaner="keep_first").to_dicts()
    caught = sum(one.recall * one.injected for one in hygiene.detection)
    assert group["recall"] == pytest.approx(caught / sum(one.injected for one in hygiene.detection))


def test_a_rate_comes_from_summed_counts(output, tmp_path):
    draws = records(output, "hygiene")[0], records(output, "hygiene")[0] | {"seed": 99}
    for draw, given, kept in zip(draws, (10, 990), (10, 90), strict=True):
        draw["hygiene"]["given"]["rows"], draw["hygiene"]["kept"]["rows"] = given, kept
    assert exported(tmp_path, map(json.dumps, draws))("by_group")["kept_rate"].item() == 0.1


def test_model_usage_agrees_with_the_reports_sums_and_names_no_trace(tmp_path):
    call = dict.fromkeys(("subject", "endpoint", "model", "unit"), "x") | {"provider": "openai"}
    call |= {"record_type": "usage", "status": "ok", "tokens": {"input": 7, "output": 2}}
    priced = [
        call | {"purpose": "a", "cost_usd": 0.5, "latency_seconds": 1.0, "trace": "secret.json"},
        call | {"purpose": "a", "cost_usd": None, "latency_seconds": 9.0, "reused": True},
        call | {"purpose": "a", "cost_usd": 0.0, "latency_seconds": 5.0, "status": "failed"},
    ]
    unpriced = [call | {"purpose": "b", "cost_usd": cost} for cost in (1.0, None)]
    read = exported(tmp_path, [line(**one) for one in priced + unpriced])
    for row, own in zip(read("model_usage").to_dicts(), (priced, unpriced), strict=True):
        expected = Usage.of(map(parse_record, own)).model_dump()
        expected |= {f"tokens_{kind}": count for kind, count in expected.pop("tokens").items()}
        assert expected.items() <= row.items()
    assert "secret" not in read("usage").write_csv()


@pytest.mark.parametrize("format", READERS)
def test_small_batches_give_the_same_tables(output, tmp_path, monkeypatch, format):
    monkeypatch.setattr(measurements, "_BATCH_BYTES", 3_000)
    read = exported(tmp_path, map(json.dumps, records(output)), format)
    for name in ("fit", "hygiene", "by_case", "by_group"):
        whole = pl.read_parquet(output / f"tables/{name}.parquet").drop("time", strict=False)
        assert read(name).drop("time", strict=False).to_dicts() == whole.to_dicts()


def test_columns_are_the_same_whatever_the_records_and_older_ones_get_defaults(output, tmp_path):
    old = records(output, "hygiene")[0]
    del old["judged"], old["device"]
    noise = {"record_type": "noise", "dataset": "d", "reused": False}
    rates = [None, {"rate": 0.2, "low": 0.1, "high": 0.3}]
    read = exported(tmp_path, [json.dumps(old), *(line(**noise, label_noise=x) for x in rates)])
    assert read("hygiene").select("judged", "device").row(0) == ("{}", "cpu")
    assert read("noise")["label_noise_rate"].to_list() == [None, 0.2]
    ours, theirs = (manifest(one)["tables"] for one in (tmp_path / "t", output / "tables"))
    assert [one["columns"] for one in ours.values()] == [one["columns"] for one in theirs.values()]


@pytest.mark.parametrize(
    "corrupt",
    [
        line(**STAGE)[:-9],
        line(**STAGE) * 2,
        line(**STAGE | {"done": "private"}),
        line(**STAGE | {"done": 2**70}),
        line(**STAGE | {"seconds": float("nan")}),
        line(**STAGE | {"record_type": "private"}),
        line(**STAGE | {"schema_version": 2}),
        line(**STAGE | {"text": "private"}),
        "[" * 5_000,
    ],
    ids=range(9),
)
def test_a_corrupt_line_is_named_and_leaves_nothing(tmp_path, monkeypatch, corrupt):
    monkeypatch.setattr(measurements, "_BATCH_BYTES", 1_000)
    with pytest.raises(assay.InputError, match=r"m\.jsonl, line 22: ") as refusal:
        exported(tmp_path, ["", *[line(**STAGE)] * 20, corrupt, line(**STAGE), "{"])
    assert "private" not in str(refusal.value)
    assert [path.name for path in tmp_path.iterdir()] == ["m.jsonl"]


def test_runs_can_be_joined_but_none_counts_twice(output, tmp_path):
    first = records(output)
    second = [one | {"run_id": "other"} for one in first]
    with pytest.raises(assay.InputError, match="holds run other more than once"):
        exported(tmp_path, map(json.dumps, second + first + second))
    groups = exported(tmp_path, map(json.dumps, first + second))("by_group")
    assert groups["seeds"].to_list() == [3] * 8


def test_csv_is_inert_in_a_spreadsheet(tmp_path):
    read = exported(tmp_path, [line(**STAGE | {"stage": "=1+1"})], "csv")
    assert read("stage")["stage"].item() == "'=1+1"


def test_a_file_that_assay_did_not_write_stays_and_so_do_the_old_tables(tmp_path):
    read = exported(tmp_path, [line(**STAGE)])
    exported(tmp_path, [line(**STAGE)] * 2, overwrite=True)
    (tmp_path / "t/usage.parquet").write_text("mine")
    with pytest.raises(assay.InputError, match=r"usage\.parquet is not as Assay wrote it"):
        exported(tmp_path, [line(**STAGE)] * 3, overwrite=True)
    assert ((tmp_path / "t/usage.parquet").read_text(), len(read("stage"))) == ("mine", 2)


def test_no_table_of_an_earlier_export_stays_in_another_format(tmp_path):
    exported(tmp_path, [line(**STAGE)])
    (tmp_path / "t/usage.parquet").write_text("mine")
    exported(tmp_path, [line(**STAGE | {"run_id": "other"})], "csv", overwrite=True)
    listed = {entry["file"] for entry in manifest(tmp_path / "t")["tables"].values()}
    found = {path.name for path in (tmp_path / "t").glob("[!.]*")}
    assert found == listed | {"manifest.json", "usage.parquet"}


def test_a_run_deletes_nothing_but_tables_from_that_folder(tmp_path):
    other = assay.submit(write_suite(tmp_path), output="out/tables", tables=False).folder
    before = {path: path.read_bytes() for path in other.glob("[!.]*")}
    submit(tmp_path)
    assert (other / "fit.parquet").exists()
    assert {path: path.read_bytes() for path in before} == before != {}


def test_tables_can_be_left_out_and_then_no_earlier_runs_stay(tmp_path, caplog):
    tables = submit(tmp_path).folder / "tables"
    (tables / "fit.parquet").write_text("mine")
    assert submit(tmp_path, tables=False).ok
    assert not caplog.text
    assert submit(tmp_path).ok
    assert "No tables were written" in caplog.text
    assert {path.name for path in tables.glob("[!.]*")} == {"fit.parquet"}

    ended = command("submit", write_suite(tmp_path), "--no-tables", "--output", "o", cwd=tmp_path)
    assert (ended.returncode, (tmp_path / "o/tables").exists()) == (0, False)
