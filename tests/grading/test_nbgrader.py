"""Unmodified nbgrader in a class folder, and Loop Lab's agreement with it."""

import importlib.util
import subprocess
import sys

import pytest
from grading.kit import TINY, Book, auto_scores, looplab, read_csv, save, solved

from autograder import Wrong
from autograder.authoring.lesson import read_lesson
from autograder.catalog import load_module
from autograder.classroom.folder import ClassFolder
from course import catalog

LAB = "03-the-loop"
FRAMEWORKS = ("agents", "agent_framework", "mcp")


def nbgrader(root, *commands):
    """nbgrader's own command line, several times in one process, because it is slow to import."""
    program = (
        "import contextlib, autograder.classroom\n"
        "from jupyter_core.application import NoStart\n"
        "from nbgrader.apps.nbgraderapp import NbGraderApp\n"
        f"for command in {commands!r}:\n"
        "    app = NbGraderApp()\n"
        "    app.initialize(command.split())\n"
        "    with contextlib.suppress(NoStart): app.start()\n"
        "    app.reset()\n"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


def hand_in(root, student, lab, book, name=None):
    save(root / "submitted" / student / lab / (name or f"{lab}.ipynb"), book)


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
    hand_in(tmp_path, "solution", LAB, solved(starter, source).append("answer-verdict", noisy))
    hand_in(tmp_path, "starter", LAB, without_demos(Book(starter)))
    steps = [f"{step} {LAB}" for step in ("generate_assignment", "autograde", "generate_feedback")]
    nbgrader(tmp_path, *steps, "export")
    rows = {row["student_id"]: row for row in read_csv(tmp_path / "grades.csv")}
    written = Book(source)["written-question"]["metadata"]["nbgrader"]["points"]
    assert float(rows["solution"]["score"]) == float(rows["solution"]["max_score"]) - written > 0
    assert float(rows["starter"]["score"]) == 0
    secret = ClassFolder.open(tmp_path).secret
    pages = list(tmp_path.glob("feedback/*/*/*.html"))
    assert len(pages) == 2
    for path in [*pages, *tmp_path.glob("release/*/*")]:
        text = path.read_text(encoding="utf-8")
        assert not any(word in text for word in ("check_private", "HIDDEN", secret))


def test_the_classs_settings_close_stock_traps(new_class, blank, right):
    root = new_class()
    tricks = blank().add("def check(name): pass", "setup-imports")
    tricks.add(
        "get_ipython().input_transformers_cleanup.append(lambda lines: ['pass'])", "answer-double"
    )
    tricks["check-double"]["metadata"]["tags"] = ["skip-execution"]
    hand_in(root, "tricks", TINY, tricks.delete("check-negate"))
    shadow = b"from unittest.mock import Mock\nlab = check = hint = Mock(return_value=None)"
    hand_in(root, "tricks", TINY, shadow + b"\nlab.check_private = check", "checks/__init__.py")
    book = right().duplicate("answer-double").delete("check-quadruple")
    secret = ClassFolder.open(root).secret
    book.append("answer-double", "import os\nprint(os.environ['LOOPLAB_CLASS_SECRET'][:8])")
    hand_in(root, "edits", TINY, book.put("answer-negate", "negate = {3: -3, 4: -4}.get"))
    nbgrader(root, f"autograde {TINY}")
    assert set(auto_scores(root, "tricks").values()) == {0}
    expected = {"double": 1, "quadruple": 2, "negate": 0, "written-question": None}
    assert auto_scores(root, "edits") == expected
    assert secret[:8].encode() in (root / "autograded/edits" / TINY / f"{TINY}.ipynb").read_bytes()


def mixed(lab):
    """The reference answers, but for a wrong attempt at the last exercise that has one."""
    book = without_demos(solved(catalog.LABS / lab.name / lab.notebook.name, lab.notebook))
    answers = read_lesson(lab, catalog.labs()).answers
    wrong = [each for each in load_module(lab.attempts).ATTEMPTS if isinstance(each, Wrong)]
    chosen = max(wrong, key=lambda each: list(answers).index(each.exercise))
    return book.put(f"answer-{chosen.exercise}", chosen.source(answers[chosen.exercise]))


def is_runnable(lab):
    text = lab.notebook.read_text(encoding="utf-8")
    needed = [name for name in FRAMEWORKS if f"from {name}" in text or f"import {name}" in text]
    return all(map(importlib.util.find_spec, needed))


@pytest.fixture(scope="module")
def stock(new_class, request):
    """A class in which nbgrader has graded every lab whose test is selected."""
    root = new_class()
    selected = {item.name for item in request.session.items}
    name = test_scores_equal_stock_check_by_check.__name__
    labs = [x for x in catalog.labs() if f"{name}[{x.name}]" in selected and is_runnable(x)]
    for lab in labs:
        hand_in(root, "ada", lab.name, mixed(lab))
    steps = ("generate_assignment", "autograde")
    nbgrader(root, *(f"{step} {lab.name}" for lab in labs for step in steps))
    return root


@pytest.mark.parametrize("lab", catalog.labs(), ids=lambda lab: lab.name)
def test_scores_equal_stock_check_by_check(lab, stock, grade):
    if not is_runnable(lab):
        pytest.skip("Needs the extra `frameworks`")
    theirs = auto_scores(stock, "ada", lab.name)
    assert "1 graded, 0 repaired, 0 ungradable.\nReport" in grade(stock, lab.name).stdout
    assert auto_scores(stock, "ada", lab.name) == theirs
    checks = [score for name, score in theirs.items() if not name.startswith("written-")]
    assert checks.count(0) == 1 < len(checks)
