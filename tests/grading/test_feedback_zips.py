"""Feedback goes back through the platforms' bulk uploads, and export leads with what matters."""

import io
import re
import zipfile

import nbformat
import pytest
from bs4 import BeautifulSoup
from grading.kit import TINY, feedback, looplab, mark_by_hand, zip_of
from grading.platforms import canvas_sheet, in_moodle
from markdown_it import MarkdownIt

pytestmark = pytest.mark.usefixtures("remembered")

F = f"{TINY}.ipynb"
ESSAY = "It costs $5 and $6.\n\n    <script>x</script>\n\n# Done"


@pytest.fixture(scope="module")
def root(new_class, right, grade):
    root = new_class()
    files = {
        f"lovelaceada_LATE_11_900_{F}": right().put("written-question", ESSAY),
        "lovelaceada_LATE_11_950_notes.pdf": b"%PDF",
        "team_a7_12_901_work.zip": zip_of(root.parent / "w.zip", {F: right()}).read_bytes(),
        f"anon_x7Y2z_902_{F}": right(),
        f"held_13_903_{F}": right().put("answer-negate", "negate = lambda n: -n if n < 9 else 0"),
        f"quiz_zoe14_question_70_904_{F}": right(),
        in_moodle("Jean-Luc O'Brien", 21): right(),
        in_moodle("Li Wei", 22): b"%PDF",
        in_moodle("Default group", None): right(),
        f"emailed/{F}": right(),
    }
    grade(root, TINY, zip_of(root.parent / "d.zip", files))
    mark_by_hand(root, "lovelaceada_11", 1, "Well *argued*.")
    return root


def members(root, platform):
    with zipfile.ZipFile(root / "reports" / f"{TINY}-{platform}-feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def as_canvas_reads(name):
    """The user and the attachment, by the rule of `infer_comment_context_from_filename`."""
    parts = [part for part in name.split("_") if part != "LATE"]
    return tuple(parts[1:3] if parts[0] == "anon" else [p for p in parts if p.isdigit()][:2])


def test_canvas_gets_the_kind_of_file_that_each_student_sent(root):
    said = looplab(root, "class", "export", TINY).stdout
    files = {as_canvas_reads(name): data for name, data in members(root, "canvas").items()}
    assert set(files) == {("11", "900"), ("12", "901"), ("x7Y2z", "902")}
    with zipfile.ZipFile(io.BytesIO(files["12", "901"])) as archive:
        assert archive.read(f"{TINY}-feedback.html").decode() == feedback(root, "team_a7_12")
    nbformat.validate(notebook := nbformat.reads(files["11", "900"].decode(), as_version=4))
    shown, page = MarkdownIt().render(notebook.cells[0].source), feedback(root, "lovelaceada_11")
    shown, page = BeautifulSoup(shown, "html.parser"), BeautifulSoup(page, "html.parser")
    assert shown.get_text().replace("·", "").split() == page.body.get_text().split()
    assert "Well argued." in shown.get_text() and not shown.find("script")
    assert "from feedback/: default_group, emailed, quizzoe_14\n" in said


def test_moodle_finds_the_participant_second_and_the_plugin_next(root):
    looplab(root, "class", "export")
    files = {tuple(name.split("_", 4)[1:]): data for name, data in members(root, "moodle").items()}
    rest = ("assignsubmission", "file", f"{TINY}-feedback.html")
    pages = {("21", *rest): "jean-luc_o_brien", ("22", *rest): "li_wei"}
    assert files == {key: feedback(root, student).encode() for key, student in pages.items()}


def test_a_change_of_marks_sets_the_zips_aside(root):
    looplab(root, "class", "export", TINY)
    looplab(root, "class", "due", TINY, "none")
    assert [path.parent.name for path in root.glob("reports/**/*.zip")] == ["outdated"] * 2


def test_export_leads_with_what_needs_the_instructor(root):
    students = {user: f"S{user}, A" for user in range(124, 10, -1)}
    sheet = canvas_sheet(root.parent / "grades.csv", students, {"Tiny (1)": "9"})
    said = looplab(root, "class", "export", TINY, "--canvas", sheet).stdout
    first, _, rest = said.partition("\n\n")
    assert first.startswith("Needs you")
    assert "held_13: held" in first and "looplab class mark 90" in first
    assert re.search(r"No submission from 110: S124, A; .* and 100 more", rest)
    assert len(said.splitlines()) < 20
