"""Where learners stumble, in real JupyterLab as `looplab start` sets it up."""

import subprocess
import sys

import pytest
from browser import Notebook, private_environment, stop, wait_for_server
from playwright.sync_api import expect
from workspace.kit import LAB, NEGATE, NOTEBOOK, add, publish, put, sources

DOUBLE = "def double(n):\n    return n + n"
LAUNCH = """
import sys
from pathlib import Path
from course.workspace.launch import open_jupyterlab
open_jupyterlab(Path(sys.argv[1]), "START.ipynb", ["--no-browser"])
"""
TRACE = """
from course.views import show_trace
from mock_llm import Exchange, Reply
show_trace([Exchange({}, reply=Reply(word)) for word in ("First.", "Second.", "Third.")])"""
PANEL = """
from ipywidgets import Button
from markupsafe import Markup
from course.views.output import show
show(Markup("The still picture"), text="", widget=Button(description="Press"))"""


@pytest.fixture
def server(small, chromium, tmp_path):
    log = tmp_path / "server.log"
    # With the course's way of drawing cells and not the tests', as scrolling depends on it.
    settings = {"@jupyterlab/notebook-extension:tracker": {}}
    with log.open("wb") as sink:
        command = [sys.executable, "-c", LAUNCH, small]
        environment = private_environment(tmp_path, settings)
        process = subprocess.Popen(command, env=environment, stdout=sink, stderr=sink)
    try:
        yield wait_for_server(process, tmp_path, log)
    finally:
        stop(process)


def do(page, command, **arguments):
    page.evaluate("([c, a]) => { jupyterapp.commands.execute(c, a) }", [command, arguments])


def in_view(page, text):
    return page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)").get_by_text(text).first


def save(page):
    page.evaluate("() => jupyterapp.shell.currentWidget.context.save()")


def restart(page):
    page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()")


def run_above(page, lab, cell):
    lab.run(cell)
    page.evaluate("() => jupyterapp.commands.execute('notebook:run-all-above')")
    return lab.run(cell)


def test_run_all_ends_on_what_is_left_and_the_advice_leads_somewhere(small, server, page):
    lab = Notebook(page, server, NOTEBOOK)
    do(page, "notebook:run-all-cells")
    expect(in_view(page, "Not finished: 0 of 2 exercises pass")).to_be_in_viewport()
    page.get_by_role("link", name="Go to double").click()
    expect(in_view(page, "Twice n.")).to_be_in_viewport()

    # Skip the first exercise, solve the second, and restart.
    lab.set_source("answer-negate", NEGATE)
    restart(page)
    assert "Run All Above" in lab.run("answer-negate")
    assert run_above(page, lab, "answer-negate") == ""
    assert "PASS" in lab.run("check-negate")
    assert "`double` is not written yet" in run_above(page, lab, "print(twice)")
    lab.set_source("answer-double", DOUBLE)
    assert run_above(page, lab, "print(twice)").strip() == "8"
    assert "Finished: 2 of 2" in lab.run("demo-standing")

    lab.set_source("print(twice)", "print(twcie)")
    assert "Check its spelling" in run_above(page, lab, "print(twcie)")


def test_the_map_leads_to_the_exercise_in_the_notebook_that_is_in_use(small, server, page, looplab):
    put(small / NOTEBOOK, "answer-double", DOUBLE)
    (small / LAB / "my copy.ipynb").write_bytes((small / NOTEBOOK).read_bytes())
    add(small / LAB / "my copy.ipynb", "answer-negate", "# In the copy")
    for number in range(40):
        add(small / LAB / "my copy.ipynb", "stock =", f"# {number}")
    (small / NOTEBOOK).touch()
    assert "PASS" in run_above(page, Notebook(page, server, f"{LAB}/my copy.ipynb"), "check-double")
    looplab("start", "--no-launch")

    Notebook(page, server, "START.ipynb")
    # A busy machine. Left to itself, JupyterLab draws cells when idle, and only then jumps to one.
    page.evaluate("() => { window.requestIdleCallback = () => 0 }")
    page.get_by_role("link", name="Continue lab 50 at negate").click()
    expect(in_view(page, "Minus n.")).to_be_in_viewport()
    expect(in_view(page, "# In the copy")).to_be_in_viewport()


def rename(page, name):
    page.evaluate("name => jupyterapp.shell.currentWidget.context.rename(name)", name)


