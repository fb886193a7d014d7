"""A class in format 1 opens whole.

class-format-1.tar.xz is a class of the tiny lab that release 0.1.0 made, graded and exported, with
manual marks, comments and extra credit entered before the export.
"""

import json
import tarfile
from pathlib import Path

import pytest
from grading.kit import TINY, feedback, gradebook, looplab, refusal, report, save

from autograder.classroom import migration
from autograder.classroom.backups import state
from autograder.classroom.folder import ClassFolder
from autograder.storage import write_whole

pytestmark = pytest.mark.usefixtures("remembered")


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("class-format-1.tar.xz")) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def exported(root):
    return [(root / "reports" / name).read_bytes() for name in ("marks.csv", f"{TINY}.csv")]


def version(root):
    return json.loads((root / "looplab-class.json").read_bytes())["format"]


def by_hand(root):
    with gradebook(root) as book:
        notebooks = book.notebook_submissions(TINY, TINY)
        return {
            (each.student.id, grade.name): (
                grade.manual_score,
                grade.extra_credit,
                grade.needs_manual_grade,
            )
            for each in notebooks
            for grade in each.grades
            if grade.manual_score is not None
        }


def test_it_exports_the_same_marks_before_any_regrade(old):
    before = exported(old)
    assert b"ada_1,9\r\nbo_2,6\r\ncy_3,3\r\ndi_4,0\r\ned_5,\r\nflo_6,3" in before[0]
    assert version(old) == 1
    assert "changed" not in looplab(old, "class", "export").stdout
    assert (exported(old), version(old)) == (before, 3)
    page = feedback(old, "bo_2")
    assert "Expected the result for 3 to be -3" in page
    assert "Only the sign is missing." in page
    folder = ClassFolder.open(old)
    verdict = folder.student_files("bo_2", folder.lab(TINY)).record.verdicts[-1]
    assert (verdict.id, verdict.status, verdict.case) == ("negate", "failed", "a number")


def test_it_regrades_with_manual_marks_intact_and_not_reported_as_changed(old, grade):
    marks, manual = exported(old)[0], by_hand(old)
    assert (manual["ada_1", "double"], len(manual)) == ((1, 0.5, False), 4)
    said = grade(old, TINY).stdout
    assert "unchanged" not in said
    # The release gave a silent 0 for an answer that passed only on the public numbers.
    assert "cy_3: held, since negate is unconfirmed" in said
    marks = marks.replace(b"cy_3,3", b"cy_3,")
    assert "changed" not in looplab(old, "class", "export").stdout
    assert (exported(old)[0], by_hand(old)) == (marks, manual)
    notes = " ".join(row["notes"] for row in report(old).values())
    assert "changed" not in notes
    assert "before this regrade" not in notes
    assert "Well put." in feedback(old, "ada_1")


@pytest.mark.parametrize("writes", range(7))
def test_a_migration_that_is_cut_short_loses_nothing(writes, old, monkeypatch):
    before = exported(old)
    originals = {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}
    left = iter(range(writes))

    def write_or_crash(path, content):
        if next(left, None) is None:
            raise OSError("The disk is full")
        write_whole(path, content)

    with monkeypatch.context() as patch:
        for module in (migration, state):
            patch.setattr(module, "write_whole", write_or_crash)
        assert "disk is full" in refusal(old, "class", "export")
    assert {path: path.read_bytes() for path in originals} == originals
    looplab(old, "class", "export")
    assert exported(old) == before


def test_blame_becomes_data_and_a_damaged_record_costs_no_other(old):
    results = old / ".looplab" / TINY / "results"
    record = json.loads((results / "flo_6.json").read_bytes())
    record["results"][-1]["message"] = message = (
        "negate: case 2 of 3 failed: a number (seed (1))\n\n"
        "This exercise builds on `double` and `quadruple`, which do not pass yet. "
        "Mend those first: your code here may be right.\n\nExpected 3.\n\nA trace.\n\nMore."
    )
    save(results / "flo_6.json", json.dumps(record).encode())
    save(results / "bo_2.json", b"[cut sh")
    folder = ClassFolder.open(old)
    verdict = folder.student_files("flo_6", folder.lab(TINY)).record.verdicts[-1]
    assert (verdict.builds_on, verdict.case) == (("double", "quadruple"), "a number")
    assert verdict.message == message.replace("Mend", "Fix")
    assert "record of its grading is lost" in looplab(old, "class", "export").stdout
    assert b"ada_1,9\r\nbo_2,\r\ncy_3,3" in exported(old)[0]
