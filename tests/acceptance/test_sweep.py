"""Sweeps, from their file to their comparison."""

import json
import re

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from assay.comparing.findings import Terms
from assay.comparing.runs import compare_runs
from assay.runs import managing
from assay.runs.coordinator import Coordinator
from assay.sweeps import running, wording
from assay_shared.errors import AssayError, InputError
from assay_shared.settings import Settings
from assay_workers.execution.site import Site
from benchmarks.generate import generate_rows
from tests.providers import OpenAIServer
from tests.rig import Rig
from tests.suites import ROOT, command, install_cleaner, records
from tests.sweeps import sweep, write_sweep

EPOCHS = {"probes.bag.epochs": [1, 2]}
FUSSY = """
def fussy(rows, *, keep: int = 100):
    if keep == 13:
        raise ValueError("unlucky")
    return rows.head(keep)
"""


def run_ids(results):
    return [one.run_id for one in results.settings]


def computed(folder, results, record_type):
    """For each setting, the cleaners that have a record which was not reused."""
    every = (records(folder / one["id"], record_type) for one in results["settings"])
    return [{record["cleaner"] for record in own if not record["reused"]} for own in every]


def test_the_better_setting_wins_by_the_reports_own_statistics(tmp_path):
    parameters = {"probes.bag.learning_rate": [1e-7, 0.02]}
    results = sweep(tmp_path, parameters, seeds=5, cleaners=["none"])
    [ranking] = results.rankings
    assert (ranking.has_winner, ranking.places[0].settings) == (True, [2])
    assert "none (learning_rate=0.02) won" in wording.finding(results, ranking)

    with Site.opened(Settings.read()) as site:
        compared = compare_runs(site, *run_ids(results), Terms())
    [theirs] = [one for one in compared.differences if one.metric == "macro_f1"]
    lead = ranking.places[1].lead
    assert (lead.delta, lead.p_value) == pytest.approx((theirs.delta, theirs.p_value))


def test_what_no_setting_changed_is_computed_and_ranked_once(tmp_path):
    parameters = {"cleaners.near_duplicates.threshold": [0.1, 0.9]}
    results = sweep(tmp_path, parameters, cleaners=["near_duplicates"], defects=["near_duplicates"])
    trained = computed(tmp_path / "out", results.model_dump(), "fit")
    assert trained == [{"none", "near_duplicates"}, {"near_duplicates"}]
    places = results.rankings[0].places
    assert [one.settings for one in places if one.name == "none"] == [[1, 2]]
    assert (results.effects_tested, results.pairs_tested) == (2, 3)

    own = json.loads((tmp_path / "out" / results.settings[0].id / "results.json").read_text())
    [effect] = [one.effect for one in places if one.settings == [1]]
    [reported] = [one for one in own["comparisons"] if one["metric"] == "macro_f1"]
    assert (effect.delta, effect.p_value) == (reported["delta"], reported["p_value"])
    assert own["tags"]["setting"] == results.settings[0].id


def test_a_second_sweep_takes_up_its_runs_unless_data_or_code_changed(tmp_path, monkeypatch):
    first, again = sweep(tmp_path, EPOCHS), sweep(tmp_path, {"probes.bag.epochs": [3, 1, 2]})
    assert run_ids(again)[1:] == run_ids(first)
    assert [one.reused for one in again.settings] == [False, True, True]

    generate_rows(500, classes=3).write_csv(tmp_path / "train.csv")
    on_new_data = sweep(tmp_path, EPOCHS)
    monkeypatch.setattr(running, "SOURCE", "other code")
    on_new_code = sweep(tmp_path, EPOCHS)
    assert len({*run_ids(first), *run_ids(on_new_data), *run_ids(on_new_code)}) == 6


@pytest.mark.parametrize("keys", [{"cleaners": ["fussy"]}, {"datasets": ["ag_news"]}])
def test_no_old_run_stands_for_a_plug_in_or_rows_on_the_hub(tmp_path, monkeypatch, keys):
    install_cleaner(tmp_path, "fussy", FUSSY)
    monkeypatch.syspath_prepend(tmp_path)

    def give_up(*_):
        raise AssayError("Not run.")

    monkeypatch.setattr(Coordinator, "follow", give_up)
    first, again = (sweep(tmp_path, EPOCHS, **keys) for _ in range(2))
    assert len({*run_ids(first), *run_ids(again)}) == 4
    assert [(one.status, one.error) for one in again.settings] == [("failed", "Not run.")] * 2


