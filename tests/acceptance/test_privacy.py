"""Anonymizers in whole runs: with patterns, a tiny model and a loopback server."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
import yaml

import assay
from assay.commands.export import export
from assay.output.row_files import write_row_files
from assay.runs import managing
from assay.runs.planning import preview_suite
from assay.seals.importing import import_seal
from assay.seals.sealing import seal_run
from assay_shared.cleaning.suite import Suite
from assay_shared.extras import installed
from assay_shared.settings import Settings
from benchmarks.generate import generate_rows
from tests.judges import scoring
from tests.privacy_models import obliging, validating
from tests.providers import OpenAIServer, Say
from tests.suites import accuracies, records, submit, write_suite

pytestmark = pytest.mark.skipif(not installed("privacy"), reason="needs the privacy extra")

FOUND, MISSED, SECRET = "zq7found", "zq7missed", "zq7secret-0123456789"


def step(name="redact", **options):
    return {"name": name, "model": None, **options}


def write_mail(folder, rows=60):
    """Only an e-mail address tells a row's class. Gold has it, and a word that no pattern finds."""
    mail = [f"{FOUND}{'ab'[n % 2]}@mail.org" for n in range(rows)]
    texts = [f"{MISSED} {one} {'thing ' * (n % 5)}{n * 7919:x}" for n, one in enumerate(mail)]
    spans = json.dumps([[0, 9, "person"], [10, 10 + len(mail[0]), "email"]])
    columns = {"text": texts, "label": [n % 2 for n in range(rows)], "spans": spans}
    pl.DataFrame(columns).write_csv(folder / "train.csv")


def table(name):
    with managing.opened("last") as (site, _run):
        return site.store.get_table(name)


def by_cleaner(folder, record_type):
    return {one["cleaner"]: one for one in records(folder / "out", record_type)}


def refusing(word):
    return lambda prompt: Say(ending="refusal") if word in prompt.user else obliging(prompt)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_test_rows_are_anonymized_too_and_misses_count_as_leaks(tmp_path, monkeypatch, device):
    monkeypatch.setenv("ASSAY_HASH_SECRET", SECRET)
    write_mail(tmp_path)
    cleaners = [step(), step("hash"), step("annotate")]
    probe = {"name": "bag", "epochs": 40}
    results = submit(tmp_path, cleaners=cleaners, probes=[probe], seeds=1, device=device).results
    scores = {cleaner: one for (_, cleaner, _), [one] in accuracies(results).items()}
    # A model that learnt digests scores this only on hashed test rows.
    assert scores["hash"] == scores["none"] == 1 > scores["redact"]
    assert [one.leak_rate for one in results.privacy] == [0.5, 0.5, 1]
    assert dict(results.privacy[0].exact) == {"precision": 1, "recall": 0.5, "f1": 2 / 3}
    assert not records(tmp_path / "out", "dispute")
    assert (tmp_path / "out/report.html").read_text().count("<circle") == 3

    [dataset], redacted = records(tmp_path / "out", "dataset"), by_cleaner(tmp_path, "hygiene")
    given, scored = table(dataset["test"]), table(redacted["redact"]["transformed_test"])
    assert scored.drop("text").equals(given.drop("text"))
    rows = pl.read_parquet(tmp_path / "out/tables/privacy_row.parquet").filter(cleaner="redact")
    assert sorted([*rows["row"], *given["number"]]) == list(range(1, 61))
    assert set(rows["by_label"]) == {'[{"label":"email","count":1}]'}
    groups = pl.read_parquet(tmp_path / "out/tables/by_anonymizer.parquet")
    assert groups["leak_rate"].to_list() == [1, 0.5, 0.5]


