"""The marking page's server: what it reads, what it saves and whom it lets in."""

import os
import shutil
import stat
import webbrowser
from queue import Queue

import pytest
from grading.kit import TINY, Book, gradebook, hand_in, looplab, mark_by_hand, refusal, save
from starlette.testclient import TestClient

from autograder.classroom.folder import ClassFolder
from autograder.classroom.gradebook.book import open_gradebook
from autograder.classroom.gradebook.manual import read_manual_marks, write_manual_mark
from autograder.classroom.marking.questions import questions_of
from autograder.classroom.marking.rubric import read_rubric
from autograder.classroom.marking.server import KEY_HEADER, MarkingPage, listen, opened_in_browser
from course import catalog

pytestmark = pytest.mark.usefixtures("remembered")


@pytest.mark.parametrize("lab", catalog.labs(), ids=lambda lab: lab.name)
def test_every_rubric_of_the_course_becomes_boxes_of_whole_points(lab):
    for question in questions_of(lab):
        boxes = question.rubric.boxes
        assert question.text and not question.rubric.note
        assert sum(box.points for box in boxes) == question.points
        assert all(box.points in (1, 2) for box in boxes)


@pytest.mark.parametrize(
    ("text", "points", "note", "boxes"),
    [
        ("**Rubric.** One point: a. One\npoint: b.", 2, "", [("A.", 1), ("B.", 1)]),
        ("Rubric: be kind. 2 marks for a. Half a mark: b", 5, "be kind.", [("A.", 4), ("B", 1)]),
        ("One point: a (or c.) One point: b.", 6, "", [("A (or c.)", 3), ("B.", 3)]),
        ("One point: a. B earns no point.", 1, "", [("A. B earns no point.", 1)]),
        ("# Rubric\n- a (2 points)\n- **1 pt:** b\n\nSo.", 3, "So.", [("A", 2), ("B", 1)]),
        ("1. makes one point\n   twice\n2. b", 1, "", [("Makes one point twice", 0.5), ("B", 0.5)]),
        ("Two times two.", 2, "Two times two.", [("Part of the answer", 1)] * 2),
        ("0 points: a.", 20, "0 points: a.", [("Right", 20)]),
    ],
)
def test_a_rubric_as_teachers_write_it(text, points, note, boxes):
    rubric = read_rubric(text, points)
    assert (rubric.note, [(box.text, box.points) for box in rubric.boxes]) == (note, boxes)


@pytest.fixture(scope="module")
def graded(new_class, right, grade):
    root = new_class()
    for student in ("ada", "bo", "cy"):
        hand_in(root, student, right())
    grade(root, TINY)
    return root


@pytest.fixture
def root(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "class")


@pytest.fixture
def client(root):
    folder = ClassFolder.open(root)
    page = MarkingPage(folder, folder.lab(TINY))
    return TestClient(page.app(), headers={KEY_HEADER: page.key})


def answers(client):
    return {answer["name"]: answer for answer in client.get("/questions/0").json()}


def change(answer, **values):
    edits = {name: {"to": value, "over": [answer[name]]} for name, value in values.items()}
    return {"id": answer["id"], "version": answer["version"], **edits}


def refused(client, *changes):
    return client.post("/questions/0", json=changes).json()["refused"]


def test_nothing_is_read_or_written_without_the_key(client):
    ada = answers(client)["ada"]
    for key in ("", "a guess", "é".encode()):
        stranger = TestClient(client.app, headers={KEY_HEADER: key})
        places = ("/questions", "/questions/0", f"/questions/0/{ada['id']}")
        assert [stranger.get(place).status_code for place in places] == [403] * 3
        assert stranger.post("/questions/0", json=[change(ada, score=2)]).status_code == 403
    assert answers(client)["ada"] == ada
    public = stranger.get("/")
    assert client.headers[KEY_HEADER] not in public.text
    assert "set-cookie" not in client.get("/questions").headers


def test_the_key_reaches_the_browser_in_a_private_file(root, monkeypatch):
    folder, opened = ClassFolder.open(root), Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    with opened_in_browser(folder, "http://127.0.0.1:1/#the-key"):
        [file] = root.glob("marking-*.html")
        assert opened.get(timeout=60) == file.as_uri()
        assert "#the-key" in file.read_text(encoding="utf-8")
        assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o600
    assert not file.exists()


