"""No mark lands on another student, in another column or on another scale."""

import io
import zipfile

import pytest
from grading.kit import (
    TINY,
    Book,
    feedback,
    gradebook,
    hand_in,
    looplab,
    mark_by_hand,
    nbgrader,
    refusal,
    report,
    save,
    zip_of,
)
from grading.platforms import (
    as_lab,
    canvas_sheet,
    column,
    copy_lab,
    in_moodle,
    participant,
    table,
    uploaded,
    worksheet,
    write_csv,
)

from autograder.classroom.gradebook.book import LabBook

pytestmark = pytest.mark.usefixtures("remembered")

F = f"{TINY}.ipynb"
LONG_ID = "10770000000012345"
MOODLE_OUT, CANVAS_OUT = f"reports/{TINY}-moodle.csv", f"reports/{TINY}-canvas.csv"


def marks(root):
    looplab(root, "class", "export")
    return {student: cells for student, *cells in table(root / "reports/marks.csv")[1:]}


@pytest.fixture(scope="module")
def canvas(new_class, right, grade):
    root = new_class()
    grade(root, TINY, zip_of(root.parent / "d.zip", {f"lovelaceada_{LONG_ID}_1_{F}": right()}))
    return root


@pytest.mark.parametrize(
    "title", ["Midterm essay", "Pre-lab 90 quiz", "Lab 90 quiz", "Lab 9", "Lab 90: Tools", "90"]
)
def test_only_the_labs_own_column_is_filled(title, canvas, tmp_path):
    students = {LONG_ID: "Lovelace, Ada"}
    alone = canvas_sheet(tmp_path / "a.csv", students, {f"{title} (1)": "9.00"})
    assert "--column" in refusal(canvas, "class", "export", "--canvas", alone)
    both = canvas_sheet(tmp_path / "b.csv", students, {f"{title} (1)": "9", "Lab 90 (2)": "9"})
    looplab(canvas, "class", "export", "--canvas", both)
    assert [row[4:] for row in table(canvas / CANVAS_OUT)] == [["Lab 90 (2)"], ["7"]]


def test_a_column_that_was_named_once_is_remembered(canvas, tmp_path):
    titles = {"Week 3 (71)": "9", "Week 4 (72)": "9"}
    sheet = canvas_sheet(tmp_path / "a.csv", {LONG_ID: "Lovelace, Ada"}, titles)
    for options in (["--column", "week 4"], []):
        looplab(canvas, "class", "export", "--canvas", sheet, *options)
        assert [row[4:] for row in table(canvas / CANVAS_OUT)] == [["Week 4 (72)"], ["7"]]


@pytest.mark.parametrize(
    ("possible", "mark"),
    [("1,000.00", "777.78"), ("1.000,00", "777,78"), ("1 000,00", "777,78"), ("1000", "777.78")],
)
def test_points_possible_in_any_spelling_and_an_id_of_any_length(possible, mark, canvas, tmp_path):
    students = {LONG_ID[:-1] + "4": "Byron, Ada", LONG_ID: "Lovelace, Ada"}
    sheet = canvas_sheet(tmp_path / "s.csv", students, {"Lab 90 (2)": possible})
    looplab(canvas, "class", "export", "--canvas", sheet)
    assert [(row[1], row[4]) for row in table(canvas / CANVAS_OUT)[1:]] == [(LONG_ID, mark)]


@pytest.mark.parametrize(
    ("user", "possible", "cause"),
    [
        (LONG_ID, "1,000", "two decimals"),
        (LONG_ID, "9 pts", "'9 pts'"),
        ("1.077E+16", "9", "rounded"),
    ],
)
def test_a_number_that_is_in_doubt_is_refused(user, possible, cause, canvas, tmp_path):
    sheet = canvas_sheet(tmp_path / "s.csv", {user: "Lovelace, Ada"}, {"Lab 90 (2)": possible})
    assert cause in refusal(canvas, "class", "export", "--canvas", sheet)


