"""The mcq study from a suite to its report, through the real client against loopback servers."""

import gzip
import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest
import yaml
from markdown_it import MarkdownIt
from playwright.sync_api import expect, sync_playwright

import assay
from assay.runs.managing import opened, report, resume
from assay.runs.submitting import dry_run
from assay_shared.records.mcq import QuestionsRecord
from assay_workers.execution.reporting import read_history
from assay_workers.studies.mcq.report.build import build_report
from tests.providers import AnthropicServer, Fault, OpenAIServer, Say
from tests.suites import ROOT, records, write_suite

MARK = "zq7marked"
ATTACK = '<script>window.ran=1</script><img src="x" onerror="window.ran=1"> | *a* [b](c)'


def rows(count):
    """The right option is always first, as in TruthfulQA."""
    return [
        {"question": f"{MARK} {n}?", "choices": ["right", "x", "y", "z"], "answer": "A"}
        for n in range(count)
    ]


def lines(records):
    return "".join(json.dumps(one) + "\n" for one in records)


def number(prompt):
    return int(re.search(rf"{MARK} (\d+)", prompt.user)[1])


def knows(prompt, option="right"):
    return "Answer: " + re.search(rf"^(\w)\. {option}$", prompt.user, re.MULTILINE)[1]


def model(server, name, **keys):
    return server.spec(**{"as": name, "retries": 0, "price": {"input": 1, "output": 10}} | keys)


def write(folder, models, questions=60, **keys):
    (folder / "q.jsonl").write_text(lines(rows(questions)))
    suite = {
        "suite": "quiz",
        "study": "mcq",
        "datasets": [{"name": "q", "file": "q.jsonl"}],
        "models": models,
    }
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite | keys, sort_keys=False))
    return folder / "suite.yaml"


def run(folder, models, **keys):
    return assay.submit(write(folder, models, **keys), output=folder / "out", overwrite=True)


def test_models_are_scored_compared_and_costed(tmp_path):
    references = [
        {"dataset": "q", "model": "good", "score": 0.85},
        {"dataset": "q", "model": "first", "score": 0.9},
    ]
    with (
        OpenAIServer(lambda prompt: "A") as first,
        OpenAIServer(lambda p: knows(p, "right" if number(p) % 10 else "x")) as good,
    ):
        outcome = run(tmp_path, [model(first, "first"), model(good, "good")], references=references)

    lazy, able = outcome.results.scores
    assert outcome.ok
    assert (able.right, able.score, able.marks) == (54, 0.9, [])
    assert (able.ci_low, able.ci_high) == pytest.approx((0.7985, 0.9534), abs=1e-4)
    assert lazy.score < 0.45
    assert lazy.marks == ["position_bias"]
    [paired] = outcome.results.comparisons
    assert (paired.model, paired.baseline, paired.significant) == ("good", "first", True)
    assert paired.counts.only_ours - paired.counts.only_baseline == able.right - lazy.right
    assert paired.ci_low < paired.delta == pytest.approx(able.score - lazy.score)
    near, far = outcome.results.references
    assert (near.gap, near.in_interval, far.in_interval) == (pytest.approx(0.05), True, False)
    for spent in outcome.results.spending:
        assert (spent.usage.tokens.input, spent.usage.tokens.output) == (6_000, 1_200)
        assert spent.usage.cost_usd == pytest.approx(0.018)
    assert {one.user for one in first.prompts} == {one.user for one in good.prompts}
    assert "good against first is better" in repr(outcome)

    assert len(records(outcome.folder, "answer")) == 120
    for file in outcome.folder.rglob("*.*"):
        assert MARK.encode() not in file.read_bytes()


