"""The term report's ideas that have not been grasped."""

from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup
from grading.kit import TINY, Book, hand_in, looplab, mark_by_hand, save
from grading.platforms import as_lab, copy_lab

from autograder.catalog import LabSource
from autograder.classroom.reports.ideas import Ideas, Result, Task
from course import catalog

pytestmark = pytest.mark.usefixtures("remembered")

LATER = "91-later"
WRONG = "def negate(n):\n    return n"


def describe(root, lab, heading, ideas):
    book = Book(path := root / "source" / lab / f"{lab}.ipynb")
    book.append("First, double", f"## {heading}")
    for cell, idea in ideas.items():
        book[cell]["metadata"]["looplab"]["idea"] = idea
    save(path, book)


@pytest.fixture(scope="module")
def page(new_class, right, grade):
    root = new_class()
    copy_lab(root, LATER)
    describe(root, TINY, "Sums", {"answer-negate": "Signs", "written-question": "<Why>"})
    describe(root, LATER, "Going further: more", {"answer-negate": "Signs"})
    wrong, blank = right().put("answer-negate", WRONG), right().put("answer-negate", "")
    work = {
        "never": (wrong, wrong),
        "slipped": (right(), wrong),
        "caught_up": (wrong, right()),
        "skipped_the_extra": (right(), blank),
        "blank": (blank, None),
        "excused": (wrong, None),
        "undeclared": (right().put("answer-quadruple", "def quadruple(n): return n"), None),
    }
    for student, books in work.items():
        for lab, book in zip((TINY, LATER), books, strict=True):
            if book:
                hand_in(root, student, as_lab(book, lab), lab=lab)
    for lab in (TINY, LATER):
        grade(root, lab)
    mark_by_hand(root, "excused", 4, cell="negate")
    mark_by_hand(root, "slipped", 0.5)
    mark_by_hand(root, "caught_up", 1)
    looplab(root, "class", "export")
    return BeautifulSoup((root / "reports/term.html").read_bytes(), "html.parser")


def rows(table):
    cells = ([" ".join(td.get_text(" ").split()) for td in tr("td")] for tr in table("tr"))
    return [row for row in cells if len(row) > 1]


def test_each_student_is_sent_to_the_lab_where_the_trouble_began(page):
    def gaps(student):
        table = page.find(id=student).select_one(".gaps")
        return [(row[0].split(" 9")[0], row[1]) for row in rows(table)]

    assert gaps("never") == gaps("blank") == [("Signs", f"{TINY} Sums")]
    assert gaps("slipped") == [("Signs", f"{LATER} Going further: more"), ("<Why>", f"{TINY} Sums")]
    assert gaps("caught_up") == gaps("skipped_the_extra") == gaps("excused") == []
    assert gaps("undeclared") == [(f"{TINY}: Sums", f"{TINY} Sums")]


def test_the_class_sees_the_commonest_gap_first_across_labs(page):
    first, second, _ = rows(page.select_one(".gaps"))
    assert first[0].startswith("Signs missed in 90, 91 Most often (2): 91-later, negate")
    assert first[0].endswith("fails the case “a number”")
    assert first[1:] == ["3 of 7", f"{TINY} Sums"]
    assert second[1] == "1 of 7"  # the answers that are not marked yet count against nobody


def test_a_miss_in_an_exam_leads_to_the_lab_that_teaches_the_idea(tmp_path):
    exam = LabSource(tmp_path / "final")
    save(exam.exam, b"{}")
    missed = Result(Task(exam, "run", 4, "The agent loop", "Question 1"), "left blank")
    [gap] = Ideas(SimpleNamespace(labs=catalog.labs())).gaps([[missed]])
    assert (gap.go_back_to.lab.name, gap.go_back_to.cell) == ("03-the-loop", "run_loop")