def test_a_group_gets_its_own_mark_and_no_other(new_class, right, blank, grade, tmp_path):
    root, three = new_class(), right().put("answer-negate", "")
    sent = {("Section 1 Team 2", 1): right(), ("Team AB", 2): three, ("Default group", 0): blank()}
    sent["Ramp;D", 3] = right().put("answer-quadruple", "")
    download = zip_of(tmp_path / "d.zip", {in_moodle(*who): book for who, book in sent.items()})
    groups = [
        "Section 2 Team 1",
        "Section 1 Team 2",
        "Team A/B",
        "Default group",
        "R&D",
        "Team A/B",
    ]
    rows = [participant(n, f"Student {n}", f"s{n}@x.org", g) for n, g in enumerate(groups, 1)]
    sheet = worksheet(tmp_path / "w.csv", rows, without=())
    for options in ([], ["--moodle", sheet]):
        said = grade(root, TINY, download, *options).stdout
        looplab(root, "class", "export", "--moodle", sheet)
        assert uploaded(root / MOODLE_OUT) == {2: "7", 3: "3", 4: "0", 5: "5", 6: "3"}
    assert "Nothing handed in: student_1\n" in said
    assert "Not on the roster" not in said
    assert [cells[0] for cells in marks(root).values()] == ["", "7", "3", "0", "5", "3"]


def test_a_groups_number_is_not_taken_for_a_participants(new_class, right, grade, tmp_path):
    root = new_class()
    grade(root, TINY, zip_of(tmp_path / "d.zip", {in_moodle("Team 1", 4): right()}))
    sheet = worksheet(tmp_path / "w.csv", [participant(4, "Ada", group="Renamed")], without=())
    assert "fits no submission" in refusal(root, "class", "export", "--moodle", sheet)


def test_blind_marking_goes_by_number_until_names_are_revealed(new_class, right, grade, tmp_path):
    root = new_class()
    download = zip_of(tmp_path / "d.zip", {in_moodle("Participant", 5): right()})
    rows = [participant(4, "Bo Ek", "bo@x.org"), participant(5, "Ada Lovelace", "ada@x.org")]
    blind = worksheet(tmp_path / "b.csv", rows, without=("Group", "Full name", "Email address"))
    grade(root, TINY, download, "--moodle", blind)
    mark_by_hand(root, "participant_5", 2)
    said = looplab(root, "class", "export", "--moodle", blind).stdout
    assert uploaded(root / MOODLE_OUT) == {5: "9"}
    assert "No submission from 1: Participant 4" in said
    grade(root, TINY, "--moodle", worksheet(tmp_path / "w.csv", rows))
    assert marks(root) == {"ada_lovelace": ["9"], "bo_ek": [""]}


@pytest.mark.parametrize("roster_first", [True, False])
def test_namesakes_keep_their_own_work_across_labs(roster_first, new_class, right, grade, tmp_path):
    root, other = new_class(), "91-other"
    copy_lab(root, other)
    sheets = {
        lab: worksheet(
            tmp_path / f"{lab}.csv",
            [participant(a, "Li Wei", "a@x.org"), participant(b, "Li Wei", "b@x.org")],
        )
        for lab, (a, b) in {TINY: (11, 12), other: (22, 21)}.items()
    }
    if roster_first:
        looplab(root, "class", "roster", sheets[TINY])
    for lab, number, book in [(TINY, 11, right()), (other, 21, right().put("answer-negate", ""))]:
        files = {in_moodle("Li Wei", number, lab): as_lab(book, lab)}
        said = grade(root, lab, zip_of(tmp_path / "d.zip", files)).stdout
        assert ("Not on the roster" in said) == roster_first
    mark_by_hand(root, "li_wei_21" if roster_first else "li_wei", 1, lab=other)
    assert "worksheet of 90-tiny" in refusal(
        root, "class", "export", "91", "--moodle", sheets[TINY]
    )
    for lab, sheet in sheets.items():
        if roster_first:
            grade(root, lab, "--moodle", sheet)
        else:
            looplab(root, "class", "export", lab, "--moodle", sheet)
    looplab(root, "class", "export")
    rows = [row[2:5] for row in table(root / "reports/term.csv")[1:]]
    assert sorted(rows) == [["a@x.org", "7", ""], ["b@x.org", "", "4"]]


