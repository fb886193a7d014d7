"""Making a class, releasing a lab, and grading it more than once."""

import re
import subprocess
import sys
import zipfile

import nbformat
import pytest
from bs4 import BeautifulSoup
from grading.kit import (
    RIGHT,
    TINY,
    add_setting,
    auto_scores,
    feedback,
    gradebook,
    gradescope,
    hand_in,
    looplab,
    mark_by_hand,
    read_csv,
    refusal,
    report,
    save,
    zip_of,
)

from autograder.classroom.folder import ClassFolder
from course import catalog

pytestmark = pytest.mark.usefixtures("remembered")

FILE = f"{TINY}.ipynb"
WRONG = "def negate(n):\n    return n"


def contents(root):
    files = (path for path in root.rglob("*") if not path.is_relative_to(root / "backups"))
    return {path: path.read_bytes() for path in files if path.is_file()}


def test_init_adds_what_is_missing_and_overwrites_nothing(tmp_path):
    looplab(tmp_path, "class", "init", "class")
    root = tmp_path / "class"
    labs = [lab.name for lab in catalog.labs()]
    assert sorted(path.name for path in (root / "source").iterdir()) == labs
    assert not [*root.rglob("lesson.py"), *root.rglob("attempts.py")]
    save(root / "source" / labs[0] / "checks.py", b"# mine")
    save(root / "nbgrader_config.py", b"# mine")
    before = contents(root)
    (root / "source" / labs[1]).rename(tmp_path / "elsewhere")
    said = looplab(tmp_path, "class", "init", "class").stdout
    assert contents(root) == before
    assert "source: 1." in said
    assert "configure(c, __file__)" in said
    looplab(tmp_path, "class", "init", "another")
    assert ClassFolder.open(root).secret != ClassFolder.open(tmp_path / "another").secret


def test_a_newer_class_folder_is_refused(new_class):
    root = new_class()
    save(root / "looplab-class.json", b'{"format": 4}')
    for command in (["init", "."], ["release", TINY], ["export"]):
        assert "newer Loop Lab" in refusal(root, "class", *command)


def test_commands_name_what_is_wrong(new_class, tmp_path):
    root = new_class()
    grade = ["class", "grade", "--unconfined"]
    assert "not a class folder" in refusal(tmp_path, *grade, "03")
    assert "holds no lab" in refusal(tmp_path, "class", "init", "x", "--labs", tmp_path)
    assert "no lab '77'" in refusal(root, *grade, "77")
    assert "Nothing is handed in" in refusal(root, *grade, TINY)
    assert "no folder or zip" in refusal(root, *grade, TINY, "missing.zip")
    assert "no marks yet" in refusal(root, "class", "export")
    with ClassFolder.open(root).locked():
        assert "Another looplab command" in refusal(root, *grade, TINY)
    save(root / "gradebook.db", b"not a database" * 100)
    assert "gradebook.db is damaged" in refusal(root, *grade, TINY)


def test_a_release_holds_only_the_starter_and_what_it_needs(new_class):
    root = new_class()
    for name in ("lesson.py", "attempts.py", "class-secret.txt"):
        save(root / "source" / TINY / name, b"private")
    looplab(root / "source", "class", "release", "90")
    with zipfile.ZipFile(root / "release" / f"{TINY}.zip") as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
        assert names == {FILE, "checks.py", "glossary.md", "START-HERE.md", "my_agent.json"}
        notebook = archive.read(f"{TINY}/{FILE}").decode()
    assert re.findall(r"]\((.+?)\)", notebook) == ["glossary.md"]
    assert "YOUR CODE HERE" in notebook
    assert not any(word in notebook for word in ("sum([n, n])", "check_private", "Rubric"))


