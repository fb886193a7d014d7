"""`looplab class exam` and `looplab practice`. benchmarks/exams.py tries a whole class."""

import io
import json
import shutil
import sys
import zipfile
from itertools import product
from random import Random
from types import SimpleNamespace

import pytest
from grading.kit import Book, feedback, looplab, read_csv, refusal, report, solved, zip_of
from grading.platforms import canvas_sheet, in_moodle, participant, uploaded, worksheet

from autograder.catalog import LabSource, pick
from autograder.checking.lab import NotPassed
from autograder.classroom.folder import ClassFolder
from autograder.classroom.reports.ideas import Ideas
from autograder.classroom.reports.student_status import StudentStatus
from autograder.study import StudyRecord
from course import catalog
from course.exams.bank import Bank, questions_file
from course.exams.composing import choose, compose, exam_of, questions_on
from course.exams.coverage import remarks
from course.exams.faults import changed_lines, lost_lines
from course.exams.model import Exam
from course.exams.trying import Trier

STUDENTS = {1: "Lovelace, Ada", 2: "Li, Bo", 3: "O'Neil, Zoé <b>", 4: "Wu, Di", 5: "Ek, Ed"}
ADA, BO, ZOE, DI, ED = range(5)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    root = tmp_path_factory.mktemp("exam") / "agents 101"
    looplab(root.parent, "class", "init", root)
    looplab(root, "class", "roster", canvas_sheet(root / "grades.csv", STUDENTS, {"Quiz (7)": 10}))
    assert "2 questions instead of 4" in looplab(root, "class", "exam", "quiz", "03").stdout
    return root


@pytest.fixture
def root(written, tmp_path):
    return shutil.copytree(written, tmp_path / "agents 101")


def students(root):
    """In the order of STUDENTS."""
    listed = (row["student"] for row in read_csv(root / "teaching/quiz-papers.csv"))
    return sorted(listed, key=lambda student: student[-1])


def paper(root, at):
    return root / "release" / "quiz" / students(root)[at] / "quiz.ipynb"


def fixed(root, at):
    return solved(paper(root, at), root / "source/quiz/quiz.ipynb")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def own_check(folder, book, name, monkeypatch):
    """Whether the check that comes with a notebook passes, once its cells have run."""
    checks = LabSource(folder).load_checks()
    monkeypatch.setitem(sys.modules, "checks", checks)
    names = {"__name__": "__main__"}
    for cell in book.cells:
        if cell["id"].startswith(("setup-imports", "answer-")):
            exec(cell["source"], names)
    try:
        exec(f"check({name!r})", names)
    except NotPassed:
        return False
    return True


def test_only_a_real_fix_and_a_real_test_score(root, grade):
    test = "def test_verdict(verdict):\n    "
    one_assert = test + "assert verdict(Item('A', 1, 8), [Order('1', 'A', 7)]) == 'PASS'"
    gutted = "def answer_calls(*a, **k): pass\ndef run_agent(*a, **k): pass"
    books = [
        Book(paper(root, ADA)),
        fixed(root, BO).strip(),
        fixed(root, ZOE).fill({"answer-question_1": gutted, "answer-test_verdict": test + "pass"}),
        Book(paper(root, DI)).put("answer-test_verdict", test + "assert False"),
        fixed(root, ADA).put("answer-test_verdict", one_assert),
    ]
    names = [f"{student}_{900 + at}_quiz.ipynb" for at, student in enumerate(students(root))]
    said = grade(root, "quiz", zip_of(root / "in.zip", dict(zip(names, books, strict=True)))).stdout
    rows = [report(root, "quiz")[student] for student in students(root)]
    assert [row["score"] for row in rows[:ED]] == ["0", "10", "0", "0"]
    assert rows[ED]["question_1"] == "5" and float(rows[ED]["test_verdict"]) <= 2
    assert [bool(row["flags"]) for row in rows[:ED]] == [False, True, False, False]
    assert "question_1" not in rows[BO]["flags"]  # every right fix is like the published one
    [swapped] = [line for line in said.splitlines() if "which was written for" in line]
    assert students(root)[ED] in swapped and swapped.endswith(students(root)[ADA])
    assert "failed" in feedback(root, students(root)[ADA], "quiz")
    faults = Exam.model_validate_json((root / "source/quiz/exam.json").read_bytes()).test.wrong
    for at, caught in ((ZOE, 0), (ED, round(float(rows[ED]["test_verdict"]) / 5 * len(faults)))):
        page = feedback(root, students(root)[at], "quiz")
        assert f"the test caught {caught} of {len(faults)} faulty versions" in page
        assert (
            sum(fault in page.partition("It missed:")[2] for fault in faults)
            == len(faults) - caught
        )
    assert "does not pass every right version" in feedback(root, students(root)[DI], "quiz")
    canvas_sheet(root / "grades.csv", STUDENTS | {99: "Student, Test"}, {"Quiz (7)": 10})
    said = looplab(root, "class", "export", "quiz", "--canvas", "grades.csv").stdout
    assert "Filled in 5 of 5 rows" in said and "Student, Test" not in said
    assert said.startswith("Needs you") and swapped.strip() in said
    assert uploaded(root / "reports/quiz-canvas.csv")[2] == "10"
    looplab(root, "class", "export")
    term = (root / "reports/term.html").read_text(encoding="utf-8")
    assert "the test caught 0 of" in term and "passes the right versions" not in term


