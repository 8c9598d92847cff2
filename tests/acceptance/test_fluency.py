"""The fluency study from a suite to its output folder, and what each command makes of its run."""

import json
import os
import shutil
import time
from pathlib import Path

import polars as pl
import pytest
import yaml

import assay
from assay.comparing.findings import Terms
from assay.comparing.runs import compare_runs
from assay.publishing.allowed import publication
from assay.publishing.names import Names
from assay.runs import managing
from assay.runs.pruning import Retention, plan_pruning, prune
from assay.runs.submitting import dry_run
from assay.seals.importing import import_seal
from assay.seals.sealing import seal_run
from assay.sweeps.running import sweep
from assay_shared.errors import AssayError, InputError
from assay_workers.fluency import training
from assay_workers.studies.fluency import score
from tests import suites
from tests.fluency import (
    MARK,
    RULES,
    candidates,
    evaluator,
    sentences,
    submit,
    write_panel,
    write_suite,
)
from tests.integration.test_dashboard import dashboard
from tests.suites import records

ATTACK = "<img src=x>|*"
WHOLE = {
    "workflows": [*RULES, {**RULES[0], "name": "again", "method": "rules_single"}],
    "scorers": {"name": "bertscore", "model": "./encoder"},
    "datasets": [{"name": "pairs", "pairs": "layers"}, {"name": ATTACK, "scores": ["bertscore"]}],
    "evaluators": [
        evaluator(),
        evaluator(name="graded", objective="regression", target="bertscore"),
    ],
}
WHOLE["workflows"][2] |= {"from": "rules_single", "sample": 30}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ASSAY_")]:
            patch.delenv(name)
        patch.setenv("ASSAY_HOME", str(folder / "home"))
        return submit(folder, **WHOLE)


@pytest.fixture
def whole(first):
    """A run through every stage, with a copy of its ledger and its store for this test alone."""
    shutil.copytree(first.folder.parent / "home", os.environ["ASSAY_HOME"])
    return first


def again(whole, **keys):
    suite = write_suite(whole.folder.parent, **WHOLE | {"tables": False} | keys)
    return assay.submit(suite, output="again", overwrite=True)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_corpus_becomes_datasets_and_a_chosen_evaluator(first):
    results, out = first.results, first.folder
    made = pl.read_parquet(out / "candidates/candidates.parquet")
    assert first.ok
    assert results.sources == {"train": 32, "validation": 4, "test": 4}
    assert [one.assigned for one in results.workflows] == [40, 40, 30]
    assert len(made) == 40 + sum(one.candidates for one in results.workflows)
    deeper = made.filter(run="again").join(made, left_on="parent", right_on="id")
    assert deeper.select("layer", "run_right").unique().rows() == [(2, "rules_single")]
    assert made.group_by("doc").agg(pl.col("split").n_unique())["split"].max() == 1
    scores = pl.read_parquet(out / "scores/scores.parquet")
    assert set(scores["candidate"]) == set(made["id"])
    own = scores.join(made, left_on="candidate", right_on="id")
    assert own.filter(layer=0)["score"].min() == pytest.approx(1)
    assert own.filter(layer=2)["score"].mean() < 0.99
    for dataset in results.datasets:
        for split, rows in dataset.rows.items():
            assert len(pl.read_parquet(out / dataset.folder / f"{split}.parquet")) == rows
    assert [one.rank.place for one in results.checkpoints] == [1, 2, 3, 4]
    assert results.chosen.rank.mean_rank == min(one.rank.mean_rank for one in results.checkpoints)
    assert "training_state.pt" not in files(out / "evaluator")


