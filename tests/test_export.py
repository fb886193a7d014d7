import json
import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from course import catalog
from course.cli import app
from course.export import CAPSTONE

SOLVED = catalog.SOLUTIONS / CAPSTONE / f"{CAPSTONE}.ipynb"
BLANK = catalog.LABS / CAPSTONE / f"{CAPSTONE}.ipynb"
IN_RUN_JOB = "    system = briefing(db, job.user, job.task)"

CALLER = """
import sys
sys.modules.update(dict.fromkeys(["course", "autograder", "mock_llm", "checks"]))  # unimportable
from pathlib import Path
from openai import OpenAI
from agent import Job, open_memory, run_job

orders, asked, waits = [], [], []

def get_stock(sku: str) -> dict:
    "Look up a SKU."
    return {"on_hand": 7, "reorder_point": 50}

def create_restock_order(sku: str, quantity: int) -> dict:
    "Order more."
    orders.append((sku, quantity))
    return {"order_id": "RO-9"}

def approve(name, arguments):
    asked.append(name)
    return True

tools = {"get_stock": get_stock, "create_restock_order": create_restock_order}
job = Job("j", "me", "Restock WID-77.", lambda: None if orders else "No order.", ["get_stock"])
with open_memory(Path("memory.db")) as db, OpenAI(base_url=sys.argv[1], api_key="any") as client:
    print(run_job(client, tools, job, db, approve, waits.append).reason, orders, asked, len(waits))
"""


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def capstone(tmp_path):
    """Save the solved capstone with a line added to run_job, and cells of the learner's own."""

    def save(line="", above=(), below=(), instead=IN_RUN_JOB):
        notebook = json.loads(SOLVED.read_bytes())
        cells = notebook["cells"]
        [answer] = [cell for cell in cells if cell["id"] == "answer-run_job"]
        answer["source"] = "".join(answer["source"]).replace(IN_RUN_JOB, f"    {line}\n{instead}")
        place = cells.index(answer)
        cells[place:place] = [{"cell_type": "code", "source": code} for code in above]
        cells += [{"cell_type": "code", "source": code} for code in below]
        path = tmp_path / "mine.ipynb"
        path.write_text(json.dumps(notebook), encoding="utf-8")
        return path

    return save


def export(*arguments):
    return CliRunner().invoke(app, ["export", *map(str, arguments)])


def exported(path):
    result = export(path, "--no-check")
    assert result.exit_code == 0, result.stderr
    return (path.parent / "agent.py").read_text(encoding="utf-8")


def refusal(folder, *arguments):
    result = export(*arguments)
    [line] = result.stderr.splitlines()
    assert result.exit_code == 2
    assert not (folder / "agent.py").exists()
    return line


def test_the_agent_does_a_callers_job_without_the_course(tmp_path):
    assert export(SOLVED).exit_code == 0
    (tmp_path / "caller.py").write_text(CALLER, encoding="utf-8")
    flags = ["--port", "0", "--quirk", "false_done", "--fault", "2:rate_limit=5"]
    serve = [sys.executable, "-m", "course", "serve", *flags]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/v1", server.stdout.readline())[0]
            printed = subprocess.check_output([sys.executable, "caller.py", url], timeout=120)
        finally:
            server.terminate()
    assert printed.decode().strip() == "done [('WID-77', 43)] ['create_restock_order'] 1"


def test_it_holds_what_the_answers_need_and_no_more(capstone):
    source = exported(capstone())
    for kept in (
        "def run_job",
        "def safe_tool",
        "class Job",
        "# every other tool counts as a write",
    ):
        assert source.count(kept) == 1
    for dropped in ("run_until(", "def stalled", "Outcome", "Flights", "import copy", "SOLUTION"):
        assert dropped not in source