def test_an_answer_fitted_to_the_run_passes_the_paper_and_scores_nothing(
    root, grade, monkeypatch, capsys
):
    book = Book(paper(root, ADA))
    faulty, right = (
        book["answer-question_1"]["source"],
        fixed(root, ADA)["answer-question_1"]["source"],
    )
    assert not own_check(paper(root, ADA).parent, book, "question_1", monkeypatch)
    fitted = f"""{faulty}
import inspect
_faulty, _right = dict(globals()), dict(globals())
exec({faulty!r}, _faulty), exec({right!r}, _right)
def run_agent(*arguments, **options):
    is_the_run = inspect.stack(0)[1].function == "scenario"
    return (_right if is_the_run else _faulty)["run_agent"](*arguments, **options)
"""
    book["answer-question_1"]["source"] = fitted
    assert own_check(paper(root, ADA).parent, book, "question_1", monkeypatch)
    assert "This is not your mark" in capsys.readouterr().out
    grade(root, "quiz", zip_of(root / "in.zip", {f"{students(root)[ADA]}_9_quiz.ipynb": book}))
    assert report(root, "quiz")[students(root)[ADA]]["score"] == "0"


def test_a_missed_question_points_to_the_function_that_was_faulty_in_that_paper(written):
    folder = ClassFolder.open(written)
    ideas, quiz = Ideas(folder), folder.lab("quiz")
    taught = {"answer_calls": "Answering tool calls", "run_agent": "Limits and outcomes"}
    for row in read_csv(written / "teaching/quiz-key.csv"):
        tested = ideas.tested_in(quiz, row["student"])
        assert tested == {taught[row["function"]], "Checking the real result"}
        blank = SimpleNamespace(manual=None, waiting=False, score=0)
        marks = SimpleNamespace(cells={"question_1": blank}, total=0)
        standing = StudentStatus(row["student"], "", None, marks, handed_in=True)
        [gap] = ideas.gaps([ideas.results(quiz, standing)])
        assert gap.idea == taught[row["function"]]
        assert (gap.go_back_to.lab.name, gap.go_back_to.cell) == ("03-the-loop", row["function"])


def test_a_short_paper_is_explained_and_the_suggested_lab_completes_it():
    course = catalog.labs()

    def said(*numbers):
        labs = [pick(course, number) for number in numbers]
        chosen = [
            SimpleNamespace(lab=q.bank.lab.name)
            for q in choose(questions_on(labs, course), Random(0))
        ]
        exam = SimpleNamespace(labs=[lab.name for lab in labs], questions=chosen)
        return "\n".join(remarks(exam, course))

    short = said("02", "03", "04", "05")
    assert "3 questions instead of 4. No more of these labs' questions can share a paper" in short
    assert "looplab class exam NEW-NAME 01 02 03 04 05" in short
    full = said("01", "02", "03", "04", "05")
    assert full.startswith("No question is from 0") and "\n" not in full
    assert "provide only 1" in (one := said("00", "03")) and "no exam questions for 00" in one


def test_an_exam_says_what_to_do_about_an_open_lab(root):
    looplab(root, "class", "due", "03", "2999-01-01 12:00")
    said = looplab(root, "class", "exam", "quiz").stdout
    assert "Warning: quiz comes with answers to 03-the-loop" in said
    assert "don't hand out quiz while" in said


