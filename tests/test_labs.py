"""Every lab is sound, and the course as a whole keeps its promises."""

import json
import subprocess
import sys
from collections import Counter

import jupytext
import pytest
from importlinter.cli import lint_imports

from autograder.authoring.predictions import read_prediction
from autograder.authoring.verify import run_in_kernel, verify
from autograder.notebook.plan import Run, plan, run_all
from autograder.notebook.saved import read_notebook
from autograder.notebook.starter import Starter
from autograder.notebook.work import take_work
from autograder.storage import write_whole
from course.catalog import LABS, SOLUTIONS, labs


@pytest.mark.parametrize("lab", labs(), ids=lambda lab: lab.name)
def test_verify_finds_no_fault(lab, solved_runs, monkeypatch):
    def run_and_keep(notebook, lab):
        solved = run_in_kernel(notebook, lab)
        outputs = {cell.id: cell.get("outputs", []) for cell in solved.cells}
        write_whole(solved_runs / f"{lab.name}.json", json.dumps(outputs))
        return solved

    monkeypatch.setattr("autograder.authoring.verify.run_in_kernel", run_and_keep)
    assert lab.pictures.is_file() or "-project-" in lab.name  # pictures hold a lab to the pace
    # A right answer is tried on the lesson's seed here, and on a private one as in a class.
    assert list(verify(lab, labs(), LABS, seeds=1)) == []


def test_every_handout_has_a_source():
    assert sorted(path.parent.name for path in LABS.glob("*/*.ipynb")) == [x.name for x in labs()]


def test_the_right_option_of_a_prediction_follows_no_pattern():
    cells = [cell for lab in labs() for cell in jupytext.read(lab.lesson, fmt="py:percent").cells]
    questions = [read_prediction(c.source)[1] for c in cells if "predict" in c.metadata]
    by_place = Counter([o.right for o in options].index(True) for options in questions)
    longest = sum(max(options, key=lambda o: len(o.text)).right for options in questions)
    shortest = sum(min(options, key=lambda o: len(o.text)).right for options in questions)
    assert max(*by_place.values(), longest, shortest) <= len(questions) / 2


@pytest.mark.parametrize("lab", labs(), ids=lambda lab: lab.name)
def test_grading_runs_no_cell_that_imports_matplotlib(lab):
    notebook = read_notebook(lab.notebook)
    work = take_work(notebook, Starter(LABS / lab.name))
    runs = [step for step in (*plan(work), *run_all(work)) if isinstance(step, Run)]
    assert not [run.cell.id for run in runs if "import matplotlib" in run.cell.source]


def test_imports_run_one_way():
    assert lint_imports(str(SOLUTIONS.parent / "pyproject.toml"), no_cache=True) == 0


def test_a_notebook_loads_neither_nbgrader_nor_jupytext():
    program = """
import sys
import course.live, course.views
from course.catalog import labs
for lab in labs():
    lab.load_checks()
print(sorted({"nbgrader", "jupytext", "matplotlib"} & set(sys.modules)))
"""
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert loaded.stdout.strip() == "[]", loaded.stderr


@pytest.mark.parametrize("lab", labs(), ids=lambda lab: lab.name)
def test_every_exercise_and_question_names_the_idea_that_it_tests(lab):
    cells = json.loads(lab.notebook.read_bytes())["cells"]
    asked = [cell for cell in cells if cell["id"].startswith(("answer-", "written-"))]
    assert [cell["id"] for cell in asked if "idea" not in cell["metadata"]["looplab"]] == []
