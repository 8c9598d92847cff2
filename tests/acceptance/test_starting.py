"""A first suite: the example, and the schema that an editor checks it with."""

import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from assay.runs.submitting import dry_run
from assay.suite_schema import suite_schema
from tests.suites import ROOT, command


@pytest.fixture(scope="module")
def editor():
    Draft202012Validator.check_schema(schema := suite_schema())
    return Draft202012Validator(schema)


def test_init_writes_a_suite_that_is_ready_to_run_and_replaces_nothing(tmp_path):
    assert "assay submit 'my own/suite.yaml'" in command("init", "my own", cwd=tmp_path).stdout
    suite = tmp_path / "my own/suite.yaml"
    assert dry_run(suite).datasets[0].train_rows > 2000
    schema = json.loads(suite.with_name("suite.schema.json").read_text())
    Draft202012Validator(schema).validate(yaml.safe_load(suite.read_text()))

    suite.write_text("mine")
    again = command("init", cwd=suite.parent)
    assert (again.returncode, suite.read_text()) == (2, "mine")
    assert "exists, and stays" in again.stderr


@pytest.mark.parametrize(
    "keys",
    [
        "seeds: 3",
        "seeds: [1, 2]",
        "cleaners: evidence",
        "cleaners: [{name: own, steps: [junk, {name: 'mine:step', least: 3}]}]",
        "gate: helped",
        "wandb: true",
        "audits: 'openai:gpt-5'",
        "audits: [{model: 'openai:local', price: 0}]",
        "suite: 2027",
    ],
)
def test_the_schema_allows_the_short_forms(editor, keys):
    editor.validate({"suite": "s", "datasets": "imdb", **yaml.safe_load(keys)})


@pytest.mark.parametrize("corpus", ["ours.txt", {"file": "ours.csv", "text": "body"}])
@pytest.mark.parametrize("name", ["fluency", "fluency-models"])
def test_the_schema_allows_the_short_forms_of_fluency_suites(editor, name, corpus):
    editor.validate(yaml.safe_load((ROOT / f"suites/{name}.yaml").read_text()) | {"corpus": corpus})


@pytest.mark.parametrize(
    "keys",
    ["seed: 3", "gate: better", "study: cleansing", "study: mcq", "protocol: {order: sorted}"],
)
def test_the_schema_marks_mistakes(editor, keys):
    assert not editor.is_valid({"suite": "s", "datasets": "imdb", **yaml.safe_load(keys)})
