"""A whole term, through each platform's files, against totals that are worked out here."""

import random

import pytest
from grading.kit import (
    RIGHT,
    TINY,
    add_setting,
    feedback,
    gradebook,
    hand_in,
    looplab,
    mark_by_hand,
    read_csv,
    refusal,
    report,
    save,
    zip_of,
)
from grading.platforms import (
    as_lab,
    canvas_sheet,
    copy_lab,
    in_moodle,
    participant,
    table,
    uploaded,
    worksheet,
    write_csv,
)

pytestmark = pytest.mark.usefixtures("remembered")

F = f"{TINY}.ipynb"
WEIGHTS = {TINY: 0.5, "91-second": 1, "92-third": 3}
PEOPLE = [("Ada", "Lovelace"), ("Li", "Wei"), ("Li", "Wei"), ("राम", "Rao"), ("रीमा", "Rao")]
PEOPLE += [("Zoë", "O'Neil")]
LATE, EXTENDED, EMAILS, ABSENT = 0, 1, 3, 5
DUE, ON_TIME = "2026-03-02 17:00", "Monday, 2 March 2026, 4:59 PM"
TWO_DAYS_BEGUN = "Tuesday, 3 March 2026, 5:01 PM"


def cli(root, *arguments):
    return looplab(root, "class", *arguments).stdout


def term(root):
    cli(root, "export")
    return {row["student"]: row for row in read_csv(root / "reports" / "term.csv")}


@pytest.mark.parametrize("platform", ["canvas", "moodle"])
def test_every_total_is_the_sum_worked_out_apart(platform, new_class, right, grade, tmp_path):
    root, chance, expected, sheets = new_class(), random.Random(platform), {}, []
    add_setting(root, "c.LoopLab.late_percent_per_day = 10\nc.LoopLab.timezone = 'Asia/Tokyo'")
    add_setting(root, "c.LoopLab.weights = {'90': 0.5, '92-third': 3}")
    titles = {f"Lab {lab[:2]} ({lab[:2]})": "9.00" for lab in WEIGHTS}
    names = {100 + n: f"{last}, {first}" for n, (first, last) in enumerate(PEOPLE)}
    grades = canvas_sheet(tmp_path / "grades.csv", names, {"Essay (1)": "5", **titles})
    for lab in list(WEIGHTS)[1:]:
        copy_lab(root, lab)
    for week, lab in enumerate(WEIGHTS, 1):
        files, rows, emailed = {}, [], None
        for n, (first, last) in enumerate(PEOPLE):
            lost = chance.choice([None, "negate", "quadruple"])
            book = as_lab(right().put(f"answer-{lost}", "") if lost else right(), lab)
            late, absent = n in (LATE, EXTENDED) and week == 2, n == ABSENT and week > 1
            expected[n, lab] = None if absent else {None: 7, "negate": 3, "quadruple": 5}[lost]
            time = "-" if absent else TWO_DAYS_BEGUN if late else ON_TIME
            rows.append(
                participant(week * 50 - n, f"{first} {last}", f"u{100 + n}@x.org", time=time)
            )
            if n == EMAILS and week == 3:
                emailed, book = save(tmp_path / "my lab.ipynb", book), b"%PDF"
            if not absent and platform == "canvas":
                name = f"{last}{first}".lower().replace("'", "")
                files[f"{name}{'_LATE' * late}_{100 + n}_{week}_lab.ipynb"] = book
            elif not absent:
                files[in_moodle(f"{first} {last}".replace("'", ""), week * 50 - n, lab)] = book
        sheets += ["--moodle", worksheet(tmp_path / f"{lab}.csv", rows)]
        options = sheets[-2:] if platform == "moodle" else []
        if week == 1:
            assert "6 on the roster" in cli(root, "roster", options[1] if options else grades)
        cli(root, "due", lab, DUE)
        if week == 2:
            cli(root, "due", lab, "2026-03-04 09:00", "--student", f"u{100 + EXTENDED}")
        download = zip_of(tmp_path / "d.zip", files)
        said = grade(root, lab, download, *options).stdout
        if week == 2 and platform == "canvas":
            assert said.count("needs the time of submission") == 2
            for n in (LATE, EXTENDED):
                cli(root, "received", lab, f"u{100 + n}", TWO_DAYS_BEGUN)
            said = grade(root, lab).stdout
        assert said.count("late by 1 d 1 min, which costs 1.8") == (week == 2)
        if emailed:
            cli(root, "file", lab, "राम Rao", emailed, "--at", ON_TIME)
            grade(root, lab, download, *options)
        with gradebook(root) as book:
            ids = {s.lms_user_id or s.email[1:4]: s.id for s in book.students}
        for n in range(len(PEOPLE)):
            if expected[n, lab] is not None:
                mark_by_hand(
                    root, ids[str(100 + n)], written := chance.choice([0, 1.5, 2]), lab=lab
                )
                expected[n, lab] += written - (1.8 if (n, week) == (LATE, 2) else 0)
    grade(root, TINY, "--force")

    said = cli(root, "export", *(sheets if platform == "moodle" else ["--canvas", grades]))
    for week, lab in enumerate(WEIGHTS, 1):
        written = uploaded(root / f"reports/{lab}-{platform}.csv")
        numbers = [100 + n if platform == "canvas" else week * 50 - n for n in range(len(PEOPLE))]
        marks = [float(written[number]) if number in written else None for number in numbers]
        assert marks == pytest.approx([expected[n, lab] for n in range(len(PEOPLE))])
    rows = term(root)
    assert len(rows) == len(PEOPLE)
    for n, (first, last) in enumerate(PEOPLE):
        total = sum(w * (expected[n, lab] or 0) / 9 for lab, w in WEIGHTS.items()) / 4.5
        row = rows[ids[str(100 + n)]]
        assert float(row["total (%)"]) == pytest.approx(100 * total, abs=0.0051)
        assert row["name"] == f"{first} {last}"
        assert row["missing"] == "91-second; 92-third" * (n == ABSENT)
    assert ids[str(100 + ABSENT)] in said.partition("Falling behind:")[2]
    assert "my lab.ipynb" in feedback(root, ids[str(100 + EMAILS)], "92-third")
    assert "which costs 1.8" in (root / "reports/91-second.html").read_text(encoding="utf-8")


