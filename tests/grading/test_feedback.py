"""What students and instructors read: unconfirmed and partial marks, prose, and likenesses."""

import sys
import tempfile

import pytest
from bs4 import BeautifulSoup
from grading.kit import (
    CHECKS,
    TINY,
    add_setting,
    auto_scores,
    feedback,
    gradebook,
    gradescope,
    hand_in,
    looplab,
    mark_by_hand,
    report,
    save,
    zip_of,
)
from grading.platforms import canvas_sheet, column, table

from autograder.classroom.folder import ClassFolder

pytestmark = pytest.mark.usefixtures("remembered")

F = f"{TINY}.ipynb"
ONLY_AT_HOME = "def negate(n):\n    return -n if n < 9 else 0"
ESSAY = (
    "The model read the right figures in turn two and still asked for the wrong amount of stock."
)
OWN = """
def negate(n):
    digits = []
    for place, digit in enumerate(reversed(str(abs(n)))):
        if int(digit) > 0 and place >= 0:
            digits.append(int(digit) * 10 ** place)
    total = sum(each for each in digits if each)
    while digits:
        digits.pop()
    return total if n < 0 else 0 - total
"""


def class_report(root):
    return (root / "reports" / f"{TINY}.html").read_text(encoding="utf-8")


def test_an_unconfirmed_answer_waits_for_the_instructor(new_class, right, grade, tmp_path):
    root, book = new_class(), right().put("answer-negate", ONLY_AT_HOME)
    said = grade(root, TINY, zip_of(tmp_path / "d.zip", {f"ada_1_1_{F}": book})).stdout
    assert "ada_1: held, since negate is unconfirmed" in said
    assert "negate is unconfirmed" in report(root)["ada_1"]["flags"]
    with gradebook(root) as marks:
        assert marks.find_grade("negate", TINY, TINY, "ada_1").needs_manual_grade
    folder = ClassFolder.open(root)
    doubt = folder.student_files("ada_1", folder.lab(TINY)).record.doubts["negate"]
    private_number = max(doubt.replace(",", " ").split(), key=lambda w: w.isdigit() * len(w))
    assert len(private_number) > 3
    assert private_number in class_report(root)
    for path in [*root.glob("feedback/*/*/*.html"), *root.glob("autograded/*/*/*.ipynb")]:
        assert private_number not in path.read_text(encoding="utf-8")
    assert "Your instructor will look at this answer" in feedback(root, "ada_1")
    sheet = canvas_sheet(tmp_path / "s.csv", {1: "Ada"}, {"Lab 90 (1)": "9"})
    for mark, total in [([], ""), (["5"], "55.56")]:
        said = looplab(root, "class", "export", "--canvas", sheet).stdout
        assert ("negate is unconfirmed" in said) == (not mark)
        assert column(root / f"reports/{TINY}-canvas.csv", "Lab 90 (1)") == mark
        assert column(root / "reports/term.csv", "total (%)") == [total]
        mark_by_hand(root, "ada_1", 2, cell="negate")
    if sys.platform != "win32":
        tests = gradescope(root, tmp_path / "gradescope", book)["tests"]
        assert [t["visibility"] for t in tests if private_number in t["output"]] == ["hidden"]


def test_a_mistake_costs_marks_once_and_the_student_is_told(new_class, right, grade, tmp_path):
    root, book = new_class(), right().put("answer-double", "def double(n): return n")
    hand_in(root, "ada", book)
    grade(root, TINY)
    assert [auto_scores(root, "ada")[name] for name in ("double", "quadruple")] == [0, 2]
    assert "builds on <code>double</code>" in feedback(root, "ada")
    if sys.platform != "win32":
        assert gradescope(root, tmp_path, book)["score"] == 6


def test_partial_credit_is_the_classs_choice(new_class, right, blank, grade):
    root = new_class()
    second = """
@lab.exercises["negate"].case("a negative number")
def _(trial):
    trial.equal(trial.answer(-trial.seed - 1), trial.seed + 1, "the result")
"""
    save(root / "source" / TINY / "checks.py", (CHECKS + second).encode())
    hand_in(root, "ada", right().put("answer-negate", "def negate(n): return -abs(n)"))
    hand_in(root, "bo", blank().put("answer-negate", "def negate(n): pass"))
    for scores in (["3", "0"], ["5", "0"]):
        grade(root, TINY)
        looplab(root, "class", "export")
        assert [mark for _, mark in table(root / "reports/marks.csv")[1:]] == scores
        add_setting(root, "c.LoopLab.partial_credit = True")
    assert "Partly right" in feedback(root, "ada")


