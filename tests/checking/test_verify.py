"""`looplab build` and `verify` notice each fault that they exist to find."""

import shutil

import nbformat
import pytest
from grading.kit import TINY, build_tiny_lab
from typer.testing import CliRunner

from autograder.authoring import verify as verifying
from autograder.authoring.build import generate, write
from autograder.catalog import LabSource
from course.catalog import SOLUTIONS, labs
from course.cli import app

NAME = "01-one-call"
ONLY_IN_ONE_PLACE = """
from autograder import Right, Wrong

def double(body):
    return f"import os\\nIN_CLASS = __name__ == '__main__'\\ndef double(n): {body}"

ATTEMPTS = [
    Right("double", "ends its kernel", code=double("return os._exit(0) if IN_CLASS else 2 * n")),
    Wrong("double", "right only in class", code=double("return IN_CLASS * 2 * n"), says="Expected"),
    Right("double", "leaves a name behind", code=double("return 0 if IN_CLASS else 2 * n")),
    Right("double", "starts clean", code="def double(n): return 0 if 'os' in globals() else 2 * n"),
]
SHOWS = []
"""


@pytest.fixture
def lab(tmp_path):
    return LabSource(shutil.copytree(SOLUTIONS / NAME, tmp_path / "solutions" / NAME))


def change(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_build_check_fails_on_drift_until_it_is_built(lab):
    def build(*options):
        return CliRunner().invoke(app, ["build", "--from", str(lab.folder.parent), *options])

    change(lab.lesson, "A first call", "The first call")
    assert build("--check").exit_code == 1
    assert build().exit_code == 0
    assert build("--check").exit_code == 0
    unknown = build("42")
    assert (unknown.exit_code, unknown.stderr.count("\n")) == (2, 1)


def test_verify_reports_every_kind_of_fault(lab, tmp_path):
    change(lab.attempts, 'says="million times"', 'says="billion times"')
    change(lab.attempts, '"max_tokens"', '"seed"')
    change(lab.attempts, "Your name is Ada.", "Your name is Bob.")
    change(lab.attempts, '    Wrong(\n        "read_note",', '    Wrong(\n        "gone",')
    change(lab.lesson, "plot_context(model)", "plot_context(missing)")
    change(lab.lesson, ' why="ask_within"', "")
    change(lab.checks, "def expect_cost(", "def expect_cost(*_): pass\ndef unused(")
    released = tmp_path / "labs"
    write(generate(lab, labs(), released))
    with (released / NAME / "checks.py").open("a", encoding="utf-8") as checks:
        checks.write(lab.lesson.read_text(encoding="utf-8"))

    faults = "\n".join(verifying.verify(lab, labs(), released, seeds=1))

    for expected in [
        "checks.py has drifted",
        "should fail saying 'billion times'",
        "'the older parameter' should pass",
        "No output of the solution shows 'Your name is Bob.'",
        "the lab has no such exercise",
        "read_note needs 3 wrong attempts",
        "raises NameError",
        'needs a markdown cell with why="ask_within"',
        'The starter should be "not attempted", but gets: total_cost',
        "total_cost passes an object that claims to equal everything",
        "holds the answer to total_cost",
    ]:
        assert expected in faults


def test_verify_reports_what_a_class_would_judge_differently(tmp_path):
    build_tiny_lab(tmp_path)
    lab = LabSource(tmp_path / "solutions" / TINY)
    lab.attempts.write_text(ONLY_IN_ONE_PLACE, encoding="utf-8")

    faults = [each for each in verifying.verify(lab, [lab], None) if "a class" in each]

    assert [fault.partition(": ")[0] for fault in faults] == [
        "double, 'ends its kernel' passes in a notebook, but a class could not confirm it",
        "double, 'right only in class' fails in a notebook, but a class would confirm it.",
        "double, 'leaves a name behind' passes in a notebook, but a class could not confirm it",
    ]
    assert "ended or broke" in faults[0]


def test_verify_reports_a_case_that_gives_the_private_seed_away(tmp_path):
    build_tiny_lab(tmp_path)
    lab = LabSource(tmp_path / "solutions" / TINY)
    lab.attempts.write_text("ATTEMPTS, SHOWS = [], []", encoding="utf-8")
    change(lab.checks, "trial.seed + 3", "trial.seed")
    assert sum("hands `t.seed`" in each for each in verifying.verify(lab, [lab], None)) == 3


def test_a_line_that_the_kernel_sends_in_pieces_is_found_whole(lab):
    # A kernel also flushes on a timer, so on a busy machine any print may be cut in two.
    cell = nbformat.v4.new_code_cell('print("ordered", end=" ", flush=True)\nprint(22)')
    ran = verifying.run_in_kernel(nbformat.v4.new_notebook(cells=[cell]), lab)
    assert [output.text for output in ran.cells[0].outputs] == ["ordered 22\n"]
