"""Marks reach the instructor's own sheet, however it was saved."""

import csv
import io
import shutil
from datetime import UTC, datetime

import pytest
from grading.kit import TINY, Book, looplab, mark_by_hand, refusal, save, zip_of

pytestmark = pytest.mark.usefixtures("remembered")

F = f"{TINY}.ipynb"
CANVAS = [
    ["Student", "ID", "SIS Login ID", "Section", "Quiz 90 (7)", "Lab 90: Tiny (8)", "Final Score"],
    ["", "", "", "", "", "Manual Posting", ""],
    ["    Points Possible", "", "", "", "5.00", "18.00", "(read only)"],
    ["Lovelace, Ada", "11", "ada", "A", "-1", "", "80"],
    ["=Müller, Zoë", "12", "zoe", "A", "4", "3", "70"],
    ["Absent, Al", "13", "al", "A", "", "", "0"],
    ["Hopper, Grace", "14", "gh", "B", "", "", "0"],
]
MOODLE = [
    [
        *("Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade"),
        *("Grade can be changed", "Last modified (grade)", "Feedback comments"),
    ],
    ["Participant 21", "Li Wei", "li@example.org", "Submitted", "", "100.00", "Yes", "-", "a\nb"],
    ["Participant 22", "Li Wei", "wei@example.org", "Submitted", "", "100.00", "Yes", "-", ""],
    ["Participant 23", "Grace Hopper", "gh@example.org", "None", "", "100.00", "Yes", "-", ""],
]


@pytest.fixture
def root(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "class")


@pytest.fixture(scope="module")
def graded(new_class, right, blank, grade):
    root = new_class()
    files = {
        f"lovelaceada_11_1_{F}": right(),
        "mullerzoe_12_2_lab.pdf": b"%PDF",
        f"dropped_99_3_{F}": right(),
        f"Li Wei_21_assignsubmission_file/{F}": right(),
        f"Li Wei_22_assignsubmission_file/{F}": blank(),
        f"gh/{F}": right().put("answer-negate", ""),
    }
    grade(root, TINY, zip_of(root.parent / "d.zip", files))
    mark_by_hand(root, "lovelaceada_11", 1.25)
    return root


def export(root, platform, rows, *options, separator=",", encoding="utf-8", above=""):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    sheet = save(root / "sheet.csv", (above + text.getvalue()).encode(encoding))
    options += ("--encoding", encoding) if encoding == "cp1252" else ()
    said = looplab(root, "class", "export", f"--{platform}", sheet, *options).stdout
    with (root / "reports" / f"{TINY}-{platform}.csv").open(encoding="utf-8", newline="") as file:
        written = ";" if (separator, platform) == (";", "canvas") else ","
        return list(csv.reader(file, delimiter=written)), said


def ada(rows):
    return next((row[-1] for row in rows if row[1] == "11"), None)


SAVED_AS = [
    {},
    {"encoding": "utf-8-sig"},
    {"encoding": "cp1252", "separator": ";"},
    {"encoding": "utf-16", "separator": "\t"},
    {"above": "Marks for week 3,,,,\n,,,,\n\n"},
    {"above": "sep=;\n", "separator": ";"},
]


@pytest.mark.parametrize("saved_as", SAVED_AS, ids=str)
def test_canvas(saved_as, root):
    rows, said = export(root, "canvas", CANVAS, **saved_as)
    assert rows == [
        ["Student", "ID", "SIS Login ID", "Section", "Lab 90: Tiny (8)"],
        ["Lovelace, Ada", "11", "ada", "A", "16.5"],
        ["Hopper, Grace", "14", "gh", "B", "6"],
    ]
    for line in (
        "Filled in 2 of 4 rows of 'Lab 90: Tiny (8)', scaled from 9 points to 18.",
        "dropped_99: unmatched, is not in the sheet",
        "mullerzoe_12: ungradable: lab.pdf: The file is a PDF",
        "(the sheet's 3 stays)",
        "no written answer was found, so it counts as 0 unless you mark one: li_wei_22\n",
        "No submission from 1: Absent, Al",
        "not marked yet, so counted as 0: dropped_99, gh, li_wei_21",
    ):
        assert line in said