def test_a_regrade_keeps_manual_marks_and_no_stale_score(new_class, right, grade, tmp_path):
    root = new_class()
    first = {f"{who}_{n}_10_{FILE}": right() for n, who in enumerate(["ada", "bo", "cy", "di"])}
    grade(root, TINY, zip_of(tmp_path / "first.zip", first))
    for student in ("ada_0", "bo_1", "cy_2"):
        mark_by_hand(root, student, 1.5, "Well <put>")
    second = first | {
        f"bo_LATE_1_11_{TINY}-1.ipynb": right().fill(
            {"answer-negate": WRONG, "written-question": "?"}
        ),
    }
    del second[f"cy_2_10_{FILE}"]
    second["cy_2_12_lab.pdf"] = b"%PDF"
    said = grade(root, TINY, zip_of(tmp_path / "second.zip", second)).stdout
    assert "2 unchanged" in said
    rows = report(root)
    assert [rows[who]["score"] for who in rows] == ["7", "3", "", "7"]
    assert rows["bo_1"]["late"] == "yes"
    for note in ("late", "before this regrade was 7", "changed after you gave it", "resubmitted"):
        assert note in rows["bo_1"]["notes"]
    assert "before this regrade was 7" in rows["cy_2"]["notes"]
    assert set(auto_scores(root, "cy_2").values()) == {None}
    assert (root / "replaced" / "cy_2" / TINY / "1" / FILE).read_bytes() == right().data()
    assert "Well &lt;put&gt;" in feedback(root, "bo_1")
    del first[f"cy_2_10_{FILE}"]
    said = grade(root, TINY, zip_of(tmp_path / "first.zip", first)).stdout
    assert "4 unchanged" in said
    assert "bo_1: this download has an earlier upload, so the later one stays" in said

    hand_in(root, "di_3", right().put("answer-negate", WRONG))
    said = looplab(root, "class", "export").stdout
    assert "di_3: no mark for 90-tiny, the submission has changed" in said
    marks = [list(row.values())[1] for row in read_csv(root / "reports" / "marks.csv")]
    assert marks == ["8.5", "", "", ""]

    mark_by_hand(root, "bo_1", 1.5)  # the mark for his new written answer
    checks = root / "source" / TINY / "checks.py"
    save(checks, checks.read_bytes().replace(b'"negate", -1', b'"negate", 1'))
    assert "the lab has changed" in looplab(root, "class", "export").stdout
    grade(root, TINY)
    looplab(root, "class", "export")
    marks = [list(row.values())[1] for row in read_csv(root / "reports" / "marks.csv")]
    assert marks == ["4.5", "8.5", "", "7"]


def test_a_hand_mark_is_asked_for_again_when_only_a_helper_changed(new_class, right, grade):
    root = new_class()
    book = right().put("answer-negate", "def negate(n): return flip(n)")
    hand_in(root, "ada", book)
    grade(root, TINY)
    with gradebook(root) as marks:
        mark = marks.find_grade("negate", TINY, TINY, "ada")
        mark.manual_score, mark.needs_manual_grade = 1, False
        marks.db.commit()
    hand_in(root, "ada", book.add("def flip(n): return -n"))
    grade(root, TINY)
    assert "negate changed after you gave it 1" in report(root)["ada"]["notes"]
    assert "ada: no mark for 90-tiny, held" in looplab(root, "class", "export").stdout


def test_moodle_namesakes_never_share_a_row_in_silence(new_class, right, grade, tmp_path):
    root, other = new_class(), "01-one-call"
    for number in (1, 2):
        files = {f"Li Wei_{number}_assignsubmission_file/{FILE}": right()}
        grade(root, TINY, zip_of(tmp_path / "d.zip", files))
    blank = (catalog.LABS / other / f"{other}.ipynb").read_bytes()
    grade(
        root, other, zip_of(tmp_path / "d.zip", {"Li Wei_7_assignsubmission_file/x.ipynb": blank})
    )
    assert "two of one name may share one" in looplab(root, "class", "export").stdout
    students = [row["student"] for row in read_csv(root / "reports" / "marks.csv")]
    assert students == ["li_wei", "li_wei_2", "li_wei_7"]


def test_an_old_moodle_download_is_pointed_out(new_class, right, grade, tmp_path):
    root, name = new_class(), f"Ada_1_assignsubmission_file/{FILE}"
    said = [
        grade(root, TINY, zip_of(tmp_path / "d.zip", {name: right().add(f"# {version}")})).stdout
        for version in (1, 2, 1)
    ]
    assert ["is this the newest download?" in each for each in said] == [False, False, True]


