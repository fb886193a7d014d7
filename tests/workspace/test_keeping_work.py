"""`start`, `update` and `reset` lose nothing that a learner wrote."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest

from course import catalog

LAB = "01-one-call"
NOTEBOOK = f"{LAB}/{LAB}.ipynb"
ANSWER = "def ask(client, question, system=None):\n    return helper('café')"
WORK = [ANSWER, "def helper(x):\n    return x", "My note, naïve", "It cannot see.", "import math"]


def edit(path, change):
    notebook = nbformat.read(path, as_version=4)
    change(notebook.cells, {cell.id: cell for cell in notebook.cells})
    nbformat.write(notebook, path)


def study(cells, by_id):
    by_id["answer-ask"].source = ANSWER
    by_id["written-question"].source = "It cannot see."
    by_id["setup-imports"].source += "\nimport math"
    at = cells.index(by_id["answer-ask"])
    cells.insert(at, nbformat.v4.new_code_cell(WORK[1]))
    picture = {"a.png": {"image/png": "AAAA"}}
    cells.insert(at + 2, nbformat.v4.new_markdown_cell(WORK[2], attachments=picture))


def publish_new_edition():
    def revise(cells, by_id):
        cells[0].update(id="text-new", source="# Lab 01: One call, revised")
        by_id["answer-ask"].source = by_id["answer-ask"].source.replace("one call", "ONE call")
        by_id["answer-Chat"].source = by_id["answer-Chat"].source.replace("One conv", "A conv")
        by_id["setup-imports"].source += "\nNEW = 1"

    edit(catalog.LABS / NOTEBOOK, revise)
    with (catalog.LABS / LAB / "checks.py").open("a", encoding="utf-8") as checks:
        checks.write("# revised\n")


def sources(path):
    return [cell.source for cell in nbformat.read(path, as_version=4).cells]


def holds_the_work(path):
    return all(any(piece in source for source in sources(path)) for piece in WORK)


@pytest.fixture
def studied(work):
    edit(work / NOTEBOOK, study)
    publish_new_edition()
    return work


def test_start_restores_what_is_missing_and_touches_nothing_else(studied, looplab):
    before = (studied / NOTEBOOK).read_bytes()
    shutil.rmtree(studied / "02-tools")
    (studied / "03-the-loop/checks.py").unlink()
    (studied / "glossary.md").write_text("my own terms", encoding="utf-8")
    edit(studied / "START.ipynb", lambda cells, _: cells.append(nbformat.v4.new_code_cell("mine")))
    result = looplab("start", "--no-launch")
    assert "(1 new)" in result.output
    assert "`looplab update`" in result.output
    assert (studied / NOTEBOOK).read_bytes() == before
    assert (studied / "03-the-loop/checks.py").is_file()
    assert (studied / "glossary.md").read_text(encoding="utf-8") == "my own terms"
    assert sources(studied / "START.ipynb")[-1] == "mine"


def test_update_brings_the_new_text_and_keeps_the_work_in_its_place(studied, looplab):
    before = (studied / NOTEBOOK).read_bytes()
    result = looplab("update")
    assert f"Updated {LAB}. Read again: ask." in result.output
    assert [path.read_bytes() for path in studied.glob(f"backups/*/{NOTEBOOK}")] == [before]
    assert (studied / LAB / "checks.py").read_text(encoding="utf-8").endswith("# revised\n")
    notebook = nbformat.read(studied / NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    cells, ids = notebook.cells, [cell.id for cell in notebook.cells]
    assert cells[0].source == "# Lab 01: One call, revised"
    assert len(cells) == len(sources(catalog.LABS / NOTEBOOK)) + 4
    helper, notice, answer, note = cells[ids.index("answer-ask") - 2 :][:4]
    assert [answer.source, helper.source, note.source] == WORK[:3]
    assert "ONE call" in notice.source
    assert "a.png" in note.attachments
    assert "A conv" in cells[ids.index("answer-Chat")].source
    mine, fresh = cells[ids.index("setup-imports") - 1 :][:2]
    assert (mine.source[-11:], fresh.source[-7:]) == ("import math", "NEW = 1")
    assert "nbgrader" not in mine.metadata
    assert cells[ids.index("written-question")].source == "It cannot see."
    assert looplab("update").output == "Everything is up to date.\n"


def test_update_finds_the_answers_after_an_editor_stripped_the_labels(studied, looplab):
    document = json.loads((studied / NOTEBOOK).read_bytes())
    for cell in document["cells"]:
        del cell["id"]
        cell["metadata"] = {}
    (studied / NOTEBOOK).write_text(json.dumps(document), encoding="utf-8-sig")
    assert looplab("update").exit_code == 0
    assert holds_the_work(studied / NOTEBOOK)
    cells = nbformat.read(studied / NOTEBOOK, as_version=4).cells
    assert next(cell.source for cell in cells if cell.id == "answer-ask") == ANSWER


def test_update_treats_a_notebook_from_colab_like_any_other(studied, looplab):
    document = json.loads((studied / NOTEBOOK).read_bytes())
    for cell in document["cells"]:
        cell["metadata"] |= {"id": cell.pop("id"), "tags": ["mine"]}
    (studied / NOTEBOOK).write_text(json.dumps(document), encoding="utf-8")
    assert looplab("update").exit_code == 0
    assert holds_the_work(studied / NOTEBOOK)
    by_id = {cell.id: cell for cell in nbformat.read(studied / NOTEBOOK, as_version=4).cells}
    assert by_id["written-question"].source == "It cannot see."
    assert by_id["answer-ask"].metadata.tags == ["mine"]


def test_update_leaves_a_damaged_notebook_alone_and_says_so(studied, looplab):
    cut = (studied / NOTEBOOK).read_bytes()[:900]
    (studied / NOTEBOOK).write_bytes(cut)
    result = looplab("update")
    assert result.exit_code == 2
    assert "cut short or damaged" in result.stderr
    assert (studied / NOTEBOOK).read_bytes() == cut


def test_reset_backs_up_and_clears_the_progress(studied, looplab, monkeypatch):
    (studied / f".looplab/{LAB}/progress.json").write_text('{"passed": ["ask"]}', encoding="utf-8")
    monkeypatch.chdir(studied / "02-tools")
    assert looplab("reset", "1").exit_code == 0
    assert sources(studied / NOTEBOOK) == sources(catalog.LABS / NOTEBOOK)
    assert holds_the_work(next(studied.glob(f"backups/*/{NOTEBOOK}")))
    assert "0 of 14 exercises" in looplab("progress").output
    checked = json.loads(looplab("check", studied, "--json").stdout)
    assert [each["lab"] for each in checked] == [LAB, "02-tools", "03-the-loop"]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("command", [["update"], ["reset", "01"], ["start", "--no-launch"]])
def test_death_at_any_write_loses_nothing(studied, looplab, monkeypatch, tmp_path, command):
    shutil.rmtree(studied / "02-tools")
    real_fsync = os.fsync
    for fatal in itertools.count():
        copy = shutil.copytree(studied, tmp_path / f"été {fatal}")
        monkeypatch.chdir(copy)
        writes = itertools.count()

        def die_in_time(file, writes=writes, fatal=fatal):
            if next(writes) == fatal:
                raise Killed

        monkeypatch.setattr(os, "fsync", die_in_time)
        try:
            looplab(*command)
            break
        except Killed:
            assert any(map(holds_the_work, copy.glob(f"**/{NOTEBOOK}")))
        monkeypatch.setattr(os, "fsync", real_fsync)
        assert looplab(*command).exit_code == 0
        assert any(map(holds_the_work, copy.glob(f"**/{NOTEBOOK}")))
        if command == ["update"]:
            assert len(sources(copy / NOTEBOOK)) == len(sources(catalog.LABS / NOTEBOOK)) + 4
    assert fatal >= 4


def test_a_killed_process_leaves_no_lock_and_no_half_notebook(studied, looplab):
    program = """
import os, sys, time
from pathlib import Path
from course import catalog
from course.cli import app
catalog.LABS = Path(sys.argv[1])
replace = Path.replace
def stall(draft, path):
    if path.suffix == ".ipynb" and "backups" not in path.parts:
        Path("stalled").touch()
        time.sleep(600)
    replace(draft, path)
Path.replace = stall
app(["update"])
"""
    with subprocess.Popen([sys.executable, "-c", program, catalog.LABS]) as process:
        while process.poll() is None and not Path("stalled").exists():
            time.sleep(0.05)
        process.kill()
    assert Path("stalled").exists()
    assert holds_the_work(studied / NOTEBOOK)
    assert f"Updated {LAB}" in looplab("update").output
    assert holds_the_work(studied / NOTEBOOK)


@pytest.mark.parametrize("command", [["update"], ["reset", "01"], ["progress"], ["start"]])
def test_a_folder_of_a_newer_format_is_refused(work, looplab, command):
    (work / ".looplab/work-folder.json").write_text('{"format": 2}', encoding="utf-8")
    result = looplab(*command)
    assert result.exit_code == 2
    assert "Upgrade Loop Lab" in result.stderr
