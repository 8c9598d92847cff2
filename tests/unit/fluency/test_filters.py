"""Scorers as steps of a cleaner."""

import json

import polars as pl
import pytest
from transformers import BertForSequenceClassification

import assay
from assay.runs.submitting import dry_run
from assay_shared.choice import Choice
from assay_shared.errors import InputError, SuiteError
from assay_workers.cleaners.pipeline import clean
from assay_workers.registry import CLEANERS
from assay_workers.studies.recipe import Recipe
from tests.encoders import colours, write_encoder
from tests.providers import Fault, OpenAIServer
from tests.suites import records, submit, write_suite
from tests.tables import rows

OWN = """\
def number(texts, times: int = 1):
    return texts.select(score=texts["text"].cast(float, strict=False) * times)

def step(rows, drop_below: int = 0):
    return rows.slice(drop_below)
"""


@pytest.fixture
def installed_scorer(tmp_path, monkeypatch):
    (tmp_path / "own_scorers.py").write_text(OWN)
    (metadata := tmp_path / "own_scorers-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: own-scorers\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[assay.scorers]\nnumber = own_scorers:number\n")
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize(
    ("name", "options", "dropped"),
    [
        ("number", {"drop_below": 2}, ["1"]),
        ("number", {"drop_worst": 0.6}, ["2", "1", "2.0"]),
        ("number", {"drop_worst": 0.5}, ["1"]),
        ("number", {"drop_worst": 0.2, "drop_below": -3.5, "times": -1}, ["4"]),
        ("own_scorers:number", {"drop_below": 2}, ["1"]),
    ],
)
def test_the_worst_rows_go_and_unscored_ones_stay(installed_scorer, name, options, dropped):
    given = rows(*((text, "a") for text in ["4", "2", "unscored", "1", "", "2.0", "3"]))
    decided = clean(given, CLEANERS.resolve(Choice.of(name, **options))).remove("kept")
    assert decided.select("text", "step", "reason").rows() == [
        (text, name, "low_score") for text in dropped
    ]


def test_a_step_that_has_an_option_named_like_a_limit_is_still_a_step(installed_scorer):
    steps = CLEANERS.resolve(Choice.of("own_scorers:step", drop_below=1))
    assert clean(rows(("9", "a"), ("0", "a")), steps)["kept"].to_list() == [False, True]


def test_a_filter_is_placed_and_trusted_as_its_scorer_is(installed_scorer):
    def recipe(name, **options):
        return Recipe.of(CLEANERS, Choice.of(name, drop_worst=0.1, **options))

    assert recipe("perplexity").asks_for == ["device"]
    assert recipe("g_eval", model="openai:any").asks_for == ["ask_model"]
    assert list(recipe("number").sources) == ["own_scorers"]
    assert [CLEANERS.origin(name) for name in ("perplexity", "number")] == [
        "built_in",
        "entry_point",
    ]


@pytest.mark.parametrize(
    ("step", "problem"),
    [
        ({"name": "perplexity"}, "once it has a limit"),
        ({"name": "perplexity", "drop_worst": 10}, "less than 1"),
        ({"name": "perplexety", "drop_worst": 0.1}, "Did you mean 'perplexity'"),
        ({"name": "bertscore", "drop_worst": 0.1}, "compares a text with its original"),
        ({"name": "evaluator", "drop_worst": 0.1}, "'model' is missing"),
    ],
)
def test_a_filter_that_cannot_work_is_refused(step, problem):
    with pytest.raises(SuiteError, match=problem):
        CLEANERS.resolve(Choice.model_validate(step))


def test_a_suite_filters_with_a_model_in_a_folder_beside_it(tmp_path):
    folder = tmp_path / "elsewhere"
    write_encoder(folder / "mine", kind=BertForSequenceClassification, num_labels=1)
    colours(200).write_csv(folder / "train.csv")
    step = {"name": "evaluator", "model": "mine", "drop_worst": 0.3}
    results = submit(folder, cleaners=[{"name": "fluent", "steps": [step]}], seeds=1).results
    assert results.status == "completed"
    kept = {arm.cleaner: arm.rows.mean for arm in results.arms}
    assert 0.7 <= kept["fluent"] / kept["none"] < 0.8
    assert not records(folder / "out", "dispute")


def test_a_filter_s_rows_are_reused_only_for_the_same_commit(tmp_path, monkeypatch):
    def is_reused(commit):
        monkeypatch.setattr("assay_workers.models.pretrained.pin_revision", lambda **_: commit)
        submit(tmp_path, cleaners=[{"name": "perplexity", "drop_worst": 0.1}], seeds=1)
        [draw] = [one for one in records(tmp_path / "out", "hygiene") if one["cleaner"] != "none"]
        return draw["reused"]

    lengths = "assay_workers.scorers.token_losses.mean_log_probabilities"
    monkeypatch.setattr(lengths, lambda texts, *_: map(len, texts))
    assert [is_reused({"revision": commit}) for commit in "aab"] == [False, True, False]


def test_a_judge_filters_after_an_estimate_and_its_failures_are_counted(tmp_path):
    def script(prompt):
        text = json.loads(prompt.user)["text"]
        return Fault(400) if "blue" in text else f"Rating: {1 if 'very very' in text else 5}"

    (table := colours(21)).write_csv(tmp_path / "train.csv")
    colours(30)[21:].write_csv(tmp_path / "test.csv")
    with OpenAIServer(script) as server:
        step = {"name": "direct_assessment", "drop_below": 3, **server.spec(price=0)}
        suite = write_suite(tmp_path, {"test": "test.csv"}, cleaners=[step], seeds=1)
        [estimate] = dry_run(suite).estimates
        assert (estimate.requests, server.prompts) == (21, [])
        [judged] = assay.submit(suite, output=tmp_path / "out").results.judged
    clumsy = len(table.filter(pl.col("text").str.contains("very very (red|green)")))
    assert judged.settled == {"confirmed": 14 - clumsy, "relabelled": 0, "dropped": clumsy}
    assert judged.unsettled == {"failed": 7}


def test_a_judge_is_shown_no_personal_data_in_a_suite_that_hides_it(tmp_path):
    marked = colours(20).with_columns(pl.col("text") + " from qz4711@marked.org")
    marked.write_csv(tmp_path / "train.csv")
    with OpenAIServer(lambda prompt: "Rating: 5") as server:
        step = {"name": "direct_assessment", "drop_below": 3, **server.spec()}
        submit(tmp_path, cleaners=[step, {"name": "redact", "model": None}], seeds=1)
    assert server.prompts
    assert not any("qz4711" in prompt.user for prompt in server.prompts)


def test_a_judge_s_missing_key_is_found_before_any_work(tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY"):
        submit(tmp_path, cleaners=[{"name": "g_eval", "model": "anthropic:any", "drop_below": 3}])
