"""Comparing two real runs."""

import json
from contextlib import ExitStack

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.comparing.findings import Terms
from assay.comparing.runs import compare_runs
from assay.comparing.sides import match
from assay.seals.importing import import_seal
from assay.seals.sealing import seal_run
from assay_shared.errors import InputError
from assay_shared.settings import Settings
from assay_workers.execution.site import Site
from benchmarks.generate import generate_rows
from tests.acceptance.test_mcq import knows, lines, model, number, run
from tests.providers import Fault, OpenAIServer
from tests.suites import command, submit

STATISTICS = ["metric", "delta", "ci_low", "ci_high", "p_value", "p_adjusted"]


def compare(a, b, **terms):
    with Site.opened(Settings.read()) as site:
        return compare_runs(site, a.run_id, b.run_id, Terms(**terms))


def figures(found, *more):
    return [[getattr(one, name) for name in (*STATISTICS, *more)] for one in found]


def numbered(count, seed):
    rows = generate_rows(count, classes=3, seed=seed).with_row_index("key")
    return rows.with_columns(pl.col("label").cast(pl.String))


def mislabelled(rows, share):
    wrong = pl.Series(np.random.default_rng(0).random(len(rows)) < share)
    return rows.with_columns(
        pl.when(wrong).then(pl.lit("topic_0")).otherwise("label").alias("label")
    )


TRAIN, TEST = numbered(400, seed=0), numbered(300, seed=1)


@pytest.fixture
def trained(tmp_path):
    def results(train=TRAIN, test=TEST, dataset=None, **keys):
        train.write_csv(tmp_path / "train.csv")
        dataset = {"id": "key", **(dataset or {})}
        if test is not None:
            test.write_csv(tmp_path / "test.csv")
            dataset["test"] = "test.csv"
        keys = {"seeds": 5, "probes": ["linear"], "cleaners": ["none"]} | keys
        return submit(tmp_path, dataset, **keys).results

    return results


def test_two_arms_get_the_figures_that_the_report_gave_them(trained, tmp_path):
    TRAIN.write_csv(tmp_path / "fixed.csv")
    versions = {"versions": {"fixed": "fixed.csv"}}
    results = trained(mislabelled(TRAIN, 0.3), None, versions, probes=["bag", "linear"])
    compared = compare(results, results, only_a=["cleaner=none"], only_b=["cleaner=fixed"])
    more = ("verdict", "needs", "detectable", "delta_on_disputed_labels")
    assert figures(compared.differences, *more) == figures(results.comparisons, *more)
    assert all(one.delta_on_disputed_labels for one in compared.differences)
    means = {(arm.cleaner, arm.probe): arm.accuracy.mean for arm in results.arms}
    first = compared.differences[0]
    assert (first.score_a, first.score_b) == pytest.approx(
        (means["none", "bag"], means["fixed", "bag"])
    )


def test_the_gate_passes_only_on_evidence(trained, tmp_path):
    good, bad = trained(), trained(mislabelled(TRAIN, 0.5))
    assert {one.verdict for one in compare(bad, good).differences} == {"helped"}
    assert compare(bad, good, require="helped").gate.passed
    again = trained()
    same = compare(good, again, require="no_harm")
    assert same.gate.passed
    assert {(one.delta, one.p_value) for one in same.differences} == {(0, 1)}
    assert not compare(good, again, require="helped").gate.passed
    assert "compared with itself" in compare(good, good, require="no_harm").gate.unmet[0]

    few_seeds = compare(bad, trained(seeds=2), require="no_harm")
    assert few_seeds.gate.unmet == ["small · none · linear is inconclusive."]
    assert "The seeds differ" in few_seeds.warnings[0]
    extra = trained(cleaners=["keep_first"])
    assert "Only run A has" in compare(extra, good, require="no_harm").gate.unmet[0]
    assert compare(extra, good, require="no_harm", only=["cleaner=none"]).gate.passed

    ended = command("compare", good.run_id, bad.run_id, "--require=no_harm", "--json", cwd=tmp_path)
    assert ended.returncode == 1
    assert json.loads(ended.stdout)["differences"][0]["verdict"] == "harmed"


