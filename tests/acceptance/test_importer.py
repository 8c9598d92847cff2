"""Damaged and forged seals. Each is refused in words, or is harmless once imported."""

import json
import os
import tempfile
import tracemalloc
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from assay import InputError, terminal
from assay.comparing.findings import Terms
from assay.comparing.runs import compare_runs
from assay.dashboard import reading
from assay.dashboard.history import history
from assay.runs import managing
from assay.seals import contents, folder, strict
from assay.seals.importing import import_seal
from assay.seals.sealing import seal_run
from assay_shared.cleaning.results import Results
from assay_shared.ledger.retention import delete_run
from tests import seals
from tests.acceptance.test_mcq import knows, model, run
from tests.providers import OpenAIServer
from tests.suites import submit

SHARING_A_HOME = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
ODD_VALUES = (
    st.sampled_from([None, True, 0, 1, -1, 2**32, 2**70, 0.5, -0.5, 1e18, 1e308, float("nan")])
    | st.sampled_from(["", "1", "../../x", "\0", "\ud800", "0001-01-01T00:00:00+23:00"])
    | st.sampled_from([[], [0], {}, {"": 0}])
)


@pytest.fixture(scope="module")
def sealed(tmp_path_factory):
    path = tmp_path_factory.mktemp("sealed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASSAY_HOME", str(path / "home"))
        submit(path, defects=["classic"])
        return seal_run("last", path / "seal")


@pytest.fixture(scope="module")
def sealed_quiz(tmp_path_factory):
    path = tmp_path_factory.mktemp("quiz")
    with pytest.MonkeyPatch.context() as patch, OpenAIServer(knows) as server:
        patch.setenv("ASSAY_HOME", str(path / "home"))
        run(path, [model(server, "a"), model(server, "b")], questions=3)
        return seal_run("last", path / "seal")


def refusal(files, tmp_path):
    with pytest.raises(InputError) as refused:
        import_seal(seals.lay_out(files, tmp_path / "seal"))
    assert not Path(os.environ["ASSAY_HOME"]).exists()
    return str(refused.value)


@settings(SHARING_A_HOME, max_examples=300)
@given(data=st.data())
def test_one_changed_added_or_lost_byte_is_refused(sealed, tmp_path, data):
    files = seals.read(sealed)
    name = data.draw(st.sampled_from(sorted(files)))
    old = files[name]
    place = data.draw(st.integers(0, len(old) - 1))
    flipped = bytes([old[place] ^ data.draw(st.integers(1, 255))])
    new = data.draw(st.sampled_from([flipped, b"", b" " + old[place : place + 1]]))
    assert name in refusal(files | {name: old[:place] + new + old[place + 1 :]}, tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("measurements.jsonl", '"done": ', '"more": 1, "done": ', "Extra inputs"),
        ("measurements.jsonl", '"failed": 0', '"failed": "0"', "valid integer"),
        ("measurements.jsonl", '"failed": 0', '"failed": false', "valid integer"),
        ("measurements.jsonl", '"failed": 0', '"failed": -1', "negative"),
        ("measurements.jsonl", '"failed": 0', '"failed": 1, "failed": 0', "repeats a key"),
        ("measurements.jsonl", '"largest_class_loss": 0.0', '"largest_class_loss": NaN', "finite"),
        ("measurements.jsonl", '"test": "', '"test": "../../', "not the name of an artifact"),
        ("measurements.jsonl", '"run_id": "', '"run_id": "1', "not a record of the sealed run"),
        ("measurements.jsonl", '"completed"', '"partial"', "does not say that the run completed"),
        ("measurements.jsonl", '"accuracy": ', '"accuracy": -', "not from 0 to 1"),
        ("results.json", '"completed"', '"partial"', "not that of the sealed run"),
        ("results.json", '"name": "bag"', f'"name": {"[" * 40}{"]" * 40}', "nested deeper"),
        ("rows.jsonl", '{"label":[', '{"label":[0,', "a label for each"),
        ("rows.jsonl", '"label":[', '"label":[9', "not one of the 3 classes"),
        ("seal.json", '"id": "', '"id": "../', "run.id"),
        ("seal.json", '"cleaning"', '"os.path"', "only these studies"),
        ("seal.json", '"created_at": "2', '"created_at": "3', "in the future"),
        ("seal.json", '"suite"', '"launch": {"output": "/"}, "suite"', "Extra inputs"),
    ],
)
def test_a_forgery_with_the_right_hashes_is_refused(sealed, tmp_path, name, old, new, problem):
    files = seals.read(sealed)
    files[name] = files[name].replace(old.encode(), new.encode(), 1)
    assert problem in refusal(seals.reseal(files), tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"questions": 3', '"questions": 0', "no or too many questions"),
        ('"questions": 3', '"questions": 2', "not asked"),
        ('"answer", "dataset": "q"', '"answer", "dataset": "other"', "not asked"),
        ('"row": 2', '"row": 1', "twice"),
        ('"score": 1.0', '"score": 1e18', "not from 0 to 1"),
        ('"options": 4', f'"options": {2**40}', "not among its options"),
        ('"chosen": ', '"chosen": 9', "not among its options"),
    ],
)
def test_answers_that_do_not_fit_their_questions_are_refused(
    sealed_quiz, tmp_path, old, new, problem
):
    files, name = seals.read(sealed_quiz), "measurements.jsonl"
    files[name] = files[name].replace(old.encode(), new.encode(), 1)
    assert problem in refusal(seals.reseal(files), tmp_path)