def test_the_server_is_on_loopback_and_keeps_its_port_if_that_is_free(root):
    lab = ClassFolder.open(root).lab(TINY)
    with listen(lab, None) as first, listen(lab, None) as second:
        assert (address := first.getsockname()) != second.getsockname()
    with listen(lab, None) as again:
        assert again.getsockname() == ("127.0.0.1", address[1])


def test_a_save_never_undoes_what_formgrader_wrote(client, root):
    ada, bo, cy = answers(client).values()
    mark_by_hand(root, "ada", 0.5, "From Formgrader.")
    mark_by_hand(root, "bo", 1.5)
    sent = change(ada, score=2), change(bo, comment="Ours."), change(cy, score=1) | {"ticks": [1]}
    for _ in range(2):  # as after a reply that was lost
        assert refused(client, *sent) == [ada["id"]]
    now = [(each["score"], each["comment"], each["ticks"]) for each in answers(client).values()]
    assert now == [(0.5, "From Formgrader.", []), (1.5, "Ours.", []), (1, "", [1])]
    mark_by_hand(root, "cy", 2)
    assert answers(client)["cy"]["ticks"] == []


def test_a_write_between_the_read_and_the_update_wins_and_nothing_is_half_saved(root):
    folder = ClassFolder.open(root)
    with open_gradebook(folder) as book:
        read = read_manual_marks(book, folder.lab(TINY), "written-question")[0]
        mark_by_hand(root, read.student, None, "First.")
        assert not write_manual_mark(book, read, {"score": 2, "comment": "Second."})
        after = read_manual_marks(book, folder.lab(TINY), "written-question")[0]
    assert (after.score, after.comment) == (None, "First.")


def test_a_mark_for_an_earlier_answer_is_refused_or_asked_for_again(client, root, right, grade):
    ada, bo, _ = answers(client).values()
    assert not refused(client, change(bo, score=1))
    for student in ("ada", "bo"):
        hand_in(root, student, right().put("written-question", "On second thoughts."))
    hand_in(root, "cy", b"%PDF")
    assert f"looplab class mark {TINY[:2]}" in grade(root, TINY).output
    assert refused(client, change(ada, score=2)) == [ada["id"]]
    now = answers(client)
    assert (list(now), now["bo"]["outdated"]) == (["ada", "bo"], True)
    assert not refused(client, change(now["bo"], score=1))
    assert not answers(client)["bo"]["outdated"]


def test_a_save_waits_for_another_command_and_sets_old_exports_aside(client, root):
    looplab(root, "class", "export")
    sent = [change(answers(client)["ada"], score=2)]
    with ClassFolder(root).lock():
        assert "Another looplab command" in client.post("/questions/0", json=sent).json()["problem"]
    assert not refused(client, *sent)
    assert (root / "reports/outdated/marks.csv").exists()
    assert not (root / "reports/marks.csv").exists()
    with gradebook(root) as book:
        assert not book.find_submission(TINY, "ada").needs_manual_grade


def test_bad_marks_and_a_lost_gradebook_are_refused(client, root):
    ada = answers(client)["ada"]
    for values in ({"score": -1}, {"score": "x"}, {"comment": "x" * 20_001}):
        assert client.post("/questions/0", json=[change(ada, **values)]).json()["problem"]
    assert refused(client, change(ada, score=2.5)) == [ada["id"]]
    assert answers(client)["ada"] == ada
    (root / "gradebook.db").unlink()
    assert "restore" in client.post("/questions/0", json=[change(ada, score=1)]).json()["problem"]
    assert not (root / "gradebook.db").exists()


def test_the_command_says_what_to_do_first(new_class, root):
    assert "looplab class grade 90" in refusal(new_class(), "class", "mark", TINY)
    source = Book(path := root / "source" / TINY / f"{TINY}.ipynb")
    source["written-question"]["metadata"]["nbgrader"]["points"] = 6
    save(path, source)
    assert "points have changed" in refusal(root, "class", "mark", TINY)
