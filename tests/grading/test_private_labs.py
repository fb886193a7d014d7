"""A lab of the teacher's own, with hidden cases, several written questions and no hints."""

import shutil
import zipfile

import pytest
from grading.kit import (
    Book,
    add_setting,
    feedback,
    gradescope,
    hand_in,
    looplab,
    refusal,
    report,
    save,
)

from autograder.catalog import LabSource
from autograder.checking.lab import Lab, NotPassed
from autograder.errors import UnusableInput
from autograder.notebook.saved import parse_notebook
from autograder.notebook.starter import Starter
from autograder.notebook.work import take_work

LAB = "91-limit"
LESSON = '''\
# %% [markdown]
# # A limit

# %% setup="imports"
from checks import check

# %% answer="allow"
def allow(calls: list[str], most: int) -> list[str]:
    """The first `most` calls."""
    ### BEGIN SOLUTION
    return calls[:most]
    ### END SOLUTION

# %% [markdown]
# Why have a limit?

# %% [markdown] written="why" points=1
# Rubric: cost.

# %% [markdown]
# Who should set it?

# %% [markdown] written="who" points=2
# Rubric: the owner.
'''
CHECKS = """\
from autograder import Lab

lab = Lab("91-limit", has_hidden_cases = True)
check = lab.check
allow = lab.exercise("allow", points=6)


@allow.case("two of three")
def _(t):
    t.equal(t.answer(["a", "b", "c"], 2), ["a", "b"], "the calls")
"""
HIDDEN = """\
from dataclasses import dataclass

from checks import allow


@dataclass
class Call:
    name: str


@allow.case("a zebra of a limit")
def _(t):
    calls = [Call(name) for name in "vwxyz"]
    t.equal([call.name for call in t.answer(calls, 4)], list("vwxy"), "the zebra's calls")
"""
ATTEMPTS = """\
from autograder import Right, Wrong

SHOWS = []
ATTEMPTS = [
    Wrong("allow", "the first two", edit={":most": ":2"}, says="zebra"),
    Wrong("allow", "all", edit={":most": ":"}, says="the calls"),
    Wrong("allow", "the rest", edit={":most": "most:"}, says="the calls"),
    Right("allow", "from 0", edit={":most": "0:most"}),
    Right("allow", "by name", edit={"calls[:most]": "[c for c in calls[:most] if c]"}),
]
"""
RIGHT = "def allow(calls, most):\n    return calls[:most]"
FIRST_TWO = "def allow(calls, most):\n    return calls[:2]"


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    root = tmp_path_factory.mktemp("private")
    (root / LAB).mkdir()
    texts = {"lesson": LESSON, "checks": CHECKS, "hidden": HIDDEN, "attempts": ATTEMPTS}
    for name, text in texts.items():
        (root / LAB / f"{name}.py").write_text(text, encoding="utf-8")
    looplab(root, "build", "--from", root)
    return root


@pytest.fixture(scope="module")
def released(private, tmp_path_factory):
    root = tmp_path_factory.mktemp("class")
    looplab(root, "class", "init", ".", "--labs", private)
    looplab(root, "class", "release", LAB)
    return root


@pytest.fixture
def root(released, tmp_path):
    return shutil.copytree(released, tmp_path / "class")


@pytest.fixture
def handout(released):
    return Book(released / "release" / LAB / f"{LAB}.ipynb")


def test_such_a_lab_verifies(private):
    assert looplab(private, "verify", "--from", private).stdout == f"{LAB}: ok\n"


