"""From the book to an exercise and back, on a phone, in Chromium and in Firefox."""

import json
import os
import re
import zipfile

import pytest
from playwright.sync_api import expect
from static_book import MOST_BYTES, PHONE, read_on_a_phone
from static_site import (
    SiteNotebook,
    download,
    elsewhere,
    find,
    launched,
    new_visitor,
    serving,
    start_opening,
)

from autograder.catalog import LabSource
from autograder.notebook.starter import reference_answers
from course import catalog

LAB = "03-the-loop"
PATH = f"{LAB}/{LAB}.ipynb"
ANSWERS = reference_answers(LabSource(catalog.SOLUTIONS / LAB))
RECORD_LABELS = """button => {
    window.labels = [];
    const record = () => labels.at(-1) !== button.textContent && labels.push(button.textContent);
    new MutationObserver(record).observe(button, {childList: true, subtree: true});
}"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    if not find(request.param):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"No {request.param}")
    with launched(request.param, "dark") as running:
        yield running


@pytest.fixture
def host(root):
    with serving({"course": root / "course"}) as running:
        yield running


def test_a_labs_page_is_small_and_fits_a_phone(browser, host):
    faults, size = read_on_a_phone(
        browser, host, f"{host.url}/course/book/08-stopping.html", "dark"
    )
    assert faults == []
    assert 100_000 < size < MOST_BYTES


def go_to(page, url):
    """In Firefox, `page.goto` sometimes fails when there is a redirect."""
    page.evaluate("url => void setTimeout(() => location.assign(url))", url)


def expect_in_view(page, exercise):
    """The cell's top is on the screen, and stays there once the pictures above it have loaded."""
    notebook = page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)")
    expect(notebook.locator(".jp-MarkdownCell img").first).to_have_js_property("complete", True)
    cell = notebook.locator(".jp-Cell.jp-mod-active")
    expect(cell).to_contain_text(f"def {exercise}(")
    page.wait_for_function(
        "cell => { const {top} = cell.getBoundingClientRect(); return top > 0 && top < 300 }",
        arg=cell.element_handle(),
    )
    assert cell.bounding_box()["width"] > 300, "the side bar is closed"


def test_a_reader_does_an_exercise_and_comes_back(browser, host, tmp_path):
    with new_visitor(browser, PHONE) as visitor:
        page = visitor.new_page()
        go_to(page, f"{host.url}/course/")
        expect(page.get_by_role("link", name="Start reading")).to_be_visible()
        page.locator(".nav-overlay-icon").click()
        page.get_by_placeholder("Search").fill("perceive")
        page.keyboard.press("Enter")
        page.locator("#search-results").get_by_role("link", name="Lab 03: The loop").click()
        page.get_by_role("link", name="Write your answer in the lab").nth(3).click()
        lab = SiteNotebook(page, PATH)
        expect_in_view(page, "verdict")
        lab.answer({"answer_calls": ANSWERS["answer_calls"]})
        lab.run_all(to="check-answer_calls")
        expect(lab.output("check-answer_calls")).to_contain_text("PASS")

        host.is_down = True
        page.locator("#looplab-download").evaluate(RECORD_LABELS)
        lab.set_source("written-question", "Written offline")
        with zipfile.ZipFile(download(page, tmp_path)) as archive:
            assert page.evaluate("labels") == ["Packing your work…", "Download my work"]
            expect(page.locator(".jp-Dialog")).to_have_count(0)
            assert "Written offline" in archive.read(f"my-labs/{PATH}").decode()
            assert f"my-labs/{LAB}/.edition/{LAB}/data/stages.svg" in archive.namelist()
            progress = json.loads(archive.read(f"my-labs/.looplab/{LAB}/progress.json"))
            assert progress["passed"] == ["answer_calls"]
        with page.expect_download() as waiting:
            page.evaluate("jupyterapp.commands.execute('docmanager:download')")
        assert waiting.value.suggested_filename == f"{LAB}.ipynb"
        lab.saved()
        host.is_down = False

        # With no Python to be had, progress can only come from what the browser has stored.
        host.python.clear()
        go_to(page, f"{host.url}/course/")
        onward = page.get_by_role("link", name="Continue lab 03 at run_loop")
        expect(onward).to_have_attribute("href", re.compile("cell=answer-run_loop"))
        go_to(page, f"{host.url}/course/lab/index.html?path=START.ipynb")
        expect(page.get_by_text(re.compile(r"^1 of \d+ exercises passed"))).to_be_visible()
        onward.click()
        expect_in_view(page, "run_loop")

        start_opening(page, "17-coding-agent/17-coding-agent.ipynb")
        expect(page.locator(".looplab-notice")).to_contain_text("needs processes")
        install = page.get_by_role("link", name="How to install it")
        expect(install).to_have_attribute("target", "_blank")  # so that the labs stay open
        go_to(page, install.get_attribute("href"))
        expect(page.get_by_text("bootstrap.py start my-labs")).to_be_visible()
        assert elsewhere(visitor, host) == []
