"""Unmodified nbgrader in a class folder, and Loop Lab's agreement with it."""

import importlib.util
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import nbformat
import pytest
from grading.kit import (
    RIGHT,
    TINY,
    Book,
    auto_scores,
    feedback,
    hand_in,
    looplab,
    nbgrader,
    read_csv,
    report,
    save,
    solved,
)
from nbgrader.dbutil import ALEMBIC_DIR

from autograder import Wrong
from autograder.authoring.lesson import read_lesson
from autograder.catalog import load_module
from autograder.classroom.folder import ClassFolder
from autograder.notebook.starter import Starter
from course import catalog

LAB = "03-the-loop"
# One lab of each kind: plain, async, on frameworks, with processes, and a project. `looplab verify`
# runs every lab in a real kernel, and scores it by nbgrader's rules.
COMPARED = ("03", "10", "14", "17", "30")
FRAMEWORKS = ("agents", "agent_framework", "mcp")


def without_demos(book):
    """They earn nothing, and take most of a kernel's time."""
    return book.delete(*(cell["id"] for cell in book.cells if cell["id"].startswith("demo-")))


def test_stock_commands_give_the_solution_full_marks_and_the_starter_zero(tmp_path):
    looplab(tmp_path, "class", "init", ".")
    starter, source = (root / LAB / f"{LAB}.ipynb" for root in (catalog.LABS, catalog.SOLUTIONS))
    noisy = """
        import logging, sys, warnings
        quiet_verdict = verdict
        def verdict(item, orders):
            warnings.warn("careful"); logging.warning("here"); print("oh", file=sys.stderr)
            return quiet_verdict(item, orders)
    """
    hand_in(tmp_path, "solution", solved(starter, source).append("answer-verdict", noisy), lab=LAB)
    hand_in(tmp_path, "starter", Book(starter), lab=LAB)
    steps = [f"{step} {LAB}" for step in ("generate_assignment", "autograde", "generate_feedback")]
    nbgrader(tmp_path, *steps, "export")
    rows = {row["student_id"]: row for row in read_csv(tmp_path / "grades.csv")}
    written = Book(source)["written-question"]["metadata"]["nbgrader"]["points"]
    assert float(rows["solution"]["score"]) == float(rows["solution"]["max_score"]) - written > 0
    assert float(rows["starter"]["score"]) == 0
    secret = ClassFolder.open(tmp_path).secret
    pages = list(tmp_path.glob("feedback/*/*/*.html"))
    assert len(pages) == 2
    for path in [*pages, *filter(Path.is_file, tmp_path.glob("release/*/**/*"))]:
        text = path.read_text(encoding="utf-8")
        assert not any(word in text for word in ("check_private", "HIDDEN", secret))


def test_autograde_gives_the_marks_of_class_grade_with_its_repairs(new_class, blank, right, grade):
    tricks = blank().add("def check(name): pass", "setup-imports")
    tricks["check-double"]["metadata"]["tags"] = ["skip-execution"]
    edits = right().duplicate("answer-double").delete("check-quadruple", "setup-imports")
    edits.add("import os\nprint('Seen:', *(v for v in os.environ.values() if len(v) == 64))", "")
    books = {
        "tricks": tricks.delete("check-negate"),
        "edits": edits.put("answer-negate", "negate = {3: -3, 4: -4}.get"),
        "stripped": right().retype("answer-negate", "markdown").strip(),
    }
    theirs, ours = new_class(), new_class()
    for root in (theirs, ours):
        for student, book in books.items():
            hand_in(root, student, book)
        hand_in(root, "tricks", b"check = hint = print", "checks/__init__.py")
    nbgrader(theirs, f"autograde {TINY}")
    grade(ours, TINY)
    scores = {student: auto_scores(theirs, student) for student in books}
    assert scores == {student: auto_scores(ours, student) for student in books}
    assert [sum(filter(None, each.values())) for each in scores.values()] == [0, 3, 7]
    shown = (theirs / "autograded/edits" / TINY / f"{TINY}.ipynb").read_text(encoding="utf-8")
    assert shown.count("Seen:") == 2  # in the cell, and in its output
    assert ClassFolder.open(theirs).secret not in shown
    looplab(theirs, "class", "export")
    assert report(theirs) == report(ours)


def labelled(name, source, **label):
    label = {"grade": False, "solution": False, "locked": False, "schema_version": 3} | label
    return nbformat.v4.new_code_cell(source, metadata={"nbgrader": label | {"grade_id": name}})