@pytest.fixture
def listed(new_class, tmp_path):
    root = new_class()
    rows = [["Name", "Email"], ["Ada Lovelace", "ada@x.org"], ["<b>Bo</b> Ek", "bo@x.org"]]
    cli(root, "roster", write_csv(tmp_path / "list.csv", rows))
    return root


def test_the_roster_names_students_whatever_their_folders_are_called(listed, right, grade):
    hand_in(listed, "ada", right())  # as nbgrader's exchange names her
    assert "Nothing handed in: b_bo_b_ek\n" in grade(listed, TINY).stdout
    with gradebook(listed) as book:
        names = {s.id: (s.first_name, s.last_name) for s in book.students}
    assert names == {
        "ada": ("Ada", "Lovelace"),
        "b_bo_b_ek": ("\u2039b\u203aBo\u2039/b\u203a", "Ek"),
    }
    assert "Feedback for Ada Lovelace" in feedback(listed, "ada")
    assert [row["total (%)"] for row in term(listed).values()] == ["77.78", "0"]
    cli(listed, "due", TINY, "excused", "--student", "bo@x.org")
    assert [(r["total (%)"], r["missing"]) for r in term(listed).values()] == [
        ("77.78", ""),
        ("", ""),
    ]


def test_a_mistaken_student_is_merged_or_removed_for_good(listed, right, blank, grade, tmp_path):
    files = {
        "final.ipynb": right(),
        "monday.ipynb": blank(),
        "bo.ipynb": right(),
        "b2.ipynb": right(),
    }
    download = zip_of(tmp_path / "d.zip", files)
    assert "merge or remove them: b2, final, monday" in grade(listed, TINY, download).stdout
    for student in ("final", "monday"):
        mark_by_hand(listed, student, 2, "Well put.")
    assert "Did you mean: ada_lovelace" in refusal(listed, "class", "merge", "final", "lovelace")
    assert "remove STUDENT --lab 90" in refusal(listed, "class", "merge", "b2", "bo")
    cli(listed, "merge", "final", "Ada Lovelace")
    cli(listed, "remove", "monday")
    cli(listed, "remove", "b2", "--lab", TINY)
    for _ in range(2):
        marks = {student: list(row.values())[3] for student, row in term(listed).items()}
        assert marks == {"ada_lovelace": "9", "b_bo_b_ek": "7"}
        assert "2 unchanged" in grade(listed, TINY, download).stdout
    assert "Well put." in feedback(listed, "ada_lovelace")
    archive = listed / "removed/monday" / TINY / "1"
    assert (archive / "submitted" / F).read_bytes() == blank().data()
    assert "Well put." in (archive / "marks.json").read_text(encoding="utf-8")