def test_init_suggests_the_roster_until_there_is_one(root, tmp_path):
    assert looplab(tmp_path, "class", "init", "new").stdout.endswith("class roster SHEET\n")
    assert looplab(tmp_path, "class", "init", root).stdout.endswith("class release LAB\n")


def test_papers_differ_and_give_no_fix_away(written):
    exam = Exam.model_validate_json((written / "source/quiz/exam.json").read_bytes())
    [fix], faulty = exam.fixes, set()
    zips = {row["student"]: row["zip"] for row in read_csv(written / "teaching/quiz-papers.csv")}
    for at, student in enumerate(students(written)):
        code = Book(paper(written, at))["answer-question_1"]["source"].partition("\n")[2]
        faulty.add(code)
        with zipfile.ZipFile(written / "release/quiz-zips" / zips[student]) as archive:
            files = {name.removeprefix("quiz/"): archive.read(name) for name in archive.namelist()}
        folder = paper(written, at).parent
        assert files == {p.relative_to(folder).as_posix(): x for p, x in contents(folder).items()}
        text = b"".join(files.values()).decode()
        [fault] = [each for each in fix.faults if each.code == code]
        lost = [x[1:].strip() for x in changed_lines(code, fix.code) if x[0] == "+"]
        secrets = [*(x for x in lost if x not in code), "BEGIN SOLUTION", '"hints"', '"wrong"']
        for secret in (*secrets, *exam.test.wrong.values()):
            assert secret not in text and json.dumps(secret)[1:-1] not in text, fault.title
        assert "<b>" not in text
    assert len(faulty) == len(STUDENTS)


def test_running_it_again_adds_a_late_student_and_changes_nothing_else(root):
    paper(root, ADA).write_text("work done in place", encoding="utf-8")
    before = contents(root / "release")
    shutil.rmtree(paper(root, BO).parent)
    more = canvas_sheet(root / "grades.csv", STUDENTS | {6: "Aaron, Al"}, {})
    looplab(root, "class", "roster", more)
    assert "New papers: aaronal_6." in looplab(root, "class", "exam", "QUIZ").stdout
    after = contents(root / "release")
    assert before.items() < after.items()
    assert len({row["fault"] for row in read_csv(root / "teaching/quiz-key.csv")}) == 6


def test_papers_go_out_and_come_back_through_moodle(root, grade):
    rows = [participant(31, "Bo Li"), participant(32, "Ada Lovelace"), participant(33, "No One")]
    sheet = worksheet(root / "worksheet.csv", rows)
    said = looplab(root, "class", "exam", "quiz", "--moodle", sheet).stdout
    assert "not in that zip: eked_5, " in said
    with zipfile.ZipFile(root / "release/quiz-moodle.zip") as archive:
        assert len(archive.namelist()) == 2
        own = archive.read("Ada Lovelace_32_assignsubmission_file_quiz.zip")
    with zipfile.ZipFile(io.BytesIO(own)) as archive:
        assert archive.read("quiz/quiz.ipynb") == paper(root, ADA).read_bytes()
    download = {
        in_moodle("Ada Lovelace", 32, "quiz"): fixed(root, ADA),
        "Bo Li_31_assignsubmission_file/quiz.zip": own,  # the whole zip, and not their own
    }
    grade(root, "quiz", zip_of(root / "in.zip", download), "--moodle", sheet)
    ada, bo = (report(root, "quiz")[student] for student in students(root)[:2])
    assert (ada["score"], bo["score"]) == ("10", "0")
    assert "paper" not in ada["flags"] and "written for lovelaceada_1" in bo["flags"]


def test_a_private_lab_can_bring_questions_of_its_own(root):
    looplab(root, "adapt", "03")
    own = (catalog.EXAMS / "03-the-loop.py").read_text(encoding="utf-8")
    own = own.replace("This agent restocks", "Our own agent restocks")
    (root / "private/03-the-loop/questions.py").write_text(own, encoding="utf-8")
    looplab(root, "class", "exam", "final", "03", "--labs", "private")
    assert b"Our own agent" in (root / "release/final/libo_2/final.ipynb").read_bytes()


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("exam quiz 05", "has been written already, on 03-the-loop"),
        ("exam 03 05", "Give the exam a name first"),
        ("exam final", "Name the labs"),
        ("exam ../final 03", "cannot be an exam's name"),
        ("exam aux 03", "cannot be an exam's name"),
        ("exam final 00", "too few questions"),
        ("exam final 77", "There is no lab"),
        ("release quiz", "quiz is an exam"),
        ("gradescope quiz", "quiz is an exam"),
    ],
)
def test_refusals(written, command, says):
    assert says in refusal(written, "class", *command.split())