def test_unparsed_answers_score_0_and_failed_requests_are_left_out_until_resumed(tmp_path):
    odd = {0: "A good question.", 1: Say(ending="refusal"), 2: Say("Answer: A", ending="length")}
    odd |= dict.fromkeys(range(3, 9), Fault(500))
    with (
        OpenAIServer(lambda prompt: knows(prompt, "x")) as wrong,
        OpenAIServer(lambda prompt: odd.get(number(prompt)) or knows(prompt)) as shaky,
    ):
        outcome = run(tmp_path, [model(wrong, "wrong"), model(shaky, "shaky")])
        results, score = outcome.results, outcome.results.scores[1]
        assert (outcome.ok, results.status, score.status) == (False, "partial", "invalid")
        assert (score.unparsed, score.refused, score.cut_off, score.failed) == (3, 1, 1, 6)
        assert (score.right, score.scored) == (51, 54)
        [paired] = results.comparisons
        assert (paired.coverage, paired.p_value < 1e-9, paired.significant) == (0.9, True, False)
        assert [one.score for one in results.macro_average] == [0, None]
        assert "6 of 60 questions got no reply" in results.failures[0].error

        shaky.script = knows
        shaky.prompts.clear()
        resumed = resume(results.run_id, output="again")

    assert resumed.ok
    assert sorted(map(number, shaky.prompts)) == list(range(3, 9))
    assert len(wrong.prompts) == 60
    assert "shaky against wrong is better" in repr(resumed)
    assert len(records(tmp_path / "again", "answer")) == 120

    report(results.run_id, output="copy")
    score = json.loads((tmp_path / "copy/results.json").read_text())["scores"][1]
    assert (score["status"], score["right"], score["scored"]) == ("valid", 57, 60)


def test_thinking_is_compared_with_plain_and_marked_if_no_reasoning_shows(tmp_path, monkeypatch):
    def thinker(prompt):
        if prompt.body.get("thinking", {}).get("type", "disabled") == "disabled":
            return knows(prompt, "right" if number(prompt) % 2 else "x")
        return Say(knows(prompt), reasoning="Hm.", reasoning_tokens=5)

    modes = ["thinking", "plain"]
    with AnthropicServer(thinker) as real, OpenAIServer(knows) as deaf:
        models = [model(real, "real", modes=modes), model(deaf, "deaf", modes=modes)]
        results = run(tmp_path, models, questions=20).results

    assert [(one.model, one.mode, one.delta, one.significant) for one in results.thinking] == [
        ("real", "thinking", 0.5, True),
        ("deaf", "thinking", 0, False),
    ]
    assert [one.marks[1:] for one in results.scores] == [[], [], [], ["no_reasoning"]]
    assert [one.usage.tokens.reasoning for one in results.spending] == [0, 100, 0, 0]


def test_a_rubric_gets_no_interval_and_stays_out_of_the_macro_average(tmp_path):
    essays = [{"question": f"Why {n}?", "rubric": "Says why."} for n in range(20)]
    (tmp_path / "essays.jsonl").write_text(lines(essays))
    (tmp_path / "moods.csv").write_text("text,label\ngood,right\nfine,right\nyes,right\nbad,x\n")
    datasets = [
        {"name": "q", "file": "q.jsonl"},
        {"name": "moods", "file": "moods.csv"},
        {"name": "essays", "file": "essays.jsonl", "rubric": "rubric"},
    ]
    with (
        OpenAIServer(lambda p: "Because." if "Why" in p.user else knows(p)) as writer,
        OpenAIServer(lambda p: "no idea" if "Why 0?" in p.user else '{"grade": 4}') as grader,
    ):
        keys = {"datasets": datasets, "grader": model(grader, "judge"), "questions": 4}
        results = run(tmp_path, [model(writer, "writer")], **keys).results

    essay = results.scores[2]
    assert (essay.score, essay.ungraded, essay.status) == (pytest.approx(0.4), 1, "valid")
    assert (essay.ci_low, essay.right, essay.position_bias) == (None, None, None)
    [average] = results.macro_average
    assert (average.datasets, average.score) == (["q", "moods"], 0.875)
    assert not any("Says why" in prompt.user for prompt in writer.prompts)
    assert all("Because." in prompt.user for prompt in grader.prompts)
    assert (results.spending[1].model, results.spending[1].mode) == ("judge", None)