def test_an_emailed_file_is_checked_before_it_replaces_anything(listed, right, grade, tmp_path):
    good, bad = save(tmp_path / "a.ipynb", right()), save(tmp_path / "a.pdf", b"%PDF")
    cli(listed, "file", TINY, "ada", good)
    assert "a PDF" in refusal(listed, "class", "file", TINY, "ada", bad)
    assert "no student 'cy'" in refusal(listed, "class", "file", TINY, "cy", good)
    cli(listed, "file", TINY, "cy", good, "--new")
    cli(listed, "due", TINY, DUE)
    assert "--at" in refusal(listed, "class", "file", TINY, "bo", good)
    older = zip_of(tmp_path / "d.zip", {"ada.ipynb": right().put("answer-negate", "")})
    assert "the one that you filed stays" in grade(listed, TINY, older).stdout
    assert {who: row["score"] for who, row in report(listed).items()} == {
        "ada_lovelace": "7",
        "cy": "7",
    }


def test_grade_names_a_hand_mark_that_a_resubmission_made_stale(listed, right, grade):
    hand_in(listed, "ada", right())
    grade(listed, TINY)
    mark_by_hand(listed, "ada", 1.5)
    hand_in(listed, "ada", right().put("written-question", RIGHT["written-question"] + " Or not."))
    said = grade(listed, TINY).stdout
    assert "ada: held, since written-question changed after you gave it 1.5" in said
    assert "look at this answer again" in feedback(listed, "ada")
    assert term(listed)["ada"]["no mark yet"] == TINY
    mark_by_hand(listed, "ada", 1.5)
    assert term(listed)["ada"]["total (%)"] == "94.44"


def test_a_members_extension_is_their_groups(new_class, right, grade, tmp_path):
    root, download = new_class(), zip_of(tmp_path / "d.zip", {in_moodle("Team", 7): right()})
    add_setting(root, "c.LoopLab.late_percent_per_day = 10")
    cli(root, "due", TINY, DUE)
    rows = [
        participant(n, name, "", "Team", TWO_DAYS_BEGUN) for n, name in enumerate(["Ada", "Bo"])
    ]
    grade(root, TINY, download, "--moodle", worksheet(tmp_path / "w.csv", rows, without=()))
    for until, mark in [("2026-03-04 09:00", "7"), ("none", "5.2")]:
        cli(root, "due", TINY, until, "--student", "bo")
        assert [list(row.values())[3] for row in term(root).values()] == [mark, mark]


def test_a_moodle_time_is_never_that_of_another_file(new_class, right, grade, tmp_path):
    root, name = new_class(), in_moodle("Ada", 1)
    add_setting(root, "c.LoopLab.late_percent_per_day = 50")
    cli(root, "due", TINY, DUE)
    early = worksheet(tmp_path / "a.csv", [participant(1, "Ada", time=ON_TIME)])
    late = worksheet(
        tmp_path / "b.csv", [participant(1, "Ada", time="Montag, 2. März 2026, 17:01")]
    )
    for version, options, mark in [
        (1, [], ""),
        (1, ["--moodle", early], "7"),
        (2, ["--moodle", early], ""),
        (2, ["--moodle", late], "2.5"),
    ]:
        grade(root, TINY, zip_of(tmp_path / "d.zip", {name: right().add(f"# {version}")}), *options)
        cli(root, "export")
        assert table(root / "reports/marks.csv")[1] == ["ada", mark]


@pytest.mark.parametrize(
    ("when", "cause"),
    [("02/03/2026 17:00", "day first"), ("2026-03-02", "time of day"), ("17:00", "whole date")],
)
def test_a_time_that_is_in_doubt_is_refused(when, cause, listed):
    assert cause in refusal(listed, "class", "due", TINY, when)


@pytest.mark.parametrize(
    "setting",
    ["late_percent_per_day = 200", "weights = {'90': -1}", "timezone = 'Mars'", "wieghts = {}"],
)
def test_a_wrong_setting_is_refused(setting, listed):
    add_setting(listed, f"c.LoopLab.{setting}")
    assert f"c.LoopLab.{setting.split()[0]}" in refusal(listed, "class", "due", TINY)