def test_helpers_come_along_with_their_comments_and_imports(capstone):
    helper = (
        "%time import os.path, numpy\nimport os\nLIMITS = {}; unused = 1\nLIMITS['é'] = 2\n\n"
        "# Above.\n@functools.cache\ndef helper():  # Beside.\n"
        "    return [world for world in (LIMITS, os.path.sep, MODEL)]\n    # Below.\n\n"
        "print(helper())\n"
    )
    later = ['MODEL = "my-model"', "time.sleep(60)", "from __future__ import annotations"]
    source = exported(capstone("helper()  # Mine.", above=[helper], below=later))
    for kept in ("# Above.\n@functools.cache", "# Beside.", "    # Below.", "# Mine."):
        assert source.count(kept) == 1
    for dropped in ("numpy", "unused", "print(", "sleep(60)", "gpt-4"):
        assert dropped not in source
    module = {"__name__": __name__}
    exec(source, module)
    assert module["helper"]()[::2] == [{"é": 2}, "my-model"]


def test_only_the_last_draft_is_kept_unless_it_is_built_on(capstone):
    drafts = ["def note(): return Flights()", "def note(): return 1", "N = 2", "N = N * 3"]
    drafts += ["def read(): return K", "K = 1", "FIRST = [read() for world in 'a']", "K = 2"]
    module = {"__name__": __name__}
    exec(exported(capstone("note(), N, FIRST, read()", above=drafts)), module)
    assert (module["note"](), module["N"]) == (1, 6)
    assert (module["FIRST"], module["read"]()) == ([1], 2)


@pytest.mark.parametrize(
    ("line", "above", "words"),
    [
        ("print(READ_ONLY)", [], "`run_job` uses `READ_ONLY`, which comes from course"),
        ("job_for(1)", [], "`job_for` uses `Flights`, which comes from course"),
        ("f()", ["def f(): return MockModel"], "`f` uses `MockModel`, which comes from mock_llm"),
        ("from course import views", [], "`run_job` imports course"),
        ("np.sum([])", ["import numpy as np"], "`np`, which comes from numpy"),
        ("deleted()", [], "`deleted`, which no cell defines"),
        ("print(A)", ["A = B", "B = 1"], "`A` stands above `B`"),
        ("print(X)", ["X = await f()"], "`X` cannot stand in a module"),
        ("if (:", [], "The cell of run_job cannot be read"),
    ],
)
def test_what_cannot_leave_the_course_is_named(capstone, tmp_path, line, above, words):
    assert words in refusal(tmp_path, capstone(line, above))


def test_a_wrong_answer_is_named(capstone, tmp_path):
    line = refusal(tmp_path, capstone(instead="    system = SYSTEM"))
    assert "do not pass yet: run_job." in line


def test_the_work_folders_capstone_is_found_and_its_gaps_are_named(tmp_path):
    assert "is not a work folder" in refusal(tmp_path)
    assert f"no {CAPSTONE}.ipynb" in refusal(tmp_path, tmp_path)
    CliRunner().invoke(app, ["start", "--no-launch"])
    unwritten = "briefing, offloaded, stops, run_steady, steady_tools, approved, run_job."
    assert f"Still to write: {unwritten}" in refusal(tmp_path)
    (tmp_path / "my-labs" / CAPSTONE / BLANK.name).write_bytes(SOLVED.read_bytes())
    assert export("--no-check").exit_code == 0


def test_another_lab_is_refused(tmp_path):
    other = catalog.SOLUTIONS / "03-the-loop" / "03-the-loop.ipynb"
    assert "lab 03-the-loop, not 16-capstone" in refusal(tmp_path, other)


def test_a_file_is_never_overwritten(tmp_path):
    (tmp_path / "agent.py").write_bytes(b"mine")
    result = export(SOLVED)
    assert (result.exit_code, (tmp_path / "agent.py").read_bytes()) == (2, b"mine")
    assert "--output" in result.stderr
    assert export(SOLVED, "--no-check", "--output", "new/bot.py").exit_code == 0
    assert b"def run_job" in (tmp_path / "new" / "bot.py").read_bytes()