def test_a_file_with_many_faults_is_refused_in_little_memory():
    text = json.dumps({"arms": [{}] * 50_000}).encode()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="Field required"):
            strict.parse(text, Results)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 60 * len(text)
    with pytest.raises(InputError, match="limit of 10,000 keys"):
        strict.parse(json.dumps(dict.fromkeys(range(10_001))).encode(), Results)
    with pytest.raises(InputError, match="not one whole JSON object"):
        strict.parse(b"[" * 100_000, Results)


@pytest.mark.parametrize("make", [os.symlink, os.link, lambda _, path: os.mkfifo(path)])
def test_only_regular_files_are_read(sealed, tmp_path, make):
    files = seals.read(sealed)
    (tmp_path / "rows").write_bytes(files.pop("rows.jsonl"))
    make(tmp_path / "rows", seals.lay_out(files, tmp_path / "seal") / "rows.jsonl")
    assert "rows.jsonl: It is not a regular file" in refusal(files, tmp_path)


@pytest.mark.parametrize("measure", folder.Limit._fields)
def test_a_file_past_a_limit_is_refused(sealed, tmp_path, monkeypatch, measure):
    lowered = folder.LIMITS["rows.jsonl"]._replace(**{measure: 2})
    monkeypatch.setitem(folder.LIMITS, "rows.jsonl", lowered)
    assert "the limit of 2 " in refusal(seals.read(sealed), tmp_path)


def test_tables_that_would_swell_past_their_limit_are_refused(sealed, tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MAX_TABLE_BYTES", 2_000)
    assert "The tables pass the limit" in refusal(seals.read(sealed), tmp_path)


def test_markup_and_paths_in_results_stay_text(sealed, tmp_path):
    files = seals.read(sealed)
    results = json.loads(files["results.json"])
    results["headlines"][0]["sentence"] = "<script>ran()</script>"
    results["review_files"] = {"../../escaped.csv": 1, "../seal/seal.json": 1}
    files = seals.reseal(files | {"results.json": json.dumps(results).encode()})
    import_seal(seals.lay_out(files, tmp_path / "seal"))
    output = managing.report("last", output=tmp_path / "out").folder
    assert "&lt;script&gt;ran()" in (output / "report.html").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {"seal", "out"}
    assert seals.read(tmp_path / "seal") == files


def places(value):
    """Every list or mapping within, with each of its keys. Of a list, only the ends."""
    if isinstance(value, dict | list) and value:
        for key in (
            value if isinstance(value, dict) else sorted({0, 1 % len(value), len(value) - 1})
        ):
            yield value, key
            yield from places(value[key])


@settings(SHARING_A_HOME, max_examples=160)
@given(data=st.data())
def test_no_resealed_change_crashes_the_importer_or_what_reads_the_run(
    sealed, sealed_quiz, tmp_path, data
):
    studies = [(sealed, "cleaner=none", "cleaner=keep_first"), (sealed_quiz, "model=a", "model=b")]
    seal, only_a, only_b = studies[data.draw(st.integers(0, 1))]
    files = seals.read(seal)
    name = data.draw(st.sampled_from(sorted(set(filter(files.get, files)) - {"seal.sha256"})))
    texts = files[name].splitlines() if name.endswith(".jsonl") else [files[name]]
    documents = list(map(json.loads, texts))
    one = data.draw(st.sampled_from(range(len(documents))))
    found = [(documents, one), *places(documents[one])]
    holder, key = found[data.draw(st.sampled_from(range(len(found))))]
    match data.draw(st.sampled_from(["replace", "replace", "delete", "repeat"])):
        case "delete":
            del holder[key]
        case "repeat" if isinstance(holder, list):
            holder.append(holder[key])
        case _:
            holder[key] = data.draw(ODD_VALUES)
    files[name] = "".join(f"{json.dumps(one)}\n" for one in documents).encode()
    files = seals.with_checksum(files) if name == "seal.json" else seals.reseal(files)

    run_id, terms = None, Terms(only_a=[only_a], only_b=[only_b])
    with suppress(InputError):
        run_id = import_seal(seals.lay_out(files, tmp_path / "seal")).run_id
    if run_id:
        outcome = managing.report(run_id, output=tempfile.mkdtemp(dir=tmp_path))
        terminal.show_outcome(outcome)
        assert (outcome.folder / "tables/manifest.json").exists()
        with managing.opened(run_id) as (site, _):
            with suppress(InputError):
                compare_runs(site, run_id, run_id, terms)
            with site.ledger.transaction() as ledger:
                assert history(reading.scores(ledger, "", "", "", 1).items).axis.ticks()
                delete_run(ledger, run_id)
