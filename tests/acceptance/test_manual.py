"""The manual's examples work, its links lead somewhere, and it leaves nothing out."""

import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
import typer
import yaml
from jsonschema import Draft202012Validator
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from assay.cli import app
from assay.publishing.destination import Destination
from assay.runs.planning import preview_suite
from assay.suite_schema import suite_schema
from assay.sweeps import running
from assay_shared.cleaning.suite import Suite
from assay_shared.extras import MODULES
from assay_shared.fluency.panels import Panel
from assay_shared.fluency.suite import FluencySuite
from assay_shared.settings import Settings
from assay_shared.suite import Dataset
from assay_shared.suite_file import SuiteFile, parse_suite
from assay_shared.validation import validate
from assay_workers.execution import run_unit
from assay_workers.fluency.edits.catalogue import read_catalogue
from assay_workers.registry import CLEANERS, DEFECTS, PROBES, SCORERS
from assay_workers.scorers.judge_options import Protocol, Rubric
from assay_workers.studies.fluency.naming import check_names
from tests.suites import ROOT, submit

README, CHANGELOG = ROOT / "README.md", ROOT / "CHANGELOG.md"
PAGES = {
    path: MarkdownIt().enable("table").parse(path.read_text())
    for path in [README, CHANGELOG, *sorted(ROOT.glob("docs/*.md"))]
}
NUMBER = re.compile(r"\d+(?:[,.]\d+)*")


class Block(NamedTuple):
    page: Path
    line: int
    code: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks(language):
    return [
        Block(page, token.map[0] + 1, token.content)
        for page, tokens in PAGES.items()
        for token in tokens
        if token.type == "fence" and token.info == language
    ]


PLUG_INS = [block for block in blocks("python") if re.search("^def ", block.code, re.MULTILINE)]


def inline(page, *kinds):
    return [part for token in PAGES[page] for part in token.children or () if part.type in kinds]


def code_of(page):
    fenced = [token for token in PAGES[page] if token.type == "fence"]
    return "\n".join(token.content for token in [*inline(page, "code_inline"), *fenced])


def links_of(page):
    for link in inline(page, "link_open", "image"):
        address = urlsplit(link.attrs.get("href") or link.attrs["src"])
        if not address.scheme:
            yield (page.parent / address.path).resolve() if address.path else page, address.fragment


