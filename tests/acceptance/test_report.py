"""The report with hostile text in rows, labels and names, in a real browser."""

import json

import polars as pl
import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect, sync_playwright

from benchmarks.generate import generate_rows
from tests.suites import submit

ATTACK = '</script><script>window.ran=1</script><img src="x" onerror="window.ran=1">'
MARKDOWN = " | *a* [b](c) `d`"
MARK = "zq7marked"


@pytest.fixture
def hostile(tmp_path):
    rows = generate_rows(400, classes=3).with_columns(
        ATTACK + MARKDOWN[2:] + pl.col("label").cast(pl.String)
    )
    texts = [f"{MARK} {ATTACK}", "a NUL \0 and a lone surrogate \ud800", "=1+1"]
    odd = [{"text": text, "label": rows["label"][0]} for text in texts]
    lines = map(json.dumps, [*rows.to_dicts(), *rows.head(40).to_dicts(), *odd, *odd])
    (tmp_path / "hostile.jsonl").write_text("\n".join(lines))

    def run(**keys):
        name = ATTACK + MARKDOWN
        keys |= {
            "suite": name,
            "tags": {name: name},
            "cleaners": [{"name": "keep_first", "as": name}],
        }
        return submit(
            tmp_path, {"name": name, "train": "hostile.jsonl"}, defects=["none", "classic"], **keys
        ).folder

    return run


@pytest.fixture
def page(installed):
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed("chromium"), args=flags)
        # Without its policy, the page has only its escaping to rely on.
        yield browser.new_page(viewport={"width": 380, "height": 800}, bypass_csp=True)
        browser.close()


def test_the_page_runs_nothing_fetches_nothing_and_can_be_searched(hostile, page):
    report, seen = (hostile() / "report.html").as_uri(), []
    page.on("request", lambda request: seen.append(request.url))
    page.on("pageerror", lambda error: seen.append(error.message))
    page.goto(report)

    listed = page.locator("#listed li")
    expect(page.locator("h1")).to_have_text(ATTACK + MARKDOWN)
    expect(listed).to_have_count(25)
    page.click("#more")
    expect(listed).to_have_count(43)
    page.fill("#search", MARK.upper())
    expect(listed.locator(".text")).to_have_text([f"{MARK} {ATTACK}"])
    page.fill("#search", "empty text")
    expect(listed).to_have_count(0)
    page.select_option("#arm", index=1)
    expect(listed.first).to_contain_text("injected: blanks")

    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
    assert seen == [report]
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_the_pages_policy_lets_its_own_script_run(hostile, page):
    strict = page.context.browser.new_page()
    strict.goto((hostile() / "report.html").as_uri())
    expect(strict.locator("#found")).to_have_text("43 of 43 changed rows.")


def test_names_stay_text_in_markdown(hostile):
    html = MarkdownIt("commonmark").enable("table").render((hostile() / "REPORT.md").read_text())
    assert not any(tag in html for tag in ("<script", "<img", "<em>", "<a ", "<code>"))
    assert f"&gt;{MARKDOWN}</td>" in html


@pytest.mark.parametrize(("row_text", "files"), [(True, ["report.html"]), (False, [])])
def test_row_text_is_only_in_the_page_and_can_be_left_out(hostile, row_text, files):
    folder = hostile(row_text=row_text)
    marked = [path.name for path in folder.rglob("*.*") if MARK.encode() in path.read_bytes()]
    assert marked == files
