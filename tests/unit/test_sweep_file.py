"""From a sweep's file to the suites of its settings."""

from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from assay.sweeps.sweep_file import SweepFile
from assay_shared.errors import InputError

BASE = """\
suite: base
tags: {team: data}
datasets: [ag_news, imdb]
cleaners:
  - near_duplicates
  - {name: mine, steps: [validate, near_duplicates]}
audits: ["openai:gpt-4.1"]
"""


def suites(parameters, base=BASE):
    Path("base.yaml").write_text(base)
    Path("sweep.yaml").write_text(f"sweep: trial\nbase: base.yaml\nparameters:\n{parameters}")
    file, found = SweepFile(Path("sweep.yaml")), {}
    for setting in file.settings:
        with file.suite(setting) as suite:
            found[setting.id] = suite
    return found


def test_settings_are_the_product_and_carry_their_values_as_tags():
    found = suites("  cleaners.near_duplicates.threshold: [0.5, 0.9]\n  seeds: [3, [7]]")
    assert [(one.cleaners[0].options["threshold"], one.seeds) for one in found.values()] == [
        (0.5, [1, 2, 3]),
        (0.5, [7]),
        (0.9, [1, 2, 3]),
        (0.9, [7]),
    ]
    setting, last = found.popitem()
    assert last.tags == {
        "team": "data",
        "sweep": "trial",
        "setting": setting,
        "cleaners.near_duplicates.threshold": 0.9,
        "seeds": "[7]",
    }


def test_a_setting_keeps_its_id_when_the_sweep_grows_or_is_reordered():
    [first] = suites("  seeds: [3]\n  row_limit: [100]")
    more = suites("  row_limit: [50, 100]\n  seeds: [2, 3]")
    assert (len(more), more[first].row_limit, len(more[first].seeds)) == (4, 100, 3)


@pytest.mark.parametrize(
    ("path", "value", "read"),
    [
        ("datasets.*.row_limit", 9, lambda s: s.datasets[0].row_limit & s.datasets[1].row_limit),
        ("cleaners.*.steps.near_duplicates.x", 1, lambda s: s.cleaners[1].steps[1].options["x"]),
        ("probes.bag.epochs", 2, lambda s: s.probes[0].options["epochs"] * len(s.probes[1:])),
        ("protocol.order", "appended", lambda s: s.protocol.order),
        ("gate.require", "helped", lambda s: s.gate.require),
        ("audits.openai:gpt-4.1.rows", 7, lambda s: s.audits[0].rows),
        ("cleaners.mine", "majority", lambda s: s.cleaners[1].name),
    ],
)
def test_a_path_reaches_entries_steps_and_defaults(path, value, read):
    [suite] = suites(f'  "{path}": [{value}]').values()
    assert read(suite) == value


def test_what_was_left_to_the_catalog_stays_so():
    [suite] = suites("  datasets.imdb.row_limit: [9]").values()
    assert [one.model_fields_set for one in suite.datasets] == [{"name"}, {"name", "row_limit"}]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ("  cleaners.near_duplicate.x: [1]", r"line 4: .*selects nothing.*'near_duplicates'\?"),
        ("  seeds: [1]\n  protocl.order: [x]", r"line 5: .*selects nothing.*'protocol'\?"),
        ("  protocol.ordr: [x]", r"line 4: .*Did you mean 'order'\?"),
        ("  protocol.order:\n  - appended\n  - shufled", r"line 6: .*Did you mean 'shuffled'\?"),
        ("  compare.*.cleaner: [x]", "selects nothing: compare is empty"),
        ("  sample.*: [1]", "sample is not a list"),
        ("  row_offset.x: [1]", "row_offset is a single value"),
        ("  seeds: [2, 2]", "listed twice"),
        ("  seeds: [.nan]", "finite number"),
        ("  seeds: 3", "valid list"),
        ("  study: [mcq]", "same for every setting"),
        ("  sample: [{}]\n  sample.test_rows: [5]", "line 5: .*sample sets this too"),
        (f"  row_limit: {[*range(1, 12)]}\n  seeds: {[*range(1, 11)]}", "110 settings.*is 100"),
        ("  seeds: [1]\nmetrik: accuracy", r"line 5: .*Did you mean 'metric'\?"),
    ],
)
def test_a_mistake_is_named_with_its_line(parameters, message):
    with pytest.raises(InputError, match=f"^sweep.yaml, .*{message}"):
        suites(parameters)


def test_a_mistake_in_the_base_has_the_line_of_the_base():
    with pytest.raises(InputError, match=r"^base.yaml, line 8: .*Did you mean 'seeds'\?"):
        suites("  row_limit: [1]", BASE + "seedz: 3\n")


WORDS = [
    "cleaners",
    "mine",
    "steps",
    "near_duplicates",
    "*",
    "datasets",
    "imdb",
    "text",
    "gate",
    "sample",
    "name",
    "seeds",
    "x",
]
VALUES = st.recursive(
    st.none() | st.integers(0, 3) | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner),
    max_leaves=3,
)
PATHS = st.lists(st.sampled_from([*WORDS, ""]), min_size=1, max_size=4).map(".".join)


@given(st.dictionaries(PATHS, VALUES, min_size=1, max_size=2))
def test_any_paths_and_values_give_suites_or_a_clear_error(parameters):
    with suppress(InputError):
        listed = {path: [value] for path, value in parameters.items()}
        assert len(suites(f"  {yaml.safe_dump(listed, default_flow_style=True, width=9999)}")) == 1