def test_after_ctrl_c_the_same_command_carries_on(tmp_path):
    path = write_sweep(tmp_path, EPOCHS)

    def interrupt(progress):
        if progress.stage.startswith("2/2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        running.sweep(path, output="out", on_progress=interrupt)
    results = running.sweep(path, output="out").results
    assert results.ok
    assert [one.reused for one in results.settings] == [True, False]
    assert len(managing.list_runs(10)) == 2
    with pytest.raises(InputError, match="--overwrite"):
        running.sweep(path, output="out")


def test_nothing_runs_if_the_last_setting_is_wrong(tmp_path):
    with pytest.raises(InputError, match=r"sweep.yaml, line 7: .*greater than 0"):
        sweep(tmp_path, {"probes.bag.epochs": [1, 2, 0]})
    assert (managing.list_runs(10), (tmp_path / "out").exists()) == ([], False)


def test_a_failed_setting_is_named_and_the_others_are_ranked(tmp_path):
    (tmp_path / "mine.py").write_text(FUSSY)
    cleaners = [{"name": "mine:fussy", "as": "fussy"}]
    write_sweep(tmp_path, {"cleaners.fussy.keep": [13, 200]}, cleaners=cleaners, seeds=1)
    ended = command("sweep", "sweep.yaml", "--output", "out", cwd=tmp_path)
    assert ended.returncode == 1, ended.stderr
    assert re.search("Setting 1 did not complete.*unlucky", ended.stdout)
    [ranking] = json.loads((tmp_path / "out/sweep.json").read_text())["rankings"]
    assert [one["settings"] for one in ranking["places"]] == [[2], [2]]


def test_settings_with_other_test_rows_are_ranked_apart(tmp_path):
    results = sweep(tmp_path, {"sample.test_rows": [50, 100], "sample.train_rows": [200, 300]})
    ranked = [{n for one in own.places for n in one.settings} for own in results.rankings]
    assert ranked == [{1, 2}, {3, 4}]
    assert "2 different sets of test rows" in wording.alerts(results)[0]


def test_a_dry_run_lists_the_settings_of_the_example_and_writes_nothing(tmp_path):
    preview = running.dry_run(ROOT / "suites/sweep.yaml").model_dump()
    assert [one["plan"]["fits"] for one in preview["settings"]] == [40] * 6
    assert (list(tmp_path.iterdir()), managing.list_runs(10)) == ([], [])


def test_models_are_ranked_on_the_same_questions_with_what_they_would_cost(tmp_path):
    rows = [{"question": f"{n}?", "choices": ["right", "x", "y"], "answer": "A"} for n in range(40)]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def choosing(option):
        return lambda prompt: re.search(rf"^(\w)\. {option}$", prompt.user, re.MULTILINE)[1]

    with OpenAIServer(choosing("x")) as bad, OpenAIServer(choosing("right")) as good:
        model = bad.spec(**{"as": "m", "price": {"input": 1, "output": 10}})
        base = {"study": "mcq", "datasets": [{"name": "q", "file": "q.jsonl"}], "models": [model]}
        parameters = {"models.m.base_url": [bad.url, good.url], "seed": [1, 2]}
        content = {"sweep": "quiz", "base": base, "parameters": parameters}
        (tmp_path / "sweep.yaml").write_text(yaml.safe_dump(content))
        results = running.sweep("sweep.yaml").results
    assert [[(p.settings, p.score) for p in one.places] for one in results.rankings] == [
        [([3], 1), ([1], 0)],
        [([4], 1), ([2], 0)],
    ]
    assert all(one.has_winner and one.places[0].costs["dollars"] > 0 for one in results.rankings)


def test_the_page_plots_each_entry_and_keeps_text_as_text(tmp_path, installed):
    name = "<script>window.ran=1</script>"
    parameters = {"cleaners.*.as": [name, "plain"]}
    results = sweep(tmp_path, parameters, defects=["classic"])
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=installed("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.goto((tmp_path / "out/sweep.html").as_uri())
        expect(page.locator("#settings")).to_contain_text(name)
        assert page.locator(".point").count() == 4
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 390]
        page.get_by_role("link", name="2").click()
        expect(page.locator("header")).to_contain_text(results.settings[1].run_id)


def test_a_fleet_shares_work_between_settings_and_takes_up_its_runs(tmp_path, installed):
    installed("redis-server"), installed("initdb")
    write_sweep(tmp_path, EPOCHS)
    (tmp_path / "fleet").mkdir()
    with Rig(tmp_path / "fleet") as rig:
        rig.start_worker("one")
        arguments = ("sweep", "sweep.yaml", "--json", "--output", "out", "--overwrite")
        first, again = (json.loads(rig.command(*arguments, cwd=tmp_path).stdout) for _ in range(2))
        assert rig.query("select count(*) from runs where on_fleet") == [(2,)]
    assert computed(tmp_path / "out", first, "hygiene") == [{"none", "keep_first"}, set()]
    assert again["rankings"] == first["rankings"] != []