def test_links_and_commands_follow_a_notebook_through_its_renames(small, server, page, looplab):
    put(small / NOTEBOOK, "answer-double", DOUBLE)
    start = Notebook(page, server, "START.ipynb")
    paths = [NOTEBOOK, f"{LAB}/my sums.ipynb"]
    page.evaluate("paths => jupyterapp.serviceManager.contents.rename(...paths)", paths)
    page.get_by_role("link", name="Begin lab 50").click()
    expect(page.get_by_role("heading", name="This lab has a new name")).to_be_visible()
    page.get_by_role("link", name="my sums.ipynb").click()
    expect(page.get_by_role("heading", name="Lab 50: Sums")).to_be_visible()
    assert [path.name for path in (small / LAB).glob("*.ipynb")] == ["my sums.ipynb"]

    lab, copy = start.in_front(paths[1]), small / LAB / "copy.ipynb"
    copy.write_bytes((small / paths[1]).read_bytes())
    rename(page, "before a pass.ipynb")
    assert "PASS" in run_above(page, lab, "check-double")
    save(page)
    copy.touch()
    assert f"in {LAB}/before a pass.ipynb" in looplab("progress").output

    rename(page, "Zoë's.ipynb")
    save(page)
    page.evaluate("() => jupyterapp.serviceManager.sessions.shutdownAll()")
    copy.touch()
    assert f"in {LAB}/Zoë's.ipynb" in looplab("progress").output
    assert f"Reset {LAB}/Zoë's.ipynb" in looplab("reset", "50").output
    assert DOUBLE in sources(copy)


def test_update_and_reset_wait_for_unsaved_text_and_the_old_kernel(small, server, page, looplab):
    add(small / NOTEBOOK, "setup-imports", TRACE)
    lab = Notebook(page, server, NOTEBOOK)
    lab.set_source("answer-double", DOUBLE)
    assert "PASS" in run_above(page, lab, "check-double")
    publish(("Minus n.", "Less n."))
    before = (small / NOTEBOOK).read_bytes()
    for command in (["update"], ["reset", "50"]):
        refused = looplab(*command)
        assert (refused.exit_code, (small / NOTEBOOK).read_bytes()) == (2, before)
        assert "Close its tab" in refused.stderr

    dialog = page.locator(".jp-Dialog")
    page.get_by_role("tab", name=LAB).locator(".lm-TabBar-tabCloseIcon").click()
    dialog.get_by_role("button", name="Save").click()
    expect(page.locator(".jp-NotebookPanel")).to_have_count(0)
    page.get_by_role("menuitem", name="Kernel").click()
    page.get_by_text("Shut Down All Kernels").click()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        dialog.get_by_role("button", name="Shut Down").click()
    assert f"Updated {LAB}" in looplab("update").output
    assert DOUBLE in sources(small / NOTEBOOK)
    trace = Notebook(page, server, NOTEBOOK).output("show_trace")
    expect(trace.locator(".ll-next:visible")).to_have_css("position", "fixed")


def test_a_trace_and_a_panel_outlive_their_kernel(small, server, page):
    add(small / NOTEBOOK, "setup-imports", TRACE)
    add(small / NOTEBOOK, "setup-imports", PANEL)
    lab = Notebook(page, server, NOTEBOOK)
    lab.run("show_trace")
    lab.run("Button(")
    panel = lab.output("Button(")
    expect(panel.get_by_role("button", name="Press")).to_be_visible()
    expect(panel.get_by_text("The still picture")).to_be_hidden()
    restart(page)
    expect(panel.get_by_text("The still picture")).to_be_visible()
    expect(panel.get_by_role("button", name="Press")).to_be_hidden()
    save(page)

    lab = Notebook(page, server, NOTEBOOK)
    panel, trace = lab.output("Button("), lab.output("show_trace")
    expect(panel).to_contain_text("model not found")
    expect(panel.get_by_text("model not found")).to_be_hidden()
    expect(panel.get_by_text("To use the controls")).to_be_visible()
    page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    step = trace.locator(".ll-stepper > [open]")
    for control, word in [("next", "Second."), ("next", "Third."), ("prior", "Second.")]:
        trace.locator(f".ll-{control}:visible").click()
        expect(step).to_contain_text(word)
    expect(trace.locator(".ll-overview tbody tr").nth(1)).not_to_have_css("box-shadow", "none")
    trace.locator('[data-step="1"] > summary').press("Enter")
    expect(step).to_contain_text("First.")