def anchors_of(page):
    tokens = PAGES[page]
    titles = [tokens[at + 1].content for at, one in enumerate(tokens) if one.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def commands(group=None):
    """By name, as in `fleet up`, each with its options."""
    found = {}
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            found |= {f"{name} {inner}": options for inner, options in commands(command).items()}
        else:
            options = [parameter.secondary_opts or parameter.opts for parameter in command.params]
            found[name] = {option for [option] in options if option.startswith("--")}
    return found


@pytest.fixture(scope="module")
def marked():
    """What an editor would mark in a suite."""
    editor = Draft202012Validator(suite_schema())
    return lambda keys: [f"{one.json_path}: {one.message}" for one in editor.iter_errors(keys)]


@pytest.fixture
def _in_the_project(tmp_path):
    (tmp_path / "suites").symlink_to(ROOT / "suites")


@pytest.fixture
def _with_the_plug_ins(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("\n".join(block.code for block in PLUG_INS))
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("mine", None)


@pytest.mark.usefixtures("_in_the_project")
def test_the_readme_shows_what_its_command_prints():
    session = next(block.code for block in blocks("console") if block.page == README)
    arguments, shown = re.search(r"^\$ assay (.*?)\n(.*?)^\$", session, re.M | re.S).groups()
    printed = CliRunner().invoke(app, shlex.split(arguments), catch_exceptions=False).output

    def words(text):
        return [line.split() for line in NUMBER.sub("0", text).splitlines()]

    def numbers(text):
        return [float(number.replace(",", "")) for number in NUMBER.findall(text)]

    assert words(printed) == words(shown), f"It now prints:\n{printed}"
    # Another processor rounds differently, which may change the fate of a few rows.
    assert numbers(printed) == pytest.approx(numbers(shown), rel=0.1), f"It now prints:\n{printed}"


@pytest.mark.usefixtures("_in_the_project")
@pytest.mark.parametrize("block", [one for one in blocks("python") if one not in PLUG_INS], ids=str)
def test_a_python_example_runs(block, tmp_path):
    if '"out/' in block.code:
        submit(tmp_path)
    exec(compile("\n" * block.line + block.code, block.page, "exec"), {})


@pytest.mark.usefixtures("_with_the_plug_ins")
def test_the_example_plug_ins_work_in_a_run(tmp_path, monkeypatch):
    # A process for each unit takes a second, and test_plugins.py has those.
    monkeypatch.setattr(
        run_unit,
        "run_isolated",
        lambda work, context: run_unit.Ending("done", records=work.run(context)),
    )

    def functions(page, **options):
        code = "\n".join(block.code for block in PLUG_INS if block.page.stem == page)
        return [{"name": f"mine:{name}", **options} for name in re.findall(r"\ndef (\w+)", code)]

    defects, probes = functions("defects"), functions("probes")
    cleaners = functions("cleaners") + functions("scorers", drop_worst=0.1)
    outcome = submit(tmp_path, seeds=1, defects=defects, cleaners=cleaners, probes=probes)
    assert outcome.results.failures == []
    assert len([*defects, *cleaners, *probes]) == len(PLUG_INS), "An example was not run."


# By its first key, a YAML example that is not a suite or a part of one.
OTHER_FILES = {
    "sweep": running.dry_run,
    "style": read_catalogue,
    "extends": lambda path: validate(Panel, SuiteFile.read(path).content),
    "aspect": lambda path: validate(Rubric, SuiteFile.read(path).content),
    "instructions": lambda path: validate(Protocol, SuiteFile.read(path).content),
}


def completed(keys):
    """With what a part of a suite leaves out."""
    if "study" in keys:
        return {"suite": "example"} | keys
    if keys.keys() & (FluencySuite.model_fields.keys() - Suite.model_fields.keys()):
        return {"suite": "example", "study": "fluency", "corpus": "corpus.txt"} | keys
    return {"suite": "example", "datasets": ["ag_news"]} | keys


@pytest.mark.usefixtures("_with_the_plug_ins")
@pytest.mark.parametrize("block", blocks("yaml"), ids=str)
def test_a_yaml_example_is_valid(block, marked, tmp_path):
    (file := tmp_path / "example.yaml").write_text(block.code)
    keys = SuiteFile.read(file).content
    assert isinstance(keys, dict), "Begin the example with the key that this list belongs to."
    if read := OTHER_FILES.get(next(iter(keys))):
        read(file)
        return

    suite = parse_suite(completed(keys))
    assert marked(completed(keys)) == []
    # Its files are made up, so names and options are checked without them.
    if suite.study == "cleaning":
        for folder in re.findall(r"model: (\./[\w/]+)", block.code):
            Path(folder).mkdir(parents=True)
        on_the_hub = [Dataset(name=one.name, hub="some/rows") for one in suite.datasets]
        preview_suite(suite.model_copy(update={"datasets": on_the_hub}), tmp_path, Settings())
    elif suite.study == "fluency":
        check_names(suite)
        for scorer in [*suite.scorers, *suite.baselines]:
            SCORERS.resolve(scorer)


SHIPPED = [
    path
    for path in sorted([*ROOT.glob("suites/*.yaml"), *ROOT.glob("deploy/*.yaml")])
    if "suite" in yaml.safe_load(path.read_text())
]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_an_editor_marks_nothing_in_a_shipped_suite(path, marked):
    """test_suites.py and test_deploy.py give them to the loader."""
    assert marked(SuiteFile.read(path).content) == []


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name} links to {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert not broken, "\n".join(broken)


def test_the_files_that_a_page_names_exist():
    ours = r"^(?:services|workers|shared|tests|benchmarks|suites|deploy)/[\w./-]*\.(?:py|yaml|sh)$"
    named = {path for page in PAGES for path in re.findall(ours, code_of(page), re.MULTILINE)}
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_the_readme_links_to_every_page():
    assert PAGES.keys() - {target for target, _ in links_of(README)} == {README}


def test_the_commands_and_options_that_a_page_shows_exist():
    known = commands()
    for page in PAGES.keys() - {CHANGELOG}:
        code = code_of(page).replace("\\\n", "")
        for line in re.findall(r"^(?:\$ |\w+=\S+ )?assay ([a-z][^#\n]*)", code, re.MULTILINE):
            name = re.match(r"(fleet )?\w+", line)[0]
            assert name in known, f"{page.name}: assay {line}"
            assert set(re.findall(r"--[a-z-]+", line)) <= known[name], f"{page.name}: assay {line}"


def test_the_manual_has_every_command_option_key_name_and_setting():
    settings = [
        f"{kind.model_config['env_prefix']}{name.upper()}"
        for kind in (Settings, Destination)
        for name in kind.model_fields
    ]
    options = [word for name, own in commands().items() for word in (*name.split(), *own)]
    keys = [key for one in suite_schema()["$defs"].values() for key in keys_of(one)]
    names = [name for family in (DEFECTS, CLEANERS, PROBES) for name in family.names()]
    written = set(re.findall(r"[\w-]+", "\n".join(map(code_of, PAGES.keys() - {CHANGELOG}))))
    assert {*settings, *options, *keys, *names, *MODULES} - written == set()


def keys_of(schema):
    return [key for form in schema.get("anyOf", [schema]) for key in form.get("properties", ())]
