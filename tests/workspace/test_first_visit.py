"""From `looplab start` to a first pass, in real JupyterLab."""

import json
import re
import socket
import subprocess
import sys
from contextlib import closing
from importlib import metadata

import nbformat
import pytest
import websocket
from browser import Notebook, private_environment, stop, wait_for_server
from playwright.sync_api import expect

from course.catalog import SOLUTIONS

LAB = "00-warm-up/00-warm-up.ipynb"


@pytest.fixture(scope="module")
def started(chromium, tmp_path_factory):
    """The server that `looplab start` brings up when the port that it was given is in use."""
    tmp_path = tmp_path_factory.mktemp("first-visit")
    log = tmp_path / "start.log"
    with socket.create_server(("127.0.0.1", 0)) as busy, log.open("wb") as sink:
        options = ["--no-browser", f"--port={busy.getsockname()[1]}"]
        process = subprocess.Popen(
            [sys.executable, "-m", "course", "start", tmp_path / "mes études", *options],
            env=private_environment(tmp_path, {"@jupyterlab/apputils-extension:notification": {}}),
            stdout=sink,
            stderr=sink,
        )
        try:
            yield wait_for_server(process, tmp_path, log)
        finally:
            stop(process)


def test_a_newcomer_fails_takes_a_hint_passes_and_sees_the_progress(started, page):
    landing = page.request.get(f"{started.url}/?token={started.token}")
    assert "/lab/tree/START.ipynb" in landing.url

    start = Notebook(page, started, "START.ipynb")
    last_step = start.output("start-show_restock").locator(".ll-step").last
    expect(last_step).to_contain_text("PASS: restocked exactly 22")
    expect(last_step).to_have_css("animation-name", "ll-arrive")
    page.get_by_role("link", name="Begin lab 00").click()
    expect(page.get_by_role("heading", name="Lab 00: Warm-up")).to_be_visible()

    lab = start.in_front(LAB)
    assert "Run All Above" in lab.run("check-units_needed")
    lab.run("setup-surroundings")
    lab.run("setup-imports")
    lab.set_source("answer-units_needed", "def units_needed(text):\n    return 22")
    lab.run("answer-units_needed")
    assert "A check tries many numbers" in lab.run("check-units_needed")
    lab.set_source("answer-call_by_name", "hint('units_needed')")
    assert "Hint 1 of 3" in lab.run("answer-call_by_name")
    solved = nbformat.read(SOLUTIONS / LAB, as_version=4).cells
    lab.set_source(
        "answer-units_needed",
        next(cell.source for cell in solved if cell.id == "answer-units_needed"),
    )
    lab.run("answer-units_needed")
    assert "PASS" in lab.run("check-units_needed")

    page.get_by_role("link", name="Start page").click()
    expect(page.get_by_role("heading", name="Loop Lab")).to_be_visible()
    again = lab.in_front("START.ipynb")
    assert "1 of 3" in again.run("start-show_map")
    page.get_by_role("link", name="Continue lab 00 at call_by_name").click()
    expect(
        page.locator(".jp-Cell.jp-mod-active", has_text="hint('units_needed')")
    ).to_be_in_viewport()

    assert start.outside_requests == []


@pytest.mark.skipif(sys.platform == "win32", reason="types a command for a POSIX shell")
def test_the_terminal_finds_looplab_though_the_server_has_no_tty(started, page):
    terminal = page.request.post(f"{started.url}/api/terminals?token={started.token}").json()
    address = f"ws{started.url[4:]}/terminals/websocket/{terminal['name']}?token={started.token}"
    with closing(websocket.create_connection(address, timeout=60)) as connection:
        connection.send(json.dumps(["stdin", "looplab --version; echo status-$?\r"]))
        shown = ""
        while not re.search(r"status-\d", shown):
            shown += str(json.loads(connection.recv())[1])
    assert f"looplab {metadata.version('looplab')}" in shown