@pytest.mark.parametrize("saved_as", SAVED_AS, ids=str)
def test_moodle(saved_as, root):
    before = datetime.now(UTC).replace(microsecond=0)
    rows, _ = export(root, "moodle", MOODLE, **saved_as)
    assert [row.pop(4) for row in rows] == ["Grade", "77.78", "0", "33.33"]
    title, *times = [row.pop() for row in rows]
    assert rows == [row[:4] + row[5:6] for row in MOODLE]
    # Moodle skips a row that it graded after the time in this column, such as a corrected mark.
    assert title == "Last modified (grade)"
    assert all(before <= datetime.fromisoformat(time) <= datetime.now(UTC) for time in times)


def test_a_row_of_totals_is_not_the_maximum_and_names_survive(root):
    added = [["悲驳焊邦", "99", "", "A", "", "", ""], ["Total", "", "", "", "3", "21", ""]]
    rows, _ = export(root, "canvas", CANVAS + added)
    assert (rows[1][4], rows[-1]) == ("16.5", ["悲驳焊邦", "99", "", "A", "14"])


def test_moodle_in_another_language(root):
    german = [
        ["ID", "Vollständiger Name", "Status", "Bewertung", "Bestwertung", "Zuletzt geändert"],
        ["Teilnehmer/in21", "Li Wei", "Abgegeben", "", "10,00", "-"],
    ]
    german[0] += ["Zuletzt geändert (Bewertung)", "Feedback als Kommentar"]
    german[1] += ["Dienstag, 2. März 2027, 17:00", "-"]
    header, row = export(root, "moodle", german)[0]
    assert (header[5:], row[3]) == (["Zuletzt geändert (Bewertung)"], "7,78")
    assert datetime.fromisoformat(row[5]).tzinfo == UTC


def test_an_unclear_sheet_is_refused_with_the_way_out(root):
    sheet = save(root / "two.csv", b"Student,ID,Section,Week 1 (1),Week 2 (2)\nAda,11,A,,\n")
    assert "--column" in refusal(root, "class", "export", "--canvas", sheet)
    assert "not a Moodle" in refusal(root, "class", "export", "--moodle", sheet)
    assert "your own sheet" in refusal(
        root, "class", "export", "--canvas", sheet, "--output", sheet
    )
    uneven = save(root / "m.csv", b"Identifier,Full name,Grade,Maximum Grade\nP 21,Li Wei,,n/a\n")
    assert "the same number" in refusal(root, "class", "export", "--moodle", uneven)
    workbook = zip_of(root / "marks.xlsx", {"sheet.xml": b"<x/>"})
    assert "saved as CSV" in refusal(root, "class", "export", "--canvas", workbook)
    looplab(root, "class", "export", "--canvas", sheet, "--column", "week 2", "--output", "out.csv")
    assert (root / "out.csv").read_bytes().endswith(b"Ada,11,A,8.25\r\n")


def test_an_excused_student_stays_excused(root):
    sheet = [list(row) for row in CANVAS]
    sheet[3][5] = "EX"
    rows, said = export(root, "canvas", sheet)
    assert ada(rows) is None
    assert "lovelaceada_11: excused in the sheet" in said


@pytest.mark.parametrize("title", ["Lab 90", "Tiny", "90-tiny", "Lab: tiny", "Loop lab 090"])
def test_a_quiz_on_the_same_topic_is_not_overwritten(title, root):
    sheet = [["Student", "ID", "Section", "Quiz: tiny (1)"], ["Ada", "11", "A", "3"]]
    rows, _ = export(root, "canvas", [[*sheet[0], f"{title} (2)"], [*sheet[1], ""]])
    assert [row[3:] for row in rows] == [[f"{title} (2)"], ["8.25"]]


