"""`assay check`, and the same from Python."""

import datasets
import polars as pl
import pytest

import assay
from benchmarks.generate import generate_rows
from tests.suites import accuracies, command


def noisy(rows):
    """A quarter of the labels are moved to other rows."""
    moved = pl.when(pl.int_range(pl.len()) % 4 == 0).then(pl.col("label").reverse())
    return generate_rows(rows).with_columns(label=moved.otherwise("label").cast(pl.String))


def test_one_command_gives_a_verdict_a_cleaned_file_and_the_suite_that_repeats_it(tmp_path):
    noisy(6000).rename({"text": "Story", "label": "Desk"}).write_csv(
        tmp_path / "my file.csv", separator=";"
    )
    ended = command("check", "my file.csv", "--output", "out", cwd=tmp_path)
    assert (ended.returncode, ended.stderr) == (0, "")
    for said in (
        "Text is 'Story'; the label is 'Desk'.",
        "label noise",
        "evidence helped",
        "Use out/cleaned.csv",
    ):
        assert said in ended.stdout

    command("clean", "my file.csv", "--output", "direct.csv", cwd=tmp_path)
    assert (tmp_path / "direct.csv").read_bytes() == (tmp_path / "out/cleaned.csv").read_bytes()
    first = assay.Results.model_validate_json((tmp_path / "out/results.json").read_text())
    assert 0.12 < first.datasets[0].label_noise.rate < 0.25
    again = command("submit", "out/suite.yaml", "--json", cwd=tmp_path, ASSAY_HOME="empty")
    assert assay.Results.model_validate_json(again.stdout).comparisons == first.comparisons


def test_unclear_columns_stop_it_with_one_message(tmp_path):
    generate_rows(300).select(
        subject="text", body=pl.col("text").reverse(), label="label"
    ).write_csv("two.csv")
    ended = command("check", "two.csv", cwd=tmp_path)
    assert ended.returncode == 2
    assert "any of 'subject', 'body'" in ended.stderr
    assert not (tmp_path / "assay-output").exists()
    assert (
        command("check", "two.csv", "--text", "subject", "--text", "body", cwd=tmp_path).returncode
        == 0
    )


def test_frames_datasets_and_files_give_the_same_result(tmp_path):
    table = noisy(400)
    table.write_parquet("table.parquet")
    forms = [
        "table.parquet",
        table,
        table.to_pandas(),
        datasets.Dataset.from_dict(table.to_dict(as_series=False)),
    ]
    checked = [assay.check(data) for data in forms]
    assert all(accuracies(one.results) == accuracies(checked[0].results) for one in checked)
    assert (
        assay.submit(checked[1].folder / "suite.yaml").results.comparisons
        == checked[0].results.comparisons
    )
    assert "On your data, evidence" in repr(checked[0])
    assert "<table>" in checked[0]._repr_html_()


def test_with_a_test_file_no_row_is_held_out():
    checked = assay.check(noisy(400), test=generate_rows(100, seed=1))
    [dataset] = checked.results.datasets
    assert (dataset.train_rows, dataset.test_rows) == (400, 100)
    assert checked.cleaned.summary().split(":")[0].endswith("of 400 rows")


def test_the_input_is_never_replaced(tmp_path):
    noisy(400).write_csv("data.csv")
    assay.check("data.csv", output="out")
    with pytest.raises(assay.InputError, match="would replace the input"):
        assay.check("out/cleaned.csv", output="out", overwrite=True)


def test_5000_classes_in_200000_rows_are_refused_before_any_run_with_an_estimate(tmp_path):
    place = pl.int_range(200_000)
    table = pl.select(text=pl.format("row {}", place), label=place % 5000)
    with pytest.raises(assay.InputError, match=r"48\S* GB"):
        assay.check(table)
    assert not (tmp_path / "assay-output").exists()


def test_too_few_rows_are_bad_input():
    with pytest.raises(assay.InputError, match="too few"):
        assay.check(pl.DataFrame({"text": ["a", "b"], "label": ["x", "y"]}))


class TestWrongHeldOutLabels:
    """A keyword sends rows to the wrong class, in training and held-out rows alike."""

    @pytest.fixture
    def truth(self):
        marked = pl.int_range(pl.len()) % 16 == 0
        rows = generate_rows(8000).with_columns(pl.col("label").cast(pl.String))
        truth = rows.with_columns(
            text=pl.when(marked).then("urgent! " + pl.col("text") + " urgent!").otherwise("text")
        )
        truth.with_columns(
            label=pl.when(marked).then(pl.col("label").min()).otherwise("label")
        ).write_csv("routed.csv")
        truth.write_csv("true.csv")
        return truth

    def answer(self, truth, review):
        asked = pl.read_csv(review)
        asked.with_columns(correct_label=truth["label"].gather(asked["row"] - 1)).write_csv(review)
        return asked

    def test_the_better_version_is_not_harmed_and_helps_once_the_rows_are_reviewed(
        self, truth, tmp_path
    ):
        doubted = assay.check("routed.csv", against="true.csv", output="out")
        assert doubted.verdict == "inconclusive"
        assert all(
            one.delta < 0 < one.delta_on_disputed_labels for one in doubted.results.comparisons
        )
        asked = self.answer(truth, "out/review.csv")
        assert asked.columns == ["row", "text", "label", "correct_label", "fingerprint"]
        assert len(asked) < 100

        answers = (tmp_path / "out/review.csv").read_bytes()
        settled = assay.check(
            "routed.csv",
            against="true.csv",
            reviewed="out/review.csv",
            output="out",
            overwrite=True,
        )
        assert settled.verdict == "helped"
        assert (tmp_path / "out/review.csv").read_bytes() == answers

    def test_the_worse_version_is_not_helped_and_harms_once_the_rows_are_reviewed(self, truth):
        assert assay.check("true.csv", against="routed.csv", output="out").verdict == "inconclusive"
        self.answer(truth, "out/review.csv")
        assert (
            assay.check("true.csv", against="routed.csv", reviewed="out/review.csv").verdict
            == "harmed"
        )

    def test_a_version_that_deletes_the_misrouted_rows_is_not_harmed(self, truth):
        routed = pl.read_csv("routed.csv")
        mended = routed.filter(pl.col("label") == truth["label"])
        assert assay.check(routed, against=mended, output="out").verdict == "inconclusive"
        self.answer(truth, "out/review.csv")
        assert assay.check(routed, against=mended, reviewed="out/review.csv").verdict == "helped"

    def test_a_review_of_another_file_is_refused(self, truth):
        assay.check("routed.csv", against="true.csv", output="out")
        self.answer(truth, "out/review.csv")
        with pytest.raises(assay.InputError, match="another file"):
            assay.check(
                pl.read_csv("routed.csv").with_columns(pl.col("text") + "?"),
                reviewed="out/review.csv",
            )