def test_marked_values_reach_no_record_log_file_or_language_model(
    tmp_path, monkeypatch, caplog, capfd
):
    monkeypatch.setenv("ASSAY_HASH_SECRET", SECRET)
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    caplog.set_level("DEBUG", "assay_workers")
    rows = generate_rows(240, classes=3)
    marks = pl.format(" {}{}@mail.org {}", pl.lit(FOUND), pl.int_range(240), pl.lit(MISSED))
    rows = rows.with_columns(text=pl.col("text") + marks, key=marks)
    pl.concat([rows, rows.head(40)]).write_csv(tmp_path / "train.csv")

    def script(prompt):
        is_audit = "rows" in prompt.schema["properties"]
        return scoring(lambda row: 1)(prompt) if is_audit else '{"answer": "unsure"}'

    with OpenAIServer(script) as server:
        judge = {"name": "judge", **server.spec(rows=3)}
        own = {"name": "own", "steps": ["keep_first", step("hash")]}
        audited = ("none", "annotate", "judge", "own")
        outcome = submit(
            tmp_path,
            {"id": "key"},
            seeds=1,
            cleaners=[step("annotate"), judge, own],
            audits=[server.spec(cleaner=name, rows=10, **{"as": name}) for name in audited],
            wandb={"tables": True} if installed("wandb") else None,
        )
    results = outcome.results
    assert outcome.ok
    assert {group.group for group in results.audits[-1].groups} == {"kept", "dropped"}
    assert all(one.unsettled["unsure"] for one in results.judged)
    sent = "".join(prompt.user for prompt in server.prompts)
    assert "EMAIL]" in sent
    assert FOUND not in sent

    export("last", tmp_path / "out/exported", "csv")
    seal_run("last", tmp_path / "out/sealed")
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert any(path.suffix == ".wandb" for path in files) == installed("wandb")
    with closing(sqlite3.connect(Path(os.environ["ASSAY_HOME"], "ledger.sqlite"))) as ledger:
        texts = {"ledger": "".join(ledger.iterdump()), "log": caplog.text + str(capfd.readouterr())}
    for path in files:
        is_packed = path.suffix == ".parquet"
        texts[path] = pl.read_parquet(path).write_csv() if is_packed else path.read_text("latin-1")
    assert [name for name, text in texts.items() if "zq7" in text] == []

    write_row_files("last", tmp_path / "rows", "csv", None, overwrite=False)
    written = {path: path.read_text() for path in (tmp_path / "rows").rglob("*.csv")}
    [anonymized] = [path for path, text in written.items() if "zq7" in text]
    assert anonymized.match("own/*.kept.csv")
    assert written[anonymized].count("[EMAIL_") == written[anonymized].count(MISSED)
    assert FOUND not in written[anonymized]


def test_a_model_reads_each_text_once_on_the_gpu_pool(tmp_path, monkeypatch):
    from transformers import BertForTokenClassification

    from assay_workers.privacy import entities
    from tests.encoders import write_encoder

    tags = {"id2label": dict(enumerate(["O", "B-PER", "B-PET"]))}
    model = write_encoder(tmp_path / "tagger", kind=BertForTokenClassification, **tags)
    read, find = [], entities.find_entities
    monkeypatch.setattr(
        entities, "find_entities", lambda texts, *rest: read.extend(texts) or find(texts, *rest)
    )
    write_mail(tmp_path, rows=20)
    cleaners = [
        step(model=model, threshold=0.01, entities=["person", "pet"]),
        step("substitute", model=model, threshold=1),
    ]
    keys = {"defects": ["none", "pii"], "cleaners": cleaners, "probes": "linear", "device": "gpu"}
    low, high, *_ = submit(tmp_path, seeds=1, **keys).results.privacy
    assert low.counts.by_source["model"] > 0 == high.counts.by_source.get("model", 0)
    assert len(read) == len(set(read)) == 20 + 3
    with managing.opened("last") as (site, run), site.ledger.transaction() as ledger:
        assert {unit.pool for unit in ledger.units(run.id, stage="detect")} == {"gpu"}

    assert submit(tmp_path, seeds=2, **keys).ok
    assert len(read) == len(set(read)) == 20 + 3 + 3


def test_a_changed_secret_is_never_answered_from_the_store(tmp_path, monkeypatch):
    write_mail(tmp_path, rows=20)
    monkeypatch.setenv("ASSAY_SECRET_VARIABLES", "MINE")
    kept = []
    for secret in (SECRET, SECRET[::-1], SECRET):
        monkeypatch.setenv("MINE", secret)
        hashed = step("hash", secret_env="MINE", digest_length=5)
        submit(tmp_path, cleaners=[hashed], seeds=1, probes="linear", tables=False)
        kept.append(by_cleaner(tmp_path, "hygiene")["hash"]["kept"])
    assert kept[0] == kept[2] != kept[1]
    assert table(kept[0])["text"].str.contains(r"\[EMAIL_[0-9a-f]{5}\]").all()