def test_only_the_chosen_checkpoint_sees_the_final_panel_less_its_overlap(first):
    results, chosen = first.results, first.results.chosen
    scored = [one for one in records(first.folder, "scores") if one["on"] == "final"]
    assert {(one["scorer"], one["step"]) for one in scored} == {
        (chosen.evaluator, chosen.step),
        ("perplexity", None),
    }
    measured = {(one.panel, one.dataset): one for one in results.benchmarks}
    shared = candidates(first.folder.parent).filter(pl.col("text").is_in(sentences(10, "corpus")))
    trained_on = len(shared.filter(split="train", layer=0))
    final = measured["final", "pairs"]
    assert (final.in_development, final.in_training) == (3, trained_on)
    assert final.rows == 22 - trained_on < 22
    development = measured["development", "rated"]
    assert development.headline(chosen.evaluator).value == chosen.rank.headlines["rated"]
    own = measured["own", "pairs (test)"]
    assert list(own.unscored) == [chosen.evaluator, "perplexity", "bertscore"]


def test_a_panel_s_text_that_was_cut_up_for_training_is_left_out(tmp_path):
    ending = "The second sentence of this essay has the number {} in its middle."
    parts = [f"{one} {ending.format(n)}" for n, one in enumerate(sentences(20, "essays"))]
    write_suite(tmp_path)
    pl.DataFrame({"text": parts}).write_csv(tmp_path / "corpus.csv")
    write_panel(tmp_path, "dev", sentences(12, "development") + parts[:5])
    write_panel(tmp_path, "last", sentences(12, "final") + parts[5:10])
    results = submit(tmp_path, cut={"sentences": 1}, split={"validation": 0, "test": 0}).results

    found = {one.dataset: one for one in results.benchmarks if one.panel == "development"}
    assert [(one.rows, one.in_training) for one in results.benchmarks] == [(12, 5), (24, 10)] * 2
    assert results.chosen.rank.headlines["rated"] == found["rated"].headline("evaluator").value


def test_the_report_counts_the_sources_that_are_in_no_split(first, tmp_path):
    # A document has two sources, so each held-out split takes half of one.
    outcome = submit(tmp_path, split={"validation": 3, "test": 3}, stop_after="split")
    assert "leaves out 2 of 40 sources" in (outcome.folder / "REPORT.md").read_text()
    assert "leaves out" not in (first.folder / "REPORT.md").read_text()


def test_no_report_or_record_holds_a_text_and_names_stay_text(first):
    for name in ("report.html", "REPORT.md", "results.json", "measurements.jsonl"):
        assert MARK not in (first.folder / name).read_text()
    assert "&lt;img src=x&gt;" in (page := (first.folder / "report.html").read_text())
    assert ATTACK not in page + (first.folder / "REPORT.md").read_text()


def test_the_chosen_folder_scores_as_its_checkpoint_did_without_a_corpus(whole, monkeypatch):
    monkeypatch.setattr(score, "SHARD_ROWS", 10)
    baselines = [{"name": "evaluator", "model": str(whole.folder / "evaluator"), "as": "ours"}]
    nothing = dict.fromkeys(["corpus", *WHOLE])
    results = again(
        whole, **nothing, baselines=baselines, stop_after="select", device="gpu"
    ).results

    found = {one.dataset: one.headline("ours").value for one in results.benchmarks}
    assert found == pytest.approx(whole.results.chosen.rank.headlines)
    assert {one.panel for one in results.benchmarks} == {"development"}
    with managing.opened("last") as (site, run), site.ledger.transaction() as ledger:
        assert [unit.pool for unit in ledger.units(run.id, stage="select")] == ["gpu"] * 3


def test_the_chosen_folder_filters_rows_in_a_cleaning_suite(first, tmp_path):
    step = {"name": "evaluator", "model": str(first.folder / "evaluator"), "drop_worst": 0.5}
    results = suites.submit(tmp_path, cleaners=[step], seeds=1, rows=100).results
    rows = {arm.cleaner: arm.rows.mean for arm in results.arms}
    assert rows["evaluator"] < rows["none"]


