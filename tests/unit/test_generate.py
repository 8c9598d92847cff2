import subprocess
import sys

import polars as pl
import pytest

from benchmarks.generate import generate_rows
from tests.measures import closest_pair, linear_accuracy


@pytest.mark.parametrize("count", [0, 1, 1_000, 70_000])
def test_rows_are_distinct_and_classes_equal(count):
    rows = generate_rows(count, classes=10)
    assert len(rows) == rows["text"].n_unique() == count
    assert set(rows["label"].unique_counts()) <= {count // 10, -(-count // 10)}
    assert rows["text"].str.contains(r"^[A-Z].*\.$").all()


def test_the_seed_alone_decides_the_rows():
    assert generate_rows(100, seed=1).equals(generate_rows(100, seed=1))
    assert set(generate_rows(100, seed=1)["text"]).isdisjoint(generate_rows(100, seed=2)["text"])


@pytest.mark.parametrize("mean_words", [10, 200])
def test_lengths_vary_around_the_mean(mean_words):
    lengths = generate_rows(2_000, mean_words=mean_words)["text"].str.split(" ").list.len()
    assert lengths.mean() == pytest.approx(mean_words, rel=0.05)
    assert lengths.max() > 1.4 * mean_words


def test_the_vocabulary_keeps_growing():
    words = generate_rows(20_000)["text"].str.to_lowercase().str.extract_all(r"\w+")
    assert 2 < words.explode().n_unique() / words.head(2_000).explode().n_unique() < 5


def test_no_row_is_nearly_another():
    assert closest_pair(generate_rows(2_000)["text"]) < 0.5


def test_a_linear_model_does_well_and_gains_from_more_rows():
    test = generate_rows(2_000, seed=1)
    few, many = (linear_accuracy(generate_rows(count), test) for count in (3_000, 15_000))
    assert 0.8 < few < 0.9
    assert many > few + 0.02


@pytest.mark.parametrize("options", [{"classes": 1}, {"mean_words": 3}])
def test_impossible_requests_are_refused(options):
    with pytest.raises(ValueError, match="at least 2 classes"):
        generate_rows(10, **options)


def test_the_command_writes_a_file(tmp_path, pytestconfig):
    output = tmp_path / "rows.parquet"
    command = [sys.executable, "-m", "benchmarks.generate", output, "--rows=50", "--classes=3"]
    subprocess.run(command, cwd=pytestconfig.rootpath, check=True)
    assert pl.read_parquet(output).equals(generate_rows(50, classes=3))
