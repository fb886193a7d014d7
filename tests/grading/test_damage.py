"""Whichever file of a class is lost or damaged, an export has the right mark or none."""

import os
import random
import shutil
import sqlite3
import struct
import sys
from contextlib import chdir, closing
from datetime import timedelta

import pytest
from grading.kit import (
    TINY,
    add_setting,
    feedback,
    gradebook,
    hand_in,
    looplab,
    mark_by_hand,
    refusal,
    save,
    zip_of,
)
from grading.platforms import in_moodle, participant, table, worksheet
from typer.testing import CliRunner

from autograder.classroom.backups import database
from autograder.classroom.folder import ClassFolder
from autograder.classroom.gradebook import manual
from course.cli import app

pytestmark = pytest.mark.usefixtures("remembered")

F = f"{TINY}.ipynb"
ONLY_AT_HOME = "def negate(n):\n    return -n if n < 9 else 0"
LATE = "2026-03-03 18:00"
# Each mark would change if one particular fact were lost.
MARKS = {
    "ada": "6.95",  # by email two days late, with a manual mark
    "bo_2": "",  # held: unconfirmed
    "cy_3": "",  # held: LATE, at a time that is not known
    "di": "7",  # from Moodle, after the due date but within her extension
}
DAMAGES = ("deleted", "emptied", "truncated", "garbled")


@pytest.fixture(scope="module")
def whole(new_class, right, grade):
    root = new_class()
    for lab in [*root.glob("source/*"), *root.glob(".looplab/*-*")]:
        if lab.name != TINY:
            shutil.rmtree(lab)
    add_setting(root, "c.LoopLab.timezone = 'UTC'\nc.LoopLab.late_percent_per_day = 10")
    looplab(root, "class", "due", TINY, "2026-03-02 17:00")
    files = {
        f"bo_2_1_{F}": right().put("answer-negate", ONLY_AT_HOME),
        f"cy_LATE_3_1_{F}": right(),
        in_moodle("Di", 4): right(),
    }
    sheet = worksheet(root.parent / "w.csv", [participant(4, "Di", "di@x.org", time=LATE)])
    emailed = save(root.parent / F, right())
    looplab(root, "class", "file", TINY, "ada", emailed, "--new", "--at", LATE)
    grade(root, TINY, zip_of(root.parent / "d.zip", files), "--moodle", sheet)
    looplab(root, "class", "due", TINY, "2026-03-09 17:00", "--student", "di")
    mark_by_hand(root, "ada", 1.75, "Well put.")
    assert exported(root) == MARKS
    return root


@pytest.fixture
def root(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "class")


def attempt(root, *arguments):
    """Whether a command succeeds. It may refuse, but not crash."""
    with chdir(root):
        result = CliRunner().invoke(app, ["class", *arguments], catch_exceptions=False)
    assert result.exit_code in (0, 2), result.output
    return result.exit_code == 0


def exported(root):
    """None if the export is refused."""
    return dict(table(root / "reports/marks.csv")[1:]) if attempt(root, "export") else None


def spoil(path, how, chance):
    data = path.read_bytes()
    place = chance.randrange(len(data) or 1)
    noise = chance.randbytes(32)
    path.unlink()
    if how != "deleted":
        garbled = data[:place] + noise + data[place + len(noise) :]
        path.write_bytes({"emptied": b"", "truncated": data[:place], "garbled": garbled}[how])


