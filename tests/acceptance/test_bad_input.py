"""Wrong input to each command and call is answered with its place, its value and a remedy."""

import shlex
import signal
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import assay
from assay.cli import app
from tests.suites import submit, write_suite


@pytest.fixture(autouse=True)
def _files(tmp_path):
    write_suite(tmp_path, rows=60)
    Path("mine").mkdir()
    Path("mine/env").write_text("not Assay's")
    Path("loop").symlink_to("loop")
    hang_up = signal.getsignal(signal.SIGHUP)  # A command ignores it for the rest of its process.
    yield
    signal.signal(signal.SIGHUP, hang_up)


def refusal(line, **settings):
    with pytest.raises(assay.InputError) as raised:
        CliRunner().invoke(app, shlex.split(line), env=settings, catch_exceptions=False)
    return str(raised.value)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("init train.csv", "cannot be written (File exists). Choose another place"),
        ("check '~$book.xlsx'", "~$book.xlsx: There is no such file"),
        ("check htps://host/a.csv", "No kind of URL starts like that. Use a path"),
        ("check train.csv --output loop", "loop is not a folder that can be written to"),
        ("check train.csv --label label --group label", "only classes that the other rows lack"),
        ("check train.csv --text text --label text", "and label. Name another"),
        ("check train.csv --text text --time text", "train.csv: Row 1 has"),
        ("check train.csv --reviewed train.csv", "Name a review.csv that Assay wrote"),
        ("clean train.csv --output ''", "The output's name is empty"),
        ("clean loop --output out.csv", "loop: It cannot be used (Too many levels"),
        ("clean train.csv --output a.csv --cleaner mine.step", "of mine.py, here or beside"),
        ("clean train.csv --output a.csv --cleaner no.py:step", "as mine:step"),
        ("clean train.csv --output a.csv --set x=1", "--cleaner evidence: x: Unknown key"),
        ("submit no.yaml", "no.yaml: No such file or directory. Name a YAML file with `suite:`"),
        ("submit train.csv", "train.csv is data, not a suite. `assay check`"),
        ("submit suite.yaml --output s3://bucket/out", "to s3://. Name a local one"),
        ("sweep mine", "Cannot read the sweep mine: Is a directory"),
        ("status", "no runs yet. `assay submit` starts one"),
        *((f"{verb} 4711", "no run '4711'. `assay runs`") for verb in ("resume", "cancel", "seal")),
        ("export mine --output out", "Cannot read mine: Is a directory. Name a measurements"),
        ("import mine", "Name a folder that `assay seal` wrote"),
        ("fleet down --folder mine", "mine is not a fleet's folder, and stays"),
    ],
)
def test_a_command_refuses(line, message):
    assert message in refusal(line)
    assert Path("mine/env").exists()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("ASSAY_THREADS", "0", "greater than 0, not '0'"),
        ("ASSAY_HOME", "loop", "Cannot use loop as ASSAY_HOME"),
        ("ASSAY_DATABASE_URL", "sqlite://", "must look like"),
        ("ASSAY_DATABASE_URL", "sqlite+other:///ledger", "must look like"),
    ],
)
def test_a_wrong_setting_is_named(name, value, message):
    said = refusal("runs", **{name: value})
    assert name in said
    assert message in said


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("probes: []", "line 3: probes: It is empty. Give at least one."),
        ("row_offset: 9999", "Lower `row_offset` from 9,999."),
    ],
)
def test_a_suite_is_refused(keys, message):
    Path("s.yaml").write_text(f"suite: s\ndatasets: [{{name: d, train: train.csv}}]\n{keys}")
    assert message in refusal("submit s.yaml")


def test_a_command_about_a_run_refuses(tmp_path):
    submit(tmp_path, seeds=[7])
    assert "for seed 1. Choose from: 7." in refusal("rows last --output rows --seed 1")
    assert "train.csv is not a folder" in refusal("publish last --output train.csv")
    assert "--margin: Input should be" in refusal("compare last last --margin -1")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: assay.check(None), "data: Give a path, .* not NoneType"),
        (lambda: assay.check("train.csv", label=["a"]), r"label: .* string, not \['a'\]"),
        (lambda: assay.clean("train.csv", cleaner=None), "cleaner: .* string, not None"),
        (lambda: assay.submit({"suite": "s"}), "suite: .* not {'suite'"),
        (lambda: assay.submit("suite.yaml", on_progress=3), "on_progress: .* callable, not 3"),
        (lambda: assay.submit("suite.yaml", output="mine", overwrite="no"), "mine is not empty"),
        (lambda: assay.resume(None), "run: .* string, not None"),
    ],
)
def test_a_call_refuses(call, message):
    with pytest.raises(assay.InputError, match=message):
        call()


def test_every_option_is_explained():
    commands = dict(typer.main.get_command(app).commands)
    commands |= commands.pop("fleet").commands
    options = [(name, option) for name, command in commands.items() for option in command.params]
    assert [(name, option.name) for name, option in options if not option.help] == []