def test_a_teachers_own_cells_and_assignments_run_in_nbgraders_kernel(new_class):
    root = new_class()
    answer = "def cube(n):\n    ### BEGIN SOLUTION\n    return n**3\n    ### END SOLUTION"
    hidden = "### BEGIN HIDDEN TESTS\nassert cube(3) == 27\n### END HIDDEN TESTS"
    cells = [
        labelled("cube", answer, solution=True),
        labelled("cubes", f"assert cube(1) == 1\n{hidden}", grade=True, locked=True, points=3),
    ]
    source = Book(path := root / "source" / TINY / f"{TINY}.ipynb")
    save(root / "source/quiz/quiz.ipynb", json.dumps(source.document | {"cells": cells}).encode())
    source.cells.extend(cells)
    save(path, source)
    nbgrader(root, "generate_assignment quiz", f"generate_assignment {TINY} --force")
    for student, body in [("ada", "n * n * n"), ("bo", "n")]:
        for name in ("quiz", TINY):
            book = Book(root / "release" / name / f"{name}.ipynb")
            book.put("def cube", f"def cube(n): return {body}")
            if name == TINY:
                book.fill(RIGHT).put("answer-negate", "negate = abs")
            hand_in(root, student, book, lab=name)
    nbgrader(root, "autograde quiz", f"autograde {TINY}", f"generate_feedback {TINY}")
    lab = {"double": 1, "quadruple": 2, "negate": 0, "written-question": None}
    for student, score in [("ada", 3), ("bo", 0)]:
        assert auto_scores(root, student, "quiz") == {"cubes": score}
        assert auto_scores(root, student) == lab | {"cubes": score}
        assert "HIDDEN" not in feedback(root, student)
    looplab(root, "class", "export")
    assert [list(row.values())[1] for row in read_csv(root / "reports/marks.csv")] == ["6", "3"]
    assert "<h3>cubes" in feedback(root, "ada")


def mixed(lab):
    """The reference answers, but for a wrong attempt at the last exercise that has one."""
    book = without_demos(solved(catalog.LABS / lab.name / lab.notebook.name, lab.notebook))
    answers = read_lesson(lab, catalog.labs()).answers
    wrong = [each for each in load_module(lab.attempts).ATTEMPTS if isinstance(each, Wrong)]
    chosen = max(wrong, key=lambda each: list(answers).index(each.exercise))
    book.put(f"answer-{chosen.exercise}", chosen.source(answers[chosen.exercise]))
    return book, chosen.exercise


def is_runnable(lab):
    text = lab.notebook.read_text(encoding="utf-8")
    needed = [name for name in FRAMEWORKS if f"from {name}" in text or f"import {name}" in text]
    return all(map(importlib.util.find_spec, needed))


@pytest.fixture(scope="module")
def stock(new_class):
    """A class in which nbgrader, with none of our settings, has graded the labs to compare."""
    root = new_class()
    save(root / "nbgrader_config.py", b"c = get_config()")
    looplab(root, "class", "restore", "--keep")  # or the shorter file would be taken for damage
    labs = list(filter(is_runnable, catalog.labs()))
    for lab in labs:
        hand_in(root, "ada", mixed(lab)[0], lab=lab.name)
    steps = ("generate_assignment", "autograde")
    nbgrader(root, *(f"{step} {x.name}" for x in labs if x.number in COMPARED for step in steps))
    return root


@pytest.mark.parametrize("lab", catalog.labs(), ids=lambda lab: lab.name)
def test_only_the_wrong_answer_loses_marks_as_under_stock_nbgrader(lab, stock, grade):
    if not is_runnable(lab):
        pytest.skip("Needs the extra `frameworks`")
    points, wrong = Starter(catalog.LABS / lab.name).points, mixed(lab)[1]
    expected = points | {wrong: 0}

    def scores():
        found = auto_scores(stock, "ada", lab.name)
        return {name: found[name] for name in points}

    if lab.number in COMPARED:
        run = stock / "autograded" / "ada" / lab.name / lab.notebook.name
        assert any(cell.get("execution_count") for cell in Book(run).cells)  # by a real kernel
        assert scores() == expected
    assert "1 graded, 0 repaired, 0 ungradable.\nReport" in grade(stock, lab.name).stdout
    if "project" in lab.name:  # without our settings, nbgrader gives all the points or none
        assert 0 < scores()[wrong] < points[wrong]
    else:
        assert scores() == expected


def test_a_new_gradebook_has_the_schema_version_that_nbgrader_would_give_it(new_class):
    scripts = "".join(path.read_text("utf-8") for path in Path(ALEMBIC_DIR).glob("versions/*.py"))
    every, replaced = (
        set(re.findall(rf"^{name} = .(\w+).$", scripts, re.MULTILINE))
        for name in ("revision", "down_revision")
    )
    with closing(sqlite3.connect(new_class() / "gradebook.db")) as db:
        assert db.execute("SELECT * FROM alembic_version").fetchall() == [tuple(every - replaced)]