def test_a_baseline_s_scores_and_time_are_reused_whatever_else_changes(whole):
    results = again(
        whole, seed=2, evaluators=evaluator(checkpoints=1), scorers=None, datasets=None
    ).results

    def on_panels(found, scorer):
        return [one for one in found.scoring if one.scorer == scorer and one.on != "own"]

    before, now = on_panels(whole.results, "perplexity"), on_panels(results, "perplexity")
    assert [one.reused for one in before] == [0, 0]
    assert [(one.reused, one.texts_per_second) for one in now] == [
        (one.texts, one.texts_per_second) for one in before
    ]
    assert [one.reused for one in on_panels(results, "evaluator")] == [0, 0]


def test_pruning_keeps_the_output_and_all_that_the_suite_would_reuse(whole):
    for path in Path(os.environ["ASSAY_HOME"]).rglob("*"):
        os.utime(path, (time.time() - 7200,) * 2)
    with managing.opened("last") as (site, _):
        assert prune(site, plan_pruning(site, Retention()))  # The optimizers' states.

    rewritten = managing.report("last", output="rewritten")
    assert files(rewritten.folder / "evaluator") == files(whole.folder / "evaluator")
    repeated = again(whole)
    assert all(one.get("reused", True) for one in records(repeated.folder))
    assert repeated.results.benchmarks == whole.results.benchmarks


def test_training_goes_on_from_its_last_checkpoint(whole, monkeypatch):
    train, made = training.train, []

    def stopping(rows, options, keep, **rest):
        def keep_then_stop(checkpoint):
            keep(checkpoint)
            made.append(checkpoint.step)
            if len(made) == 1:
                raise AssayError("The power failed.")

        train(rows, options, keep_then_stop, **rest)

    monkeypatch.setenv("ASSAY_HOME", str(Path("empty").absolute()))
    monkeypatch.setattr(training, "train", stopping)
    stopped = again(whole, evaluators=evaluator(), stop_after="select").results
    assert (stopped.status, stopped.checkpoints, stopped.benchmarks) == ("partial", [], [])

    resumed = assay.resume("last")
    unbroken = [
        one for one in records(whole.folder, "checkpoint") if one["evaluator"] == "evaluator"
    ]
    assert resumed.ok
    assert made == [one["step"] for one in unbroken]
    assert [one["files"] for one in records(resumed.folder, "checkpoint")] == [
        one["files"] for one in unbroken
    ]


@pytest.mark.parametrize(
    ("stage", "last", "written"),
    [
        ("assign", "assign", {"candidates"}),
        ("perturb", "perturb_2", {"candidates"}),
        ("build", "build", {"candidates", "scores", "datasets"}),
        ("train", "train", {"candidates", "scores", "datasets", "checkpoints"}),
    ],
)
def test_a_suite_stops_where_it_says_and_leaves_no_earlier_product(whole, stage, last, written):
    shutil.copytree(whole.folder, "again")
    outcome = again(whole, stop_after=stage, panels=None)

    assert outcome.ok
    assert list(managing.status("last").units)[-2:] == [last, "report"]
    kept = {path.relative_to("again").parts[0] for path in Path("again").glob("*/**/*.*")}
    assert kept - {"tables"} == written


def test_a_run_is_exported_served_sealed_and_imported(whole, monkeypatch):
    assert len(pl.read_parquet(whole.folder / "tables/benchmark.parquet")) == 8
    seal = seal_run("last")
    assert not any(MARK.encode() in content for content in files(seal).values())
    monkeypatch.setenv("ASSAY_HOME", str(Path("elsewhere").absolute()))
    import_seal(seal)

    imported = managing.report("last", output=shutil.copytree(whole.folder, "copy"))
    assert imported.results == whole.results
    assert files(imported.folder / "evaluator") == files(whole.folder / "evaluator")
    with dashboard() as client:
        pages = ["/runs/last", "/runs/last/report", "/runs/last/timeline", "/history"]
        assert [client.get(page).status for page in pages] == [200] * 4
        [run] = client.json("/api/summary", dataset="final: rated", metric="spearman")["items"]
    [final] = [one for one in whole.results.benchmarks if one.panel == "final"][1:]
    assert {one["arm"]: one["mean"] for one in run["scores"]} == {
        name: final.headline(name).value for name in final.unscored
    }


