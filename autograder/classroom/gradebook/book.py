"""One lab's marks in nbgrader's gradebook, read and written through nbgrader's own tables.

`Gradebook.find_submission` and its kin total every grade in the class each time they load a row,
which makes a batch quadratic. These statements touch only stored columns, by index, and are built
once.
"""

import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nbgrader import api
from sqlalchemy import bindparam, make_url, select
from sqlalchemy.exc import DatabaseError

from autograder.catalog import LabSource
from autograder.classroom.backups.database import Database
from autograder.classroom.files import TIMESTAMP
from autograder.classroom.folder import ClassFolder, prepare_alembic
from autograder.classroom.gradebook.lateness import Deadline
from autograder.classroom.gradebook.marks import Mark, Marks
from autograder.classroom.gradebook.students import name_columns, person_of
from autograder.classroom.records import Record, Upload
from autograder.classroom.times import read_time
from autograder.errors import UnusableInput

STUDENTS = api.Student.__table__
SUBMISSIONS = api.SubmittedAssignment.__table__
NOTEBOOKS = api.SubmittedNotebook.__table__
GRADES = api.Grade.__table__
COMMENTS = api.Comment.__table__
UPDATE = {
    table: table.update().where(table.c.id == bindparam("row"))
    for table in (SUBMISSIONS, NOTEBOOKS, GRADES, COMMENTS)
}


