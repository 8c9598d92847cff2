"""The Hub and ASSAY_DATA_DIR. A dataset repository in a local folder stands in for the Hub."""

import gzip
import json

import polars as pl
import pytest

import assay
from benchmarks.generate import generate_rows
from tests.suites import submit

CARD = """---
configs:
- config_name: short
  data_files:
  - {split: train, path: train.parquet}
  - {split: validation, path: validation.parquet}
  - {split: test, path: test.parquet}
---
"""
NAMES = ["World", "Sports", "Business"]


def numbered(count, seed):
    return generate_rows(count, 3, seed).with_columns(pl.col("label").to_physical().cast(pl.Int64))


@pytest.fixture
def repository(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    folder = tmp_path / "owner/news"
    folder.mkdir(parents=True)
    (folder / "README.md").write_text(CARD)
    hidden = numbered(50, 3).with_columns(label=pl.lit(-1, pl.Int64))
    for split, rows in {
        "train": numbered(300, 1),
        "validation": numbered(90, 2),
        "test": hidden,
    }.items():
        dataset = datasets.Dataset.from_dict(rows.to_dict(as_series=False))
        dataset.cast_column("label", datasets.ClassLabel(names=NAMES)).to_parquet(
            folder / f"{split}.parquet"
        )


@pytest.fixture
def copy(tmp_path, monkeypatch):
    folder = tmp_path / "copies/ag_news"
    folder.mkdir(parents=True)
    for split, rows in {"train": numbered(300, 1), "validation": numbered(90, 2)}.items():
        (folder / f"{split}.jsonl.gz").write_bytes(gzip.compress(rows.write_ndjson().encode()))
    (folder / "classes.json").write_text(json.dumps(NAMES))
    monkeypatch.setenv("ASSAY_DATA_DIR", str(folder.parent))


def test_a_hub_dataset_keeps_its_class_names(repository, tmp_path):
    dataset = {
        "name": "owner/news",
        "config": "short",
        "split": "train",
        "test_split": "validation",
    }
    [found] = submit(tmp_path, datasets=[dataset]).results.datasets
    assert (found.classes, found.train_rows, found.test_rows) == (NAMES, 300, 90)


def test_a_dataset_that_cannot_be_used_fails_alone(repository, tmp_path):
    good = {"name": "good", "train": "train.csv"}
    results = submit(
        tmp_path, datasets=[{"name": "owner/news", "config": "short"}, "owner/absent", good]
    ).results
    errors = {failure.unit: failure.error for failure in results.failures}
    assert results.status == "partial"
    assert "test_split: validation" in errors["prepare owner/news"]
    assert "ASSAY_DATA_DIR" in errors["prepare owner/absent"]
    assert {arm.dataset for arm in results.arms} == {"good"}


def test_the_data_folder_is_tried_before_the_hub(copy, tmp_path):
    [found] = submit(
        tmp_path, datasets=["ag_news"], sample={"train_rows": 90, "test_rows": 5000}
    ).results.datasets
    assert (found.classes, found.sampling, found.train_rows) == (NAMES, "balanced", 90)
    assert found.test_rows <= 90
    assert f"{found.test_rows} of 5,000 requested" in (tmp_path / "out/REPORT.md").read_text()


def test_another_revision_is_not_answered_by_the_plain_copy(copy, repository, tmp_path):
    results = submit(tmp_path, datasets=[{"name": "ag_news", "revision": "abc"}]).results
    assert "Cannot load fancyzhx/ag_news" in results.failures[0].error


def test_a_misspelt_split_is_found_before_the_run(copy, tmp_path):
    with pytest.raises(assay.InputError, match="Did you mean 'validation'"):
        submit(tmp_path, datasets=[{"name": "ag_news", "test_split": "valdation"}])