def test_rows_are_paired_by_id_and_classes_by_name(trained):
    before = trained(mislabelled(TRAIN, 0.3))
    in_order = compare(before, trained())
    reordered = compare(before, trained(test=TEST.reverse()))
    assert reordered.warnings == []
    assert np.allclose(
        *([row[1:] for row in figures(one.differences)] for one in (in_order, reordered))
    )

    new_class = pl.DataFrame({"key": 999, "text": "zzz", "label": "a first class"}, TRAIN.schema)
    shifted = trained(pl.concat([TRAIN, new_class]))
    accuracy = compare(before, shifted).differences[0]
    assert accuracy.score_b == pytest.approx(shifted.arms[0].accuracy.mean)


def test_other_samples_of_the_same_test_data_are_compared_where_they_meet(trained):
    compared = compare(trained(), trained(sample={"test_rows": 150}))
    assert {(one.rows, one.coverage, one.delta) for one in compared.differences} == {(150, 0.5, 0)}
    assert "300 in A and 150 in B" in compared.warnings[0]


@pytest.mark.parametrize(
    "changes",
    [
        {"test": TEST.head(299)},
        {"test": mislabelled(TEST, 0.02)},
        {"test": TEST.with_columns(pl.col("text").str.replace("a", "b"))},
        {"test": None},
        {"test": pl.concat([TEST.head(150), numbered(450, seed=2).tail(150)])},
    ],
)
def test_other_test_data_is_refused(trained, changes):
    with pytest.raises(InputError, match="on small: their test data differs"):
        compare(trained(seeds=1), trained(seeds=1, **changes))


def test_rows_held_out_of_a_changed_file_and_other_seeds_are_refused(trained):
    edited = TRAIN.with_columns(pl.col("text").replace(TRAIN["text"][0], "another text"))
    whole = trained(test=None, seeds=[1])
    with pytest.raises(InputError, match="test data differs"):
        compare(whole, trained(edited, None, seeds=[1], sample={"test_rows": 40}))
    with pytest.raises(InputError, match="no seed in common"):
        compare(whole, trained(test=None, seeds=[2]))


def test_the_one_cleaner_that_changed_is_matched_and_names_are_checked(trained):
    a, b = trained(cleaners=["keep_first"]), trained(cleaners=["majority"])
    compared = compare(a, b)
    pairs = {(one.a["cleaner"], one.b["cleaner"]) for one in compared.differences}
    assert pairs == {("none", "none"), ("keep_first", "majority")}
    assert compared.warnings == [
        "The cleaner differs: keep_first in A is compared with majority in B."
    ]
    with pytest.raises(
        InputError, match=r"Run B has no cleaner 'majorty'. Did you mean 'majority'"
    ):
        compare(a, b, only_b=["cleaner=majorty"])
    with pytest.raises(InputError, match="not FIELD=NAME, with one of the fields dataset, defects"):
        compare(a, b, only=["majority"])


def test_imported_runs_compare_as_they_did_at_home(trained, tmp_path, monkeypatch):
    a, b, sampled = trained(mislabelled(TRAIN, 0.3)), trained(), trained(sample={"test_rows": 150})
    at_home = compare(a, b)
    seals = [seal_run(one.run_id) for one in (a, b, sampled)]
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "elsewhere"))
    for seal in seals:
        import_seal(seal)
    assert compare(a, b) == at_home
    here = trained()
    assert compare(a, here).differences == at_home.differences
    assert {(one.ci_low, one.verdict) for one in compare(b, here).differences} == {(0, "no_harm")}
    with pytest.raises(InputError, match="an imported run has no text"):
        compare(b, sampled)


NAMES = st.lists(st.tuples(*[st.sampled_from("xyz")] * 3), min_size=1, unique=True).map(
    lambda keys: [dict(zip(("dataset", "cleaner", "probe"), key, strict=True)) for key in keys]
)