@pytest.fixture(scope="module")
def graded(new_class, right, blank, grade, tiny):
    root = new_class()
    essay = "Doubling is multiplying by two, and <script>alert(1)</script> two twos are four."
    hand_in(root, "=ada", right().put("written-question", essay))
    hand_in(root, "bo", right().append("answer-double", "# mine").put("written-question", essay))
    hand_in(root, "cy", right().put("answer-negate", WRONG).add("raise ValueError('<b>bold')"))
    hand_in(root, "di", right().put("answer-negate", "def negate(n): return +n"))
    hand_in(root, "ed", (tiny / "solutions" / TINY / FILE).read_bytes())
    hand_in(root, "flo", blank())
    hand_in(root, "flo", b"def check(name): pass", "checks.py")
    for student, day in [("bo", "03"), ("cy", "01")]:
        hand_in(root, student, f"2026-03-{day} 12:00:00.000000 UTC".encode(), "timestamp.txt")
        hand_in(root, student, b"receipt", "submission_secret.txt")
    with gradebook(root) as book:
        book.update_or_create_assignment(TINY, duedate="2026-03-02 12:00:00 UTC")
    add_setting(root, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    grade(root, TINY)
    return root


def test_the_report_shows_rates_mistakes_and_copies(graded):
    page = BeautifulSoup((graded / "reports" / f"{TINY}.html").read_bytes(), "html.parser")

    def under(heading):
        return page.find("h2", string=heading).find_next(["table", "div"]).get_text(" ", strip=True)

    assert under("Students at each score") == "1 0 1 2 2 3 4 5 6 3 7"
    assert "negate 50% 3 passed, 2 failed, 1 not attempted" in under("Pass rate of each check")
    assert "2 students negate: case 1 of 1 failed" in under("Commonest mistakes")
    assert "flo 0 of 7" in under("Who needs attention")
    copies = under("Answers that are alike")
    assert "ed identical to the reference for double, quadruple, negate" in copies
    assert "bo code identical to that of =ada; written answer identical to that of =ada" in copies
    assert "cy" not in copies
    assert report(graded)["ed"]["score"] == "7"
    assert report(graded)["flo"]["notes"] == ""
    assert "identical" not in feedback(graded, "ed")


def test_students_text_stays_text(graded):
    assert "'=ada" in report(graded)
    for student in ("bo", "cy"):
        assert not BeautifulSoup(feedback(graded, student), "html.parser").find(["script", "b"])
    assert "&lt;b&gt;bold" in feedback(graded, "cy")
    assert "<script" not in (graded / "autograded/bo" / TINY / FILE).read_text(encoding="utf-8")


def test_the_autograded_notebook_reads_as_nbgraders_own(graded):
    from nbgrader.nbgraderformat import read
    from nbgrader.utils import determine_grade, is_grade

    notebook = read(str(graded / "autograded" / "cy" / TINY / FILE), 4)
    nbformat.validate(notebook)
    cells = {c.metadata.nbgrader.grade_id: c for c in notebook.cells if is_grade(c)}
    assert {name: determine_grade(c)[0] for name, c in cells.items()} == auto_scores(graded, "cy")
    assert cells["written-question"].source == RIGHT["written-question"]


def test_nbgraders_due_date_and_late_penalty_apply(graded):
    assert [row["late"] for row in report(graded).values()][:3] == ["", "yes", ""]
    assert "after a late penalty of 7" in feedback(graded, "bo")
    assert (graded / "feedback" / "bo" / TINY / "submission_secret.txt").read_bytes() == b"receipt"
    with gradebook(graded) as book:
        assert book.find_submission(TINY, "bo").late_submission_penalty == 7
        book.grant_extension(TINY, "bo", days=2)
    looplab(graded, "class", "export")
    assert list(read_csv(graded / "reports" / "marks.csv")[1].values()) == ["bo", "7"]


@pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs a shell script")
def test_the_gradescope_autograder_gives_the_same_scores(graded, tmp_path):
    results = gradescope(graded, tmp_path, (graded / "submitted/cy" / TINY / FILE).read_bytes())
    with zipfile.ZipFile(graded / "gradescope" / f"{TINY}.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert b"\nopenai==" in archive.read("requirements.txt")
        for text in (b"sum([n, n])", ClassFolder.open(graded).secret.encode()):
            holders = [name for name in archive.namelist() if text in archive.read(name)]
            assert holders == ["private/terms.json"]
    subprocess.run(["bash", "-n", tmp_path / "source" / "setup.sh"], check=True)
    scores = {test["name"]: test["score"] for test in results["tests"] if test["max_score"]}
    assert scores | {"written-question": None} == auto_scores(graded, "cy")
    assert results["score"] == 3
    assert set(results["tests"][0]) == {"name", "score", "max_score", "output", "visibility"}
