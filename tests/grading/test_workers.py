"""A run of `class grade`: its worker processes, and what it reads."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
import weakref
from collections import Counter

import psutil
import pytest
from grading.kit import TINY, gradebook, hand_in, refusal, report
from nbgrader.api import Gradebook

from autograder.classroom.grading.marking import Marker
from autograder.classroom.records import Record
from autograder.errors import UnusableInput

WRONG = "def negate(n):\n    return n"


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(sys.platform == "win32", reason="Sends POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_process_and_resumes(how, new_class, right, grade, no_confinement):
    root = new_class()
    hand_in(root, "a", right())
    hand_in(root, "b", right().add("import asyncio\nawait asyncio.sleep(1.5)", "setup-imports"))
    hand_in(root, "c", right().put("answer-negate", WRONG))
    command = [sys.executable, "-m", "course", "class", "grade", TINY, "--jobs", "1"]
    command += ["--unconfined"] if no_confinement else []
    options = {"cwd": root, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, **options) as process:
        while process.poll() is None and not (root / ".looplab" / TINY / "records/a.json").exists():
            time.sleep(0.01)
        family = psutil.Process(process.pid).children(recursive=True)
        # A terminal sends Ctrl+C to the whole group.
        (os.killpg if how == "SIGINT" else os.kill)(process.pid, getattr(signal, how))
        said = process.stderr.read()
    assert "Traceback" not in said
    if how == "SIGINT":
        assert (process.returncode, said.split(".")[0]) == (130, "Stopped")
    deadline = time.monotonic() + 30
    while any(map(is_running, family)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert family
    assert not any(map(is_running, family))
    with gradebook(root) as book:
        assert [(s.student_id, s.score) for s in book.assignment_submissions(TINY)] == [("a", 7)]
    assert "1 unchanged" in grade(root, TINY).stdout
    assert [row["score"] for row in report(root).values()] == ["7", "7", "3"]


class Mortal(Marker):
    """Its process ends at "dies" every time, and at "once" the first time."""

    def mark(self, student, upload, examiner):
        sign = self.folder.root / "died once"
        if student == "dies" or (student == "once" and not sign.exists()):
            sign.touch()
            psutil.Process().kill()
        return super().mark(student, upload, examiner)


class Broken(Marker):
    def examiner(self):
        raise UnusableInput("The lab cannot run here.")


class Seated(Marker):
    def mark(self, student, upload, examiner):
        marked = super().mark(student, upload, examiner)
        marked.record.notes.append(" ".join(map(str, os.sched_getaffinity(0))))
        return marked


@pytest.fixture
def forked():
    """A spawned worker could not import this file's markers."""
    if sys.platform != "linux":
        pytest.skip("Needs fork")


def test_a_worker_that_dies_costs_no_other_mark(forked, new_class, right, grade, monkeypatch):
    root = new_class()
    for student in ("a", "dies", "e", "once", "z"):
        hand_in(root, student, right())
    with monkeypatch.context() as patch:
        patch.setattr("autograder.classroom.grade.Marker", Mortal)
        said = grade(root, TINY, "--jobs", 2).stdout
    assert "dies: the process that was grading this ended twice" in said
    assert {who: row["score"] for who, row in report(root).items()} == dict.fromkeys(
        ["a", "e", "once", "z"], "7"
    )
    assert "not graded yet" in (root / "reports" / f"{TINY}.html").read_text(encoding="utf-8")
    assert not multiprocessing.active_children()
    assert "5 graded, 0 repaired, 0 ungradable (4 unchanged" in grade(root, TINY).stdout


def test_workers_share_out_the_cores(forked, new_class, blank, grade, monkeypatch):
    root, cores = new_class(), os.sched_getaffinity(0)
    if len(cores) < 2:
        pytest.skip("Needs two cores")
    hand_in(root, "a", blank())
    hand_in(root, "b", blank())
    monkeypatch.setattr("autograder.classroom.grade.Marker", Seated)
    grade(root, TINY, "--jobs", 2)
    first, second = (row["notes"].split() for row in report(root).values())
    assert sorted(map(int, first + second)) == sorted(cores)
    assert os.sched_getaffinity(0) == cores


def test_a_fault_of_the_machine_stops_the_run(forked, new_class, right, monkeypatch):
    root = new_class()
    hand_in(root, "a", right())
    monkeypatch.setattr("autograder.classroom.grade.Marker", Broken)
    assert "cannot run here" in refusal(root, "class", "grade", TINY, "--unconfined")
    assert not multiprocessing.active_children()


def test_workers_start_where_there_is_no_fork(new_class, right, grade, monkeypatch):
    root, spawn = new_class(), multiprocessing.get_context("spawn")
    hand_in(root, "a", right())
    hand_in(root, "b", right().put("answer-negate", WRONG))
    monkeypatch.setattr(multiprocessing, "get_context", lambda _: spawn)
    grade(root, TINY, "--jobs", 2)
    assert [row["score"] for row in report(root).values()] == ["7", "3"]


def test_a_run_opens_the_gradebook_once_and_holds_few_records(new_class, blank, grade, monkeypatch):
    root, students = new_class(), [f"s{number}" for number in range(8)]
    for student in students:
        hand_in(root, student, blank())
    openings, loads, loaded, held = [], Counter(), [], []
    really_open, really_load = Gradebook.__init__, Record.load

    def opening(*arguments, **options):
        openings.append(1)
        really_open(*arguments, **options)

    def load(folder, student):
        loads[student] += 1
        held.append(sum(each() is not None for each in loaded))
        if record := really_load(folder, student):
            loaded.append(weakref.ref(record))
        return record

    monkeypatch.setattr(Gradebook, "__init__", opening)
    monkeypatch.setattr(Record, "load", load)
    for path in root.glob("**/gradebook*.db"):
        path.unlink()  # so that the first run has the lab to enter as well
    for runs, options in enumerate([[], [], ["--force"]], 1):
        grade(root, TINY, *options)
        assert (len(openings), loads) == (runs, dict.fromkeys(students, runs))
    assert 0 < max(held) <= 2