@pytest.fixture(scope="module")
def graded(new_class, right, grade):
    root = new_class()
    hostile = "**Bold** `x<y` [a](javascript:alert(1)) ![far](http://example.org/x.png) <b>no</b>"
    renamed = OWN.replace("digits", "parts").replace("total", "t").replace(":\n", ":  # mine\n")
    books = {
        "ada": right().put("written-question", hostile).add("import json; json.loads('{')"),
        "bo": right().put("answer-negate", OWN).put("written-question", ESSAY),
        "cy": right().put("answer-negate", renamed).put("written-question", ESSAY[:-9] + "it!"),
        "di": right().put("written-question", "Nothing in the trace blames the loop, as I see it."),
    }
    books["ada"].add("raise OSError(json.__file__, __import__('os').getcwd())")
    files = {f"{who}/{F}": book for who, book in books.items()}
    grade(root, TINY, zip_of(root.parent / "d.zip", files | {f"ada/{F}": right()}))
    del files[f"ada/{F}"]
    files |= {
        "ada/My lab (final).ipynb": books["ada"],
        "ada/glossary.md": b"",
        "ada/notes.txt": b"",
    }
    grade(root, TINY, zip_of(root.parent / "d.zip", files | {"ed/my scan.pdf": b"%PDF"}))
    mark_by_hand(root, "ada", 1, "- *clear*\n- short")
    looplab(root, "class", "export")
    return root


def test_feedback_speaks_to_the_student(graded):
    page = BeautifulSoup(feedback(graded, "ada"), "html.parser")
    answer, comment = page.find_all("blockquote")
    assert [(tag.name, tag.text) for tag in answer.p.find_all()] == [
        ("strong", "Bold"),
        ("code", "x<y"),
    ]
    assert [item.text for item in comment.find_all("li")] == ["clear", "short"]
    text = page.body.get_text()
    assert all(words in text for words in ("My lab (final).ipynb", "[picture: far]", "OSError"))
    for private in ("glossary", "notes.txt", "replaced/", sys.base_prefix, tempfile.gettempdir()):
        assert private not in text
    assert "left notes.txt; resubmitted" in report(graded)["ada"]["notes"]
    assert "my scan.pdf: The file is a PDF" in feedback(graded, "ed")


def test_near_copies_are_shown_side_by_side_and_cost_nothing(graded):
    rows = report(graded)
    assert rows["bo"]["flags"] == "code close to that of cy; written answer close to that of cy"
    assert "close" not in rows["di"]["flags"] + rows["ada"]["flags"] + feedback(graded, "bo")
    assert rows["bo"]["score"] == rows["cy"]["score"] == "7"
    pairs = BeautifulSoup(class_report(graded), "html.parser").select("details:has(.pair)")
    assert ["digits.pop()" in pair.text and "parts.pop()" in pair.text for pair in pairs] == [
        True,
        False,
    ]


def test_a_disguised_reference_is_shown(new_class, right, grade):
    root = new_class()
    source = type(right())(path := root / "source" / TINY / F)
    marked = OWN.replace("(n):\n", "(n):\n    ### BEGIN SOLUTION\n") + "    ### END SOLUTION"
    save(path, source.put("answer-negate", marked))
    hand_in(
        root, "ada", right().put("answer-negate", OWN.replace("digit", "d").replace(">= 0", "> -1"))
    )
    hand_in(root, "bo", right())
    grade(root, TINY)
    assert [
        "close to the reference for negate" in row["flags"] for row in report(root).values()
    ] == [
        True,
        False,
    ]


def test_every_page_fits_a_phone(graded, page):
    page.set_viewport_size({"width": 360, "height": 700})
    for path in [*graded.glob("reports/*.html"), *graded.glob("feedback/ada/*/*.html")]:
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