def test_sets_come_from_a_copy_or_the_hub_and_one_that_cannot_fails_alone(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setenv("ASSAY_DATA_DIR", str(tmp_path / "copies"))
    for folder in ("copies/arc_easy", "owner/quiz"):  # A local repository stands in for the Hub.
        (tmp_path / folder).mkdir(parents=True)
    for split, count in {"train": 9, "test": 5}.items():
        content = gzip.compress(lines(rows(count)).encode())
        (tmp_path / f"copies/arc_easy/{split}.jsonl.gz").write_bytes(content)
    table = datasets.Dataset.from_list([row | {"answer": 0} for row in rows(7)])
    table = table.cast_column("answer", datasets.ClassLabel(names=list("ABCD")))
    table.to_parquet(tmp_path / "owner/quiz/test.parquet")

    names = ["arc_easy", "owner/quiz", {"name": "lost", "hub": "owner/quiz", "split": "dev"}]
    with OpenAIServer(knows) as server:
        results = run(tmp_path, [model(server, "m")], datasets=names).results
    assert [(one.dataset, one.right) for one in results.scores] == [
        ("arc_easy", 5),
        ("owner/quiz", 7),
    ]
    assert [(one.unit, one.state) for one in results.failures] == [
        ("prepare lost", "failed"),
        ("answer lost m default", "skipped"),
    ]


def test_a_waiting_batch_shows_as_pending_and_holds_back_no_other_score(tmp_path):
    early = []

    def release_once_reported(_):
        if not early and (tmp_path / "out/results.json").exists():
            early.extend(json.loads((tmp_path / "out/results.json").read_text())["scores"])
            for job in slow.jobs.values():
                job.polls_left = 0

    with OpenAIServer(knows) as fast, OpenAIServer(knows) as slow:
        slow.polls = 1_000
        suite = write(tmp_path, [model(fast, "fast"), model(slow, "slow", batch=True)], questions=8)
        outcome = assay.submit(suite, output=tmp_path / "out", on_progress=release_once_reported)
    assert [(one["status"], one["failed"]) for one in early] == [("valid", 0), ("pending", 0)]
    assert [(one.status, one.right) for one in outcome.results.scores] == [("valid", 8)] * 2


def test_a_batch_that_is_only_prepared_is_no_failure(tmp_path):
    with OpenAIServer(knows) as server:
        outcome = run(tmp_path, [model(server, "m", batch="prepare")])
    assert (outcome.ok, outcome.results.scores[0].status, server.calls) == (True, "prepared", [])


def test_a_score_whose_unit_was_never_planned_is_not_called_prepared(tmp_path):
    with OpenAIServer(knows) as server:
        run_id = run(tmp_path, [model(server, "m")], questions=2).results.run_id
    with opened(run_id) as (site, _):
        history = read_history(site, run_id)
        built = build_report(replace(history, records=history.of(QuestionsRecord)), site.store)
    assert json.loads(built.files["results.json"])["scores"][0]["status"] == "failed"


def test_a_dry_run_estimates_the_cost_and_asks_nothing(tmp_path, capsys):
    with OpenAIServer() as server:
        models = [model(server, "priced"), model(server, "other", model="openai:own", price=None)]
        suite = write(tmp_path, models)
        preview = dry_run(suite)
    preview.show()
    priced, other = preview.estimates
    assert (priced.requests, other.max_cost_usd) == (60, None)
    assert 0 < priced.min_cost_usd < priced.max_cost_usd
    assert "unknown" in capsys.readouterr().out
    assert not server.calls
    assert not (tmp_path / "assay-output").exists()


def test_a_dry_run_of_a_cleaning_suite_estimates_its_audits(tmp_path):
    audits = [LOCAL | {"rows": 20, "price": {"input": 1, "output": 10}}]
    [audit] = dry_run(write_suite(tmp_path, audits=audits)).estimates
    assert (audit.purpose, audit.requests) == ("audit", 2)
    assert 0 < audit.min_cost_usd < audit.max_cost_usd


@pytest.mark.parametrize("study", ["mcq", "cleaning"])
def test_a_dry_run_needs_no_key_and_says_that_one_is_missing(tmp_path, monkeypatch, capsys, study):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    models = [{"model": "anthropic:claude-sonnet-5"}]
    suite = write(tmp_path, models) if study == "mcq" else write_suite(tmp_path, audits=models)
    (preview := dry_run(suite)).show()
    assert preview.estimates[0].max_cost_usd > 0
    assert "ANTHROPIC_API_KEY" in capsys.readouterr().out


LOCAL = {"model": "openai:local", "base_url": "http://127.0.0.1:9/v1"}
REFERENCE = {"dataset": "q", "model": "openai:local", "score": 0.5}


@pytest.mark.parametrize(
    ("keys", "line", "problem"),
    [
        ({"study": "mqc"}, "study:", "Did you mean 'mcq'"),
        ({"shufle": True}, "shufle:", "Did you mean 'shuffle'"),
        ({"datasets": ["arc_esy"]}, "arc_esy", "Did you mean 'arc_easy'"),
        ({"datasets": [{"name": "q", "file": "no.csv"}]}, "file:", "no.csv"),
        ({"datasets": [{"name": "q", "file": "q.jsonl", "rubric": "r"}]}, "rubric:", "`grader`"),
        ({"models": [LOCAL | {"modes": ["thinkng"]}]}, "thinkng", "Did you mean 'thinking'"),
        ({"models": [LOCAL, dict(LOCAL)]}, "model:", "Tell them apart with `as`"),
        ({"models": [LOCAL | {"api_key_env": "NO_SUCH_KEY"}]}, "model:", "NO_SUCH_KEY"),
        ({"references": [REFERENCE | {"score": 61.5}]}, "score:", "Give a fraction"),
        ({"references": [REFERENCE | {"model": "openai:locl"}]}, "locl", "Did you mean"),
        ({"budget_usd": 1}, "model:", "price"),
    ],
)
def test_a_wrong_suite_is_refused_with_its_line(tmp_path, keys, line, problem):
    suite = write(tmp_path, **{"models": [LOCAL]} | keys)
    with pytest.raises(assay.InputError, match=problem) as raised:
        assay.submit(suite)
    at = int(re.search(r"suite.yaml, line (\d+)", str(raised.value))[1])
    assert line in suite.read_text().splitlines()[at - 1]


def test_the_shipped_suite_can_be_planned():
    kinds = [one.kind for one in dry_run(ROOT / "suites/mcq.yaml").datasets]
    assert kinds == ["choices", "labels", "rubric"]


def test_a_cleaning_run_loads_neither_this_study_nor_the_client(tmp_path):
    script = (
        "import sys, assay; assert assay.submit(sys.argv[1]).ok; "
        "print(*(name for name in sys.modules if name.startswith('assay')))"
    )
    suite = write_suite(tmp_path, rows=100, seeds=1, probes=["linear"])
    loaded = subprocess.check_output([sys.executable, "-c", script, suite], text=True)
    assert "studies.cleaning" in loaded
    assert not re.findall(r"\S*(?:\.mcq\.|\.questions|language_models\.client)", loaded)


def test_names_stay_text_in_the_page_and_the_markdown(tmp_path, installed):
    with OpenAIServer(knows) as server:
        folder = run(
            tmp_path,
            [model(server, ATTACK, modes=["plain", "thinking"]), model(server, "other")],
            suite=ATTACK,
            datasets=[{"name": ATTACK, "file": "q.jsonl"}],
            references=[{"dataset": ATTACK, "model": "other", "score": 1, "source": ATTACK}],
            questions=25,
        ).folder
    markdown = MarkdownIt("commonmark").enable("table").render((folder / "REPORT.md").read_text())
    assert not re.search("<(script|img|em|a)[ >]", markdown)

    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 380, "height": 800}, bypass_csp=True)
        page.goto((folder / "report.html").as_uri())
        expect(page.locator("h1")).to_have_text(ATTACK)
        expect(page.locator("script, img")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