def test_publishing_sends_figures_and_none_of_the_user_s_names(whole):
    with managing.opened("last") as (_, run):
        sent = publication(run, "0" * 40, whole.results, Names(whole.results, []), with_tables=True)

    values = [value for name, value in sent.metrics.items() if "perplexity/kendall/value" in name]
    assert values == [
        one.value
        for *_, one in whole.results.figures
        if (one.scorer, one.metric) == ("perplexity", "kendall")
    ]
    assert values
    assert not any(name in sent.model_dump_json() for name in ("graded", "again", "img"))


def test_comparing_and_sweeping_are_refused_with_what_to_do_instead(whole):
    with managing.opened("last") as (site, _), pytest.raises(InputError, match="`baselines`"):
        compare_runs(site, "last", "last", Terms())
    base = str(write_suite(whole.folder.parent))
    Path("sweep.yaml").write_text(
        json.dumps({"sweep": "s", "base": base, "parameters": {"seed": [1]}})
    )
    with pytest.raises(InputError, match="several `evaluators`"):
        sweep(Path("sweep.yaml"))


def chain(length, **keys):
    return [
        {"name": str(n), "method": "rules_single", "from": str(n - 1) if n else "originals"} | keys
        for n in range(length)
    ]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"corpus": {"name": "a", "file": "none.txt"}}, r"corpus\[0\].file: .*no such file"),
        ({"corpus": {"name": "a", "file": "corpus.csv", "text": "txt"}}, "Did you mean 'text'"),
        ({"corpus": {"name": "a", "file": "corpus.csv", "doc": "page"}}, "no column 'page'"),
        ({"corpus": None}, "`workflows` needs a `corpus`"),
        ({"workflows": chain(6)}, r"workflows\[5\].from: .*limit of 5"),
        ({"workflows": chain(5, per_parent=20)}, "the limit is 10,000,000"),
        ({"split": {"test": 39}}, "split: Only"),
        ({"datasets": {"name": "d", "runs": "rule_single"}}, "Did you mean 'rules_single'"),
        ({"datasets": {"name": "d", "layers": 2}}, "no layer '2'"),
        ({"datasets": {"name": "d"}}, "needs a dataset of pairs"),
        ({"evaluators": [evaluator(), evaluator()]}, "used twice"),
        ({"evaluators": evaluator(model="./none")}, r"evaluators\[0\].model: There is no folder"),
        ({"baselines": {"name": "bertscore", "model": "./encoder"}}, "List it under `scorers`"),
        ({"baselines": {"name": "g_eval", "model": "anthropic:any"}}, "ANTHROPIC_API_KEY"),
        ({"panels": {"development": "none.yaml"}}, "Cannot read the panel"),
        ({"panels": {"development": "dev.yaml", "final": "dev.yaml"}}, "Every row of it"),
    ],
)
def test_bad_input_is_refused_before_a_run_exists(first, monkeypatch, keys, said):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(InputError, match=said):
        assay.submit(write_suite(first.folder.parent, **keys))
    assert managing.list_runs(1) == []


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('One, "two".\r\nThree; four.\r\n', 2),
        ("\ufeffA line that is\nwrapped.\n \n\nAnother\nlike it.\nAnd on.", 2),
        ("A stray.\n\nBlank line.\nJoins nothing.", 3),
        (f"{'Long. ' * 40}\n{'Longer. ' * 40}\n\nShort.", 3),
    ],
)
def test_plain_text_is_read_by_paragraph(content, texts):
    Path("ours.txt").write_bytes(content.encode())
    suite = {"suite": "s", "study": "fluency", "corpus": "ours.txt"}
    Path("suite.yaml").write_text(yaml.safe_dump(suite | {"stop_after": "perturb"}))
    assert set(dry_run(Path("suite.yaml")).candidates.values()) == {texts}