@contextmanager
def open_gradebook(folder: ClassFolder, url: str = "", *, check: bool = True) -> Iterator[Any]:
    """Refuses a gradebook that is lost or damaged, and backs it up afterwards.

    `nbgrader autograde` gives a `url`. It comes here for every student, so it gets only the quick
    part of the check, and no backup.
    """
    prepare_alembic()
    database = database_of(folder) if url in ("", folder.course.db_url) else None
    if database and check:
        database.require_sound(has_marks(folder), thorough=not url)
    try:
        with api.Gradebook(url or folder.course.db_url, folder.course.course_id) as gradebook:
            if database and not url:
                gradebook.db.rollback()
                database.add_indexes()
            yield gradebook
        if database and not url:
            database.back_up()
    except (DatabaseError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        raise UnusableInput(f"The class's gradebook cannot be used: {cause}.") from None


def database_of(folder: ClassFolder) -> Database | None:
    """None if the gradebook is on a database server, which has backups of its own."""
    url = make_url(folder.course.db_url)
    is_file = url.get_backend_name() == "sqlite"
    return Database(folder.root, Path(url.database)) if is_file and url.database else None


def has_marks(folder: ClassFolder) -> bool:
    """Whether marks have been entered, going by the notebooks that are written with them."""
    return any(any(folder.root.glob(f"autograded/*/{lab.name}")) for lab in folder.labs)


class LabBook:
    def __init__(self, folder: ClassFolder, lab: LabSource, gradebook: Any) -> None:
        self._folder, self._lab, self._engine = folder, lab, gradebook.engine
        notebook = gradebook.find_notebook(lab.name, lab.name)
        self._notebook_id, self._assignment_id = notebook.id, notebook.assignment_id
        due = notebook.assignment.duedate
        graded = [*notebook.grade_cells, *notebook.task_cells]
        self._graded = {cell.id: cell.name for cell in graded}
        self._answers = {c.id: c.name for c in [*notebook.solution_cells, *notebook.task_cells]}
        self.points: dict[str, float] = {cell.name: cell.max_score for cell in graded}
        gradebook.db.rollback()
        self.deadline = Deadline(folder, lab, due, sum(self.points.values()))

        def rows(table: Any, key: str, *conditions: Any) -> Any:
            return select(table).where(table.c[key] == bindparam("key"), *conditions)

        self._select = {
            STUDENTS: rows(STUDENTS, "id"),
            SUBMISSIONS: rows(
                SUBMISSIONS, "student_id", SUBMISSIONS.c.assignment_id == self._assignment_id
            ),
            NOTEBOOKS: rows(
                NOTEBOOKS, "assignment_id", NOTEBOOKS.c.notebook_id == self._notebook_id
            ),
            GRADES: rows(GRADES, "notebook_id", GRADES.c.cell_id.in_(self._graded)),
            COMMENTS: rows(COMMENTS, "notebook_id", COMMENTS.c.cell_id.in_(self._answers)),
        }

    def students(self) -> set[str]:
        query = select(SUBMISSIONS.c.student_id).join(NOTEBOOKS)
        with self._engine.connect() as db:
            return set(db.scalars(query.where(NOTEBOOKS.c.notebook_id == self._notebook_id)))

    def marks(self, student: str) -> Marks | None:
        with self._engine.connect() as db:
            _, notebook = self._entry(db, student)
            return self._marks(db, notebook) if notebook else None

    def final_marks(self, student: str, upload: Upload | None) -> Marks | None:
        """With the late penalty, on today's due date, extension and manual marks."""
        with self._engine.begin() as db:
            submission, notebook = self._entry(db, student)
            if not notebook:
                return None
            marks = self._marks(db, notebook)
            extension = self.deadline.extension(student, submission.extension)
            came, has_file = submission.timestamp, self._timestamp_file(student).exists()
            self.deadline.apply(marks, student, upload, came, extension, has_file)
            _put(db, SUBMISSIONS, submission, {"extension": extension})
            _put(db, NOTEBOOKS, notebook, {"late_submission_penalty": marks.penalty or None})
        return marks

    def set_manual(self, student: str, scores: Mapping[str, float | None]) -> None:
        with self._engine.begin() as db:
            _, notebook = self._entry(db, student)
            for cell, row in self._by_cell(db, GRADES, notebook).items():
                if self._graded[cell] in scores:
                    _put(db, GRADES, row, {"manual_score": scores[self._graded[cell]]})

    def _marks(self, db: Any, notebook: Any) -> Marks:
        marks = Marks()
        for row in self._rows(db, GRADES, notebook.id):
            marks.cells[self._graded[row.cell_id]] = Mark(
                row.auto_score, row.manual_score, row.extra_credit, row.needs_manual_grade
            )
        for row in self._rows(db, COMMENTS, notebook.id):
            if row.manual_comment:
                marks.comments[self._answers[row.cell_id]] = row.manual_comment
        return marks

    def enter(self, record: Record, upload: Upload | None, changed: Collection[str]) -> None:
        """Enter one submission, in one transaction. Manual marks and comments are never touched."""
        with self._engine.begin() as db:
            submission, notebook = self._entry(db, record.student)
            if not submission and record.status == "ungradable":
                return  # nbgrader would show an entry without scores as a zero
            if not submission and not self._rows(db, STUDENTS, record.student):
                columns = name_columns(person_of(record.student, upload))
                db.execute(STUDENTS.insert(), {"id": record.student, **columns})
            keys = {"assignment_id": self._assignment_id, "student_id": record.student}
            stamp = {"timestamp": self._timestamp(record.student)}
            submission_id = _put(db, SUBMISSIONS, submission, stamp, keys)
            grades = self._by_cell(db, GRADES, notebook)
            by_hand = {self._graded[c] for c, row in grades.items() if row.manual_score is not None}
            flag = record.flags or record.status == "ungradable" or {*record.unconfirmed} - by_hand
            flagged = flag or (notebook and notebook.flagged)  # only the instructor lowers one
            keys = {"notebook_id": self._notebook_id, "assignment_id": submission_id}
            notebook_id = _put(db, NOTEBOOKS, notebook, {"flagged": bool(flagged)}, keys)
            for cell, name in self._graded.items():
                values = _grade(record, name, grades.get(cell), name in changed)
                keys = {"notebook_id": notebook_id, "cell_id": cell}
                _put(db, GRADES, grades.get(cell), values, keys)
            comments = self._by_cell(db, COMMENTS, notebook)
            for cell, name in self._answers.items():
                answered = {name, name.removeprefix("answer-")} & record.answers.keys()
                values = {"auto_comment": None if answered else "No response."}
                keys = {"notebook_id": notebook_id, "cell_id": cell}
                _put(db, COMMENTS, comments.get(cell), values, keys)

    def _rows(self, db: Any, table: Any, key: str) -> Any:
        return db.execute(self._select[table], {"key": key}).all()

    def _by_cell(self, db: Any, table: Any, notebook: Any) -> dict[str, Any]:
        return {row.cell_id: row for row in self._rows(db, table, notebook.id)} if notebook else {}

    def _entry(self, db: Any, student: str) -> tuple[Any, Any]:
        """The student's rows for the assignment and for its notebook. Either may be None."""
        for submission in self._rows(db, SUBMISSIONS, student):
            return submission, next(iter(self._rows(db, NOTEBOOKS, submission.id)), None)
        return None, None

    def _timestamp_file(self, student: str) -> Path:
        return self._folder.path("submitted", student, self._lab) / TIMESTAMP

    def _timestamp(self, student: str) -> datetime | None:
        with suppress(OSError, UnicodeError, UnusableInput):
            text = self._timestamp_file(student).read_text(encoding="utf-8").strip()
            # To nbgrader, no zone means UTC. The class's zone only settles what "CST" stands for.
            return read_time(text, self._folder.settings.timezone if text[-1:].isalpha() else UTC)
        return None


def _grade(record: Record, name: str, row: Any, changed: bool) -> dict[str, Any]:
    auto = next((verdict.score for verdict in record.verdicts if verdict.id == name), None)
    if record.status != "ungradable" and auto is None:
        if not name.startswith("written-"):
            return {}  # a teacher's own cell, which nbgrader scores
        auto = None if name in record.answers else 0
    if row is None or row.manual_score is None:
        waiting = auto is None or name in record.unconfirmed
    else:
        waiting = row.needs_manual_grade or changed or auto != row.auto_score
        if auto and auto == row.manual_score:
            waiting = False  # the instructor and the check agree, so there is nothing to decide
    return {"auto_score": auto, "needs_manual_grade": waiting}


def _put(
    db: Any, table: Any, row: Any, values: dict[str, Any], keys: dict[str, str] | None = None
) -> str:
    """Bring a row to these values, or make it with these keys. Returns its id."""
    if row is None:
        made: str = api.new_uuid()
        db.execute(table.insert(), {"id": made, **(keys or {}), **values})
        return made
    if any(getattr(row, column) != value for column, value in values.items()):
        db.execute(UPDATE[table], {"row": row.id, **values})
    return str(row.id)