@given(NAMES, NAMES)
def test_equal_names_always_match_and_none_matches_twice(a, b):
    pairs = list(match(a, b))
    assert all((names, names) in pairs for names in a if names in b)
    for side in zip(*pairs, strict=True):
        assert len(set(map(str, side))) == len(side)
    assert sorted(map(str, pairs)) == sorted(str(type(one)(*one[::-1])) for one in match(b, a))


@pytest.fixture
def quiz(tmp_path):
    with ExitStack() as servers:

        def results(scripts, **keys):
            models = [
                model(servers.enter_context(OpenAIServer(script)), name)
                for name, script in scripts.items()
            ]
            return run(tmp_path, models, **keys).results

        yield results


def weak(prompt):
    return knows(prompt, "right" if number(prompt) % 2 else "x")


def test_two_models_get_the_reports_mcnemar_test(quiz):
    both = quiz({"weak": weak, "able": knows})
    compared = compare(quiz({"weak": weak}), quiz({"able": knows}), require="helped")
    [found], [reported] = compared.differences, both.comparisons
    assert (found.counts, found.p_value, found.ci_low) == (
        reported.counts,
        reported.p_value,
        reported.ci_low,
    )
    assert (found.score_a, found.score_b, found.verdict) == (0.5, 1, "helped")
    assert compared.gate.passed
    assert compared.warnings == ["The model differs: weak in A is compared with able in B."]


def test_another_model_under_one_name_and_another_grader_are_pointed_out(tmp_path):
    essays = [{"question": f"Why {n}?", "rubric": "Says why."} for n in range(6)]
    (tmp_path / "essays.jsonl").write_text(lines(essays))
    with OpenAIServer(lambda _: '{"grade": 4}') as server:
        a, b, again = (
            run(
                tmp_path,
                [model(server, "m", model=f"openai:writer-{number}")],
                datasets=[
                    {"name": "e", "file": "essays.jsonl", "rubric": "rubric", "sample": size}
                ],
                grader=model(server, "g", model=f"openai:grader-{number}"),
            ).results
            for number, size in ((1, 6), (2, 4), (1, 6))
        )
    compared = compare(a, b, require="no_harm")
    assert compared.warnings[1:3] == [
        "The grader of e differs: grader-1 in A and grader-2 in B.",
        "The model behind m differs: openai:writer-1 in A and openai:writer-2 in B.",
    ]
    assert (compared.differences[0].metric, compared.gate.passed) == ("rubric", False)
    assert not any("differs" in warning for warning in compare(a, again).warnings)


def test_a_run_with_many_failed_requests_gets_no_verdict(quiz):
    shaky = quiz({"m": lambda prompt: Fault(400) if number(prompt) < 6 else knows(prompt)})
    compared = compare(quiz({"m": weak}), shaky, require="no_harm")
    [found] = compared.differences
    assert (found.coverage, found.p_value < 1e-6, found.verdict) == (0.9, True, "inconclusive")
    assert "failed for 6 of the 60 questions of q · m. That is over 5%" in compared.warnings[1]
    assert not compared.gate.passed


def test_questions_must_be_the_same_and_shuffled_alike(quiz, trained):
    usual = quiz({"m": knows})
    for keys in ({"shuffle": False}, {"seed": 99}):
        with pytest.raises(InputError, match="shuffled differently"):
            compare(usual, quiz({"m": knows}, **keys))
    with pytest.raises(InputError, match="their questions differ"):
        compare(usual, quiz({"m": knows}, questions=61))
    with pytest.raises(InputError, match="study mcq, and run B of cleaning"):
        compare(usual, trained(seeds=1))
    sampled = quiz({"m": knows}, datasets=[{"name": "q", "file": "q.jsonl", "sample": 20}])
    compared = compare(usual, sampled)
    assert compared.differences[0].rows == 20
    assert "60 in A and 20 in B" in compared.warnings[0]