@pytest.mark.parametrize(
    "names",
    [("रीमा", "राम"), ("j.smith", "jsmith"), ("a+b", "a&b"), ("x" * 60 + "1", "x" * 60 + "2")],
)
def test_a_late_file_of_anothers_takes_no_ones_place(
    names, new_class, right, blank, grade, tmp_path
):
    root, (hers, his) = new_class(), names
    grade(root, TINY, zip_of(tmp_path / "d.zip", {f"{hers}.ipynb": right()}))
    [her] = report(root)
    mark_by_hand(root, her, 2, "Hers.")
    for files in ({f"{his}.ipynb": blank()}, {f"{his}.ipynb": blank(), f"{hers}.ipynb": right()}):
        grade(root, TINY, zip_of(tmp_path / "d.zip", files))
        [him] = report(root).keys() - {her}
        assert marks(root) == {her: ["9"], him: ["0"]}
    assert "Hers." not in feedback(root, him)


def test_nbgraders_own_autograde_changes_no_mark(new_class, right, blank, grade):
    root, copy = new_class(), f"{TINY}-Copy1.ipynb"
    hand_in(root, "both", blank())
    for student in ("both", "renamed"):
        hand_in(root, student, right(), copy)
    hand_in(root, "stripped", right().strip())
    grade(root, TINY)
    mark_by_hand(root, "both", 1)
    before = marks(root)
    assert before == {"both": ["8"], "renamed": ["7"], "stripped": ["7"]}
    nbgrader(root, f"autograde {TINY} --force")
    assert marks(root) == before
    assert "changed this mark" not in feedback(root, "both")


@pytest.mark.filterwarnings("ignore:Object of type")  # nbgrader's own add_submission
def test_no_mark_leaves_while_gradebook_and_record_disagree(new_class, right, grade):
    root = new_class()
    hand_in(root, "ada", right())
    grade(root, TINY)
    hand_in(root, "crashed", right().strip())
    with gradebook(root) as book:
        book.find_grade("negate", TINY, TINY, "ada").auto_score = 0
        book.add_student("crashed")
        book.add_submission(TINY, "crashed")  # as far as nbgrader gets before it fails
    assert marks(root) == {"ada": [""], "crashed": [""]}
    assert "changed this mark" not in feedback(root, "ada")
    grade(root, TINY)
    assert marks(root) == {"ada": ["7"], "crashed": ["7"]}


def test_a_manual_mark_keeps_its_share_when_the_points_change(new_class, right, grade, monkeypatch):
    root = new_class()
    for student in ("ada", "bo"):
        hand_in(root, student, right())
    grade(root, TINY)
    mark_by_hand(root, "ada", 2)
    mark_by_hand(root, "bo", 0.5)
    source = Book(path := root / "source" / TINY / F)
    save(path, source.put("written-question", "Another rubric.").put("That is all", "The end."))
    assert marks(root) == {"ada": ["9"], "bo": ["7.5"]}
    source["written-question"]["metadata"]["nbgrader"]["points"] = 6
    save(path, source)
    looplab(root, "class", "release", TINY)
    assert marks(root) == {"ada": [""], "bo": [""]}
    assert "nothing that you need to do" in feedback(root, "ada")
    with monkeypatch.context() as patch:
        patch.setattr(LabBook, "enter", lambda *_: open(root))  # noqa: PTH123, SIM115
        refusal(root, "class", "grade", TINY, "--unconfined", "--jobs", 1)
    assert "went from 2 points to 6, and your mark was scaled: bo" in grade(root, TINY).stdout
    grade(root, TINY, "--force")
    assert marks(root) == {"ada": ["13"], "bo": ["8.5"]}