@pytest.mark.parametrize("how", DAMAGES)
def test_each_file_in_turn_is_restored_or_refused(how, whole, tmp_path, no_confinement):
    files = [p for p in whole.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    names = sorted(path.relative_to(whole).as_posix() for path in files)
    assert {"gradebook.db", ".looplab/roster.json", f"submitted/ada/{TINY}/{F}"} < set(names)
    grade = ["grade", TINY, "--jobs", "1", *(["--unconfined"] if no_confinement else [])]
    for name in names:
        root, chance = shutil.copytree(whole, tmp_path / "class"), random.Random(f"{how} {name}")
        spoil(root / name, how, chance)
        # Either command may be the first to meet the damage.
        if chance.random() < 0.5:
            attempt(root, *grade)
        marks = exported(root)
        if marks is None and name == "looplab-class.json":
            save(root / name, b'{"format": 3}')  # as the refusal says
        elif marks is None:
            assert attempt(root, "restore"), name
        assert (marks or exported(root)) == MARKS, name
        shutil.rmtree(root)


def test_a_changed_digit_in_what_the_class_remembers_is_undone(root):
    chance = random.Random(0)
    originals = {path: path.read_bytes() for path in root.glob(".looplab/**/*.json")}
    originals.pop(root / ".looplab" / TINY / "installed.json")  # no mark depends on it
    for path, data in originals.items():
        place = chance.choice([i for i, byte in enumerate(data) if chr(byte).isdigit()])
        path.write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
    assert looplab(root, "class", "export").stderr.count("is restored") == len(originals)
    assert {path: path.read_bytes() for path in originals} == originals


def test_a_class_that_was_copied_without_its_hidden_folder_is_whole(root):
    shutil.rmtree(root / ".looplab")
    assert exported(root) == MARKS


def test_a_changed_value_in_the_gradebook_is_noticed(root):
    mark_by_hand(root, "di", 1.3125)  # after the last backup
    data, value = (root / "gradebook.db").read_bytes(), struct.pack(">d", 1.3125)
    assert data.count(value) == 2  # in the table and in its index
    for place in (data.index(value), data.rindex(value)):
        save(root / "gradebook.db", data[:place] + struct.pack(">d", 0.25) + data[place + 8 :])
        assert "gradebook.db is damaged" in refusal(root, "class", "export")


def test_a_gradebook_that_nbgrader_made_anew_is_refused(root, grade):
    (root / "gradebook.db").unlink()
    gradebook(root).close()
    looplab(root, "class", "release", TINY)
    for command in (["grade", TINY, "--unconfined"], ["export"], ["roster"]):
        assert "looplab class restore" in refusal(root, "class", *command)
    assert "still needs" in looplab(root, "class", "restore", "--keep").stdout
    assert "marked in Formgrader after that" in looplab(root, "class", "restore").stdout
    assert exported(root) == MARKS
    assert "Well put." in feedback(root, "ada")
    assert "Nothing needs" in looplab(root, "class", "restore").stdout


def test_with_no_backup_the_instructor_gives_a_copy_or_starts_again(root, grade, tmp_path):
    copy = (root / "gradebook.db").rename(tmp_path / "mine.db")
    shutil.rmtree(root / "backups")
    for command in (["grade", TINY, "--unconfined"], ["restore"]):
        assert "restore FILE" in refusal(root, "class", *command)
    assert "not an nbgrader" in refusal(root, "class", "restore", root / "class-secret.txt")
    looplab(root, "class", "restore", "--keep")
    grade(root, TINY)
    assert exported(root)["ada"] == "7"
    looplab(root, "class", "restore", copy)
    assert exported(root) == MARKS


def test_with_no_backup_a_damaged_record_or_upload_releases_no_mark(root, grade):
    """As in a class that was damaged before it had backups."""
    shutil.rmtree(root / "backups")
    save(root / ".looplab" / TINY / "records/bo_2.json", b'{"stud')
    assert exported(root) == MARKS
    grade(root, TINY)
    assert exported(root) == MARKS
    shutil.rmtree(root / "backups")
    upload = save(root / ".looplab" / TINY / "uploads/cy_3.json", b'{"stud')
    assert "cy_3.json is damaged" in refusal(root, "class", "export")
    upload.unlink()
    assert "cy_3 was late" in refusal(root, "class", "grade", TINY, "--unconfined")
    assert exported(root) == MARKS


def test_a_deliberate_change_is_kept(root, right, grade):
    config = root / "nbgrader_config.py"
    save(config, config.read_bytes().removesuffix(b"c.LoopLab.late_percent_per_day = 10\n"))
    assert "nbgrader_config.py has been cut short" in refusal(root, "class", "export")
    looplab(root, "class", "restore", "--keep")
    hand_in(root, "di", right().put("answer-negate", ""))
    grade(root, TINY)
    assert exported(root) == {"ada": "8.75", "bo_2": "", "cy_3": "7", "di": "3"}


def test_init_does_not_replace_lost_settings(root):
    (root / "nbgrader_config.py").unlink()
    assert "nbgrader_config.py is missing" in refusal(root, "class", "init", ".")


@pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux's file names and modes")
def test_backups_keep_the_secret_private_and_pass_over_a_name_that_is_not_text(root):
    hand_in(root, "cy_3", b"", os.fsdecode(b"caf\xe9.txt"))
    assert exported(root) == MARKS
    (root / "class-secret.txt").unlink()
    looplab(root, "class", "restore")
    for name in ("class-secret.txt", "backups/setup.zip"):
        assert not (root / name).stat().st_mode & 0o077


def test_a_timestamp_that_cannot_be_read_holds_the_mark(root, right, grade):
    home = hand_in(root, "ed", right()).parent
    save(home / "timestamp.txt", b"2026-03-0")
    grade(root, TINY)
    assert exported(root)["ed"] == ""


def test_marking_in_formgrader_makes_backups_and_only_the_latest_are_kept(root, monkeypatch):
    monkeypatch.setattr(manual, "BACKUP_INTERVAL", timedelta())
    for tenths in range(database.KEPT + 2):
        mark_by_hand(root, "di", tenths / 10)
        manual.back_up_marks(ClassFolder(root))
    backups = sorted(root.glob("backups/gradebook-*.db"))
    assert len(backups) == database.KEPT
    with closing(sqlite3.connect(backups[-1])) as db:
        assert (1.1,) in db.execute("SELECT manual_score FROM grade")
    save(backups[-1], b"x")
    save(root / "gradebook.db", b"")
    looplab(root, "class", "restore")
    assert exported(root)["di"] == "8"
