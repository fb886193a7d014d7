"""What pages and exports say once a student or the instructor has changed something."""

from datetime import datetime

import pytest
from bs4 import BeautifulSoup
from grading.kit import TINY, add_setting, feedback, hand_in, looplab, mark_by_hand, zip_of
from grading.platforms import canvas_sheet, column, uploaded

pytestmark = pytest.mark.usefixtures("remembered")

F = f"{TINY}.ipynb"
ONLY_AT_HOME = "def negate(n):\n    return -n if n < 9 else 0"


def page(root, student):
    return " ".join(BeautifulSoup(feedback(root, student), "html.parser").body.get_text().split())


def test_an_answer_with_no_credit_that_is_then_fixed(new_class, right, grade):
    root = new_class()
    hand_in(root, "ada", right().put("answer-negate", ONLY_AT_HOME))
    hand_in(root, "bo", right())
    grade(root, TINY)
    assert "could not confirm the pass. Your instructor will look at" in page(root, "ada")
    assert "numbers" not in page(root, "ada")
    for student in ("ada", "bo"):
        mark_by_hand(root, student, 0, cell="negate")
    looplab(root, "class", "export")
    assert "has looked at" in page(root, "ada")
    assert "will look" not in page(root, "ada")
    assert column(root / "reports/term.csv", "total (%)") == ["33.33", "33.33"]
    for student in ("ada", "bo"):
        hand_in(root, student, right().put("answer-negate", "def negate(n):\n    return n * -1"))
    assert "your mark of 0 is cleared: ada" in grade(root, TINY).stdout
    assert "PASS negate 4 of 4" in page(root, "ada")
    # His answer had passed, so the 0 was for something else, and the instructor must decide.
    assert "PASS negate to be marked, out of 4" in page(root, "bo")
    assert "changed this mark" not in page(root, "ada") + page(root, "bo")
    assert column(root / "reports/term.csv", "total (%)") == ["77.78", ""]
    assert "77.8%" in (root / "reports/term.html").read_text(encoding="utf-8")
    assert not (root / "reports/marks.csv").exists()
    mark_by_hand(root, "bo", 0, cell="negate")
    looplab(root, "class", "export", TINY)
    assert column(root / "reports/term.csv", "total (%)") == ["77.78", "33.33"]
    looplab(root, "class", "remove", "bo")
    assert not (root / "reports/term.csv").exists()


def test_lateness_when_canvas_gives_no_time(new_class, right, grade, tmp_path, monkeypatch):
    root, out = new_class(), f"reports/{TINY}-canvas.csv"
    add_setting(root, "c.LoopLab.late_percent_per_day = 10\nc.LoopLab.timezone = 'UTC'")
    names = {1: "Lovelace, Ada", 2: "Ek, Bo", 3: "Rao, Cy"}
    sheet = canvas_sheet(tmp_path / "s.csv", names, {"Lab 90 (1)": "9"})
    looplab(root, "class", "roster", sheet)
    looplab(root, "class", "due", TINY, "2026-03-02 17:00")
    looplab(root, "class", "due", TINY, "Mar 5 by 5pm", "--student", "u1")
    files = [f"lovelaceada_LATE_1_7_{F}", f"ekbo_LATE_2_8_{F}", f"rao_cy3_question_5_9_{F}"]
    download = zip_of(tmp_path / "d.zip", dict.fromkeys(files, right()))
    with monkeypatch.context() as patch:
        patch.setattr("autograder.classroom.intake.download.now", lambda: datetime(2026, 3, 4, 18))
        grade(root, TINY, download)
    grade(root, TINY, download)  # long after her extension has ended
    said = looplab(root, "class", "export", "--canvas", sheet).stdout
    assert (uploaded(root / out), said.count("needs the time")) == ({1: "7"}, 2)
    looplab(root, "class", "received", TINY, "u2", "Mar 3 at 9:12am")
    looplab(root, "class", "received", TINY, "u3", "Mar 2 at 9am")
    grade(root, TINY)
    looplab(root, "class", "export", "--canvas", sheet)
    assert uploaded(root / out) == {1: "7", 2: "6.1", 3: "7"}