def test_a_worksheets_comments_are_not_sent_back(new_class, right, grade, tmp_path):
    root = new_class()
    grade(root, TINY, zip_of(tmp_path / "d.zip", {in_moodle("Ada", 1): right()}))
    comments = ["- clear answer", "x" * 200_000]
    rows = [participant(n, name, comment=comments[n - 1]) for n, name in [(1, "Ada"), (2, "Bo")]]
    looplab(root, "class", "export", "--moodle", worksheet(tmp_path / "w.csv", rows))
    assert "Feedback comments" not in table(root / MOODLE_OUT)[0]
    assert uploaded(root / MOODLE_OUT) == {1: "7"}


def test_a_grade_column_in_another_language_is_not_guessed(new_class, right, grade, tmp_path):
    root = new_class()
    grade(root, TINY, zip_of(tmp_path / "d.zip", {in_moodle("Ada", 1): right()}))
    header = ["ID", "Name", "Status", "Bewertung", "Bestwertung", "Änderbar", "Text", "Kommentar"]
    sheet = write_csv(tmp_path / "w.csv", [header, ["Nr. 1", "Ada", "Da", "", "18", "Ja", "", "5"]])
    assert "--column" in refusal(root, "class", "export", "--moodle", sheet)
    looplab(root, "class", "export", "--moodle", sheet, "--column", "Bewertung")
    assert table(root / MOODLE_OUT)[1][3:] == ["14", "18"]


def test_a_zip_in_a_students_zip_is_opened(new_class, right, grade, tmp_path):
    def wrapped(times):
        name, data = F, right().data()
        for _ in range(times):
            with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
                archive.writestr(name, data)
            name, data = "work.zip", buffer.getvalue()
        return data

    root = new_class()
    files = {"ada_1_5_work.zip": wrapped(2), "bo_2_6_work.zip": wrapped(9)}
    said = grade(root, TINY, zip_of(tmp_path / "d.zip", files)).stdout
    assert [row["score"] for row in report(root).values()] == ["7", ""]
    assert "zips 3 deep" in said


def test_points_changed_in_the_checks_alone_are_pointed_out(new_class, right, grade):
    root = new_class()
    hand_in(root, "ada", right())
    checks = root / "source" / TINY / "checks.py"
    again = 'lab.exercise("negate", points=6, hints=[]).case("any")(lambda trial: None)\n'
    save(checks, checks.read_bytes() + again.encode())
    said = grade(root, TINY).stdout
    assert "negate is marked out of 4" in said
    assert "checks.py has points=6" in said
    source = Book(path := checks.with_name(f"{TINY}.ipynb"))
    source["check-negate"]["metadata"]["nbgrader"]["points"] = 6
    save(path, source)
    assert "checks.py" not in grade(root, TINY).stdout
    assert marks(root) == {"ada": ["9"]}


def test_one_number_in_common_does_not_mix_up_two_worksheets(new_class, right, grade, tmp_path):
    root, other, sheets = new_class(), "91-other", []
    copy_lab(root, other)
    for lab, numbers, book in [(TINY, (1, 2), right()), (other, (1, 3), right().delete("def neg"))]:
        people = list(zip(numbers, ("Ada Lovelace", "Bo Ek"), strict=True))
        sheets += [
            "--moodle",
            worksheet(tmp_path / f"{lab}.csv", [participant(*p) for p in people]),
        ]
        files = {in_moodle(name, number, lab): as_lab(book, lab) for number, name in people}
        grade(root, lab, zip_of(tmp_path / "d.zip", files), *sheets[-2:])
    for command in (["export"], ["grade", "--unconfined"]):
        assert f"worksheet of {other}" in refusal(root, "class", *command, TINY, *sheets[-2:])
    looplab(root, "class", "export", *sheets)
    assert column(root / MOODLE_OUT, "Grade") == ["7", "7"]
    assert column(root / f"reports/{other}-moodle.csv", "Grade") == ["3", "3"]