def test_a_row_that_a_model_refuses_is_withheld_and_scored_as_empty(tmp_path):
    write_mail(tmp_path, rows=20)
    with OpenAIServer(refusing(f"{FOUND}a")) as server:
        model = server.spec()
        cleaner = step("rewrite", rewriter=model, evaluate=True, judge=model)
        outcome = submit(tmp_path, cleaners=[cleaner], seeds=1, trace="all_messages")
    [found], cleaned = outcome.results.privacy, by_cleaner(tmp_path, "hygiene")["rewrite"]
    assert (found.counts.withheld, found.test_rows_withheld) == ({"refused": 8}, 2)
    assert found.fidelity[0].verdicts == {"passed": 8, "unscored": 8}
    assert 0 < found.counts.input_tokens < found.usage.tokens.input
    assert table(cleaned["kept"])["text"].str.contains("someone").to_list() == [True] * 8
    assert set(table(cleaned["transformed_test"]).filter(label="0")["text"]) == {""}
    assert "Training rows a seed: 8 refused" in repr(outcome)
    assert not (tmp_path / "out/trace.jsonl").exists()


def test_a_validator_is_estimated_and_paid_once_for_all_strategies(tmp_path):
    write_mail(tmp_path, rows=10)
    with OpenAIServer(validating(find={MISSED: "person"})) as server:
        validator = server.spec(price={"input": 1, "output": 1})
        cleaners = [step(name, validator=validator) for name in ("redact", "substitute")]
        file = write_suite(tmp_path, cleaners=cleaners)
        suite = Suite.model_validate(yaml.safe_load(file.read_text()))
        estimate = preview_suite(suite, tmp_path, Settings.read()).estimates[0]
        poor = submit(tmp_path, cleaners=cleaners, budget_usd=0).results
        assert not server.prompts
        redacted, _ = submit(tmp_path, cleaners=cleaners).results.privacy
    assert "withheld every row: 8 over_budget" in poor.failures[0].error
    assert estimate.requests == len(server.prompts) == 10
    assert 0 < redacted.usage.cost_usd < estimate.max_cost_usd
    assert redacted.counts.by_source == {"language_model": 16, "pattern": 16}
    assert redacted.leak_rate == 0


def test_a_dataset_without_labels_gets_no_probe_and_says_when_misses_are_unseen(
    tmp_path, monkeypatch
):
    pl.DataFrame({"text": [f"Note {n} from a{n}@mail.org" for n in range(20)]}).write_csv(
        tmp_path / "train.csv"
    )
    planted = {"name": "pii", "rate": 0.5, "entities": ["email"]}
    outcome = submit(tmp_path, defects=["none", planted], cleaners=[step()])
    blind, sighted = outcome.results.privacy
    assert outcome.ok
    assert not outcome.results.arms
    assert (blind.leak_rate, blind.counts.entities) == (None, 2 * 20)
    assert (sighted.gold.gold, sighted.leak_rate, sighted.exact.precision) == (2 * 10, 0, None)
    for name in ("report.html", "REPORT.md"):
        assert "missed there is unseen" in (tmp_path / "out" / name).read_text()
    with pytest.raises(assay.InputError, match="label_flips needs labels"):
        submit(tmp_path, defects="label_flips", cleaners=[step()])
    seal = seal_run("last")
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "elsewhere"))
    import_seal(seal)
    export("last", tmp_path / "imported")
    assert len(pl.read_parquet(tmp_path / "imported/by_anonymizer.parquet")) == 2


def test_an_unreadable_file_is_not_quoted(tmp_path):
    (tmp_path / "train.csv").write_text(f'text,label\na,x\nb,y\n"{FOUND},x\nc,y\nd",x\n')
    with pytest.raises(assay.InputError, match=r"datasets\[0\].train: .* The quote in row 3 runs"):
        submit(tmp_path, cleaners=[step()])


@pytest.mark.parametrize(
    ("cleaner", "message"),
    [
        (step("hash"), "Set ASSAY_HASH_SECRET"),
        (step("hash", secret_env="HOME"), "HOME may not be read"),
        (step("hash", secret_env=SECRET), r"never a key\.$"),
        (step(entities=["emial"]), "Did you mean 'email'"),
        (step(model="openai:a"), "goes in `validator`"),
        (step(evaluate=True), "Name the model that evaluates"),
        (step(validator="anthropic:a"), "validator: .* Set ANTHROPIC_API_KEY"),
        (step(validator={"model": "openai:a", "batch": "prepare"}), "would write personal data"),
        ("rewrite", "rewrite needs a language model"),
        ({"name": "two", "steps": [step(), step("substitute")]}, "one anonymizer"),
    ],
)
def test_a_wrong_anonymizer_is_refused_before_the_run(tmp_path, monkeypatch, cleaner, message):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    write_mail(tmp_path)
    with pytest.raises(assay.InputError, match=message):
        submit(tmp_path, cleaners=[cleaner])