@pytest.mark.parametrize("titles", ["Quiz: tiny (1),Essay (2)", "Tiny (1),Lab 90 (2)"])
def test_a_column_is_not_guessed(titles, root):
    sheet = save(root / "two.csv", f"Student,ID,Section,{titles}\nAda,11,A,3,3\n".encode())
    assert "--column" in refusal(root, "class", "export", "--canvas", sheet)


def test_a_moodle_groups_mark_goes_to_its_members(new_class, right, blank, grade):
    root = new_class()
    files = {
        f"Pair {name}_assignsubmission_file/{F}": book
        for name, book in [("A_1", right()), ("B_2", blank()), ("gone_4", right())]
    }
    grade(root, TINY, zip_of(root.parent / "d.zip", files))
    sheet = [["ID", "Name", "Gruppe", "Bewertung", "Bestwertung"]] + [
        [f"Teilnehmer/in{n}", f"Student {n}", f"Pair {group}", "", "9"]
        for n, group in enumerate("BAAC", 1)
    ]
    rows, said = export(root, "moodle", sheet)
    assert [row[3] for row in rows[1:]] == ["0", "7", "7"]
    assert "pair_gone: unmatched" in said


@pytest.mark.parametrize("name", ["Ada Lovelace", "lovelaceada_11"])
def test_a_file_sent_by_other_means_stands_in_for_an_ungradable_one(name, new_class, right, grade):
    root = new_class()
    files = {"lovelaceada_11_1_lab.pdf": b"%PDF", f"{name}.ipynb": right()}
    grade(root, TINY, zip_of(root.parent / "d.zip", files))
    rows, said = export(root, "canvas", CANVAS)
    assert (ada(rows), "Lovelace, Ada: took the mark of" in said) == ("14", True)


def test_of_two_marks_for_one_row_the_instructor_chooses(new_class, right, blank, grade):
    root = new_class()
    files = {f"lovelaceada_11_1_{F}": right(), f"byronada_11_2_{F}": blank()}
    grade(root, TINY, zip_of(root.parent / "d.zip", files))
    rows, said = export(root, "canvas", CANVAS)
    assert (ada(rows), "could be byronada_11 and lovelaceada_11" in said) == (None, True)
    looplab(root, "class", "remove", "byronada_11")
    assert ada(export(root, "canvas", CANVAS)[0]) == "14"


def test_saving_the_source_withholds_marks_only_if_a_cell_changed(new_class, right, grade):
    root = new_class()
    grade(root, TINY, zip_of(root.parent / "d.zip", {f"lovelaceada_11_1_{F}": right()}))
    source = Book(path := root / "source" / TINY / F)
    source.document["metadata"]["language_info"] = {"name": "python", "version": "3.13.0"}
    save(path, source)
    assert ada(export(root, "canvas", CANVAS)[0]) == "14"
    source["check-negate"]["metadata"]["nbgrader"]["points"] = 5
    save(path, source)
    rows, said = export(root, "canvas", CANVAS)
    assert (ada(rows), "`looplab class grade 90` again: lovelaceada_11" in said) == (None, True)


def test_namesakes_are_told_apart_by_their_logins(root):
    twins = [["Li, Wei", f"2{n}", f"wli{n}", "A", "", "", "0"] for n in (5, 6)]
    _, said = export(root, "canvas", [*CANVAS, *twins])
    assert "Li, Wei (wli5)" in said.partition("No submission from")[2]
    looplab(root, "class", "roster", root / "sheet.csv")
    assert "liwei_26 (Wei Li, wli6)" in looplab(root, "class", "roster").stdout


def test_everyone_whose_written_answer_counts_as_0_is_named(root, monkeypatch):
    monkeypatch.setattr("autograder.classroom.reports.student_status.NAMED", 1)
    _, said = export(root, "canvas", CANVAS)
    assert "counted as 0: dropped_99, gh, li_wei_21" in said