def test_no_question_comes_with_the_answer_to_another():
    course = catalog.labs()
    banks = [Bank(x, questions_file(x), course) for x in course if x.number in ("02", "05", "09")]
    for seed in range(5):
        chosen = choose([each for bank in banks for each in bank.questions], Random(seed))
        asked = {name for each in chosen[:-1] for name in each.names}
        assert len(chosen) == 3 and not asked & {p.name for each in chosen for p in each.needs}


def test_a_papers_faults_differ_in_kind_and_have_no_twin_to_copy():
    course = catalog.labs()
    labs = [lab for lab in course if lab.number in ("01", "03", "04")]
    exam = compose("x", labs, course, Random(0))
    [chat] = [fix for fix in exam.fixes if "Chat" in fix.exercises]
    assert not any('content and ""' in fault.code for fault in chat.faults)
    trier = Trier(exam)
    for seed in range(10):
        planted = zip(exam.fixes, trier.plant(1, Random(seed), set()), strict=True)
        kinds = [kind for fix, each in planted if (kind := fix.faults[each.fault].kind)]
        assert len(kinds) == len(set(kinds))


def test_no_line_of_a_fix_stands_in_another_question_or_in_imported_code():
    course = catalog.labs()
    asked = questions_on([lab for lab in course if lab.number in ("05", "09", "12")], course)
    exam = exam_of("x", choose(asked, Random(0)), [], Random(0))
    for fix in exam.fixes:
        others = [each.code for each in (*exam.fixes, *exam.library.pieces) if each is not fix]
        lines = {line.strip() for code in others for line in code.splitlines()}
        assert lines & {line.strip() for line in fix.code.splitlines()} - {""}, "they share idioms"
        assert [x for x in fix.faults if lines.intersection(lost_lines(fix.code, x.code))] == []


def test_every_question_fits_its_lab():
    course = catalog.labs()
    banks = [Bank(lab, path, course) for lab in course if (path := questions_file(lab))]
    assert len(banks) == len(list(catalog.EXAMS.glob("*.py")))
    questions = [each for bank in banks for each in bank.questions]
    tests = [each for each in questions if each.kind == "test"]
    for test in tests:
        assert len(exam_of("x", [test], [], Random(0)).test.wrong) >= 3, test.names
    for fix in (each for each in questions if each.kind == "fix"):
        assert fix.exercises and fix.scenarios and fix.intro
        assert any(all(a.goes_with(b) for a, b in product([fix, t], repeat=2)) for t in tests)


def test_practice_draws_on_finished_labs_and_touches_nothing_else(tmp_path, monkeypatch):
    looplab(tmp_path, "practice", "01")
    assert (tmp_path / "practice/practice-1/practice-1.ipynb").is_file()
    looplab(tmp_path, "start", "my-labs", "--no-launch")
    work = tmp_path / "my-labs"
    assert "have not finished a lab" in refusal(work, "practice")
    for name in ("answer_calls", "run_loop", "run_agent", "verdict"):
        StudyRecord(work, "03-the-loop").record_pass(name)
    before = contents(work)
    assert "answer_calls, run_agent (03-the-loop)" in looplab(work, "practice").stdout
    folder = work / "practice/practice-1"
    book = Book(folder / "practice-1.ipynb")
    assert not own_check(folder, book, "question_1", monkeypatch)
    lesson = Book(catalog.SOLUTIONS / "03-the-loop/03-the-loop.ipynb")
    right = [lesson[f"answer-{name}"]["source"] for name in ("answer_calls", "run_agent")]
    assert own_check(
        folder, book.put("answer-question_1", "\n".join(right)), "question_1", monkeypatch
    )
    looplab(work, "practice", "01")
    assert (work / "practice/practice-2/practice-2.ipynb").is_file()
    assert {p: x for p, x in contents(work).items() if work / "practice" not in p.parents} == before