def test_hidden_cases_count_and_reach_no_student(root, handout, grade):
    with zipfile.ZipFile(root / "release" / f"{LAB}.zip") as archive:
        handed_out = b"".join(map(archive.read, archive.namelist()))
    assert b"zebra" not in handed_out
    assert b"depends on hidden cases" in handed_out
    searching = (
        "import os, checks\n"
        "print(os.listdir(), os.listdir(checks.lab.folder))\n"
        "raise ValueError(os.listdir(), os.listdir(checks.lab.folder), checks.allow.cases)"
    )
    hand_in(root, "ada", handout.copy().put("answer-allow", RIGHT), lab=LAB)
    hand_in(root, "bo", handout.copy().put("answer-allow", FIRST_TWO).add(searching), lab=LAB)
    grade(root, LAB)
    rows = report(root, LAB)
    assert [rows[student]["score"] for student in ("ada", "bo")] == ["6", "0"]
    assert "hidden case 2 (a zebra of a limit) failed" in rows["bo"]["notes"]
    page = feedback(root, "bo", LAB)
    assert "not every hidden case" in page and "two of three" in page
    for text in (page, (root / "autograded" / "bo" / LAB / f"{LAB}.ipynb").read_text("utf-8")):
        assert "zebra" not in text and "hidden.py" not in text
    add_setting(root, "c.LoopLab.partial_credit = True")
    grade(root, LAB)
    assert report(root, LAB)["bo"]["score"] == "3"


def test_check_at_home_says_that_its_score_is_not_the_mark(released, tmp_path):
    shutil.unpack_archive(released / "release" / f"{LAB}.zip", tmp_path)
    [notebook] = (path for path in tmp_path.rglob(f"{LAB}.ipynb") if ".edition" not in path.parts)
    save(notebook, Book(notebook).put("answer-allow", FIRST_TWO))
    assert "depends on hidden cases" in looplab(tmp_path, "check", notebook).stdout


def test_needs_refuses_a_name_in_place_of_an_exercise():
    with pytest.raises(UnusableInput, match="not names in quotes"):
        Lab("90-any").exercise("later", points=1, needs=["earlier"])


def test_a_hidden_case_that_the_reference_fails_stops_the_grading(root, handout, no_confinement):
    hand_in(root, "ada", handout.put("answer-allow", RIGHT), lab=LAB)
    path = root / "source" / LAB / "hidden.py"
    path.write_text(HIDDEN.replace("calls, 4", "calls, 3"), encoding="utf-8")
    said = refusal(root, "class", "grade", LAB, *["--unconfined"] * bool(no_confinement))
    assert f"The reference answer to allow does not pass {LAB}/hidden.py" in said


@pytest.mark.parametrize(
    ("content", "says"),
    [(b"from checks import nothing", "cannot be run"), ("x = 'é'".encode("cp1252"), "as UTF-8")],
)
def test_hidden_cases_that_cannot_be_loaded_are_refused(private, tmp_path, content, says):
    copy = shutil.copytree(private, tmp_path / "private")
    (copy / LAB / "hidden.py").write_bytes(content)
    assert says in refusal(copy, "verify", "--from", copy)


def test_gradescope_runs_hidden_cases(root, handout, tmp_path):
    result = gradescope(root, tmp_path, handout.put("answer-allow", FIRST_TWO), LAB)
    assert result["score"] == 0
    assert [t["visibility"] for t in result["tests"] if "zebra" in t["output"]] == ["hidden"]


@pytest.mark.parametrize(
    ("write", "found"),
    [
        (lambda b: b.put("written-why", "A").put("written-who", "B"), {"why": "A", "who": "B"}),
        (lambda b: b.add("B", "written-who", "markdown"), {"who": "B"}),
        (lambda b: b.add("A", "written-why", "markdown"), {"why": "A"}),
        (lambda b: b.append("Who should", "B"), {"who": "B"}),
        (
            lambda b: b.put("written-why", "A").add("B", "Who should", "raw"),
            {"why": "A", "who": "B"},
        ),
        (lambda b: b.put("written-who", "B").strip(), {"who": "B"}),
        (lambda b: b.put("written-why", "A").strip(), {"why": "A"}),
    ],
)
def test_each_written_answer_goes_to_its_own_question(released, handout, write, found):
    work = take_work(parse_notebook(write(handout).data()), Starter(released / "release" / LAB))
    assert work.written == {f"written-{name}": text for name, text in found.items()}


def test_a_lab_without_hints_offers_none(private, capsys):
    lab = LabSource(private / LAB).load_checks().lab
    with pytest.raises(NotPassed):
        lab.check("allow")
    assert "hint" not in capsys.readouterr().out
    lab.hint("allow")
    assert "no hints" in capsys.readouterr().out
