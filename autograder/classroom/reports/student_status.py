"""Where a student stands on a lab. It is kept for the whole class, so it holds no long text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from autograder.catalog import LabSource
from autograder.checking.verdict import Verdict
from autograder.classroom.gradebook.marks import Marks
from autograder.classroom.records import StudentFiles, Upload
from autograder.classroom.reports.sheets import show
from autograder.classroom.times import show_span

NAMED = 10  # students, in one line of output


@dataclass(slots=True)
class StudentStatus:
    student: str
    name: str
    upload: Upload | None
    marks: Marks | None
    handed_in: bool  # whether submitted/ holds it now
    stale: str = ""  # why the marks no longer count
    status: str = ""  # of its record, if it has one
    problem: str = ""  # why it is ungradable
    late: bool = False
    scores: dict[str, float] = field(default_factory=dict)  # by check
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # without their long texts
    unconfirmed: list[str] = field(default_factory=list)  # checks that await a manual mark
    outdated: dict[str, float] = field(default_factory=dict)  # manual marks of earlier answers
    notes: list[str] = field(default_factory=list)  # for the instructor
    flags: list[str] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)  # what its answers are like
    members: list[str] = field(default_factory=list)  # on the roster, if it is a group's

    @property
    def score(self) -> float:
        """On the checks alone."""
        return sum(self.scores.values())

    @property
    def why_no_mark(self) -> str:
        if self.stale:
            return self.stale
        if self.status == "ungradable":
            return f"ungradable: {self.problem}"
        return "" if self.marks else "not graded yet"

    @property
    def total(self) -> float | None:
        """So far, with manual marks and any late penalty."""
        return self.marks.total if self.marks and not self.why_no_mark else None

    @property
    def holds(self) -> list[str]:
        """What the instructor must settle before the total can leave the class."""
        holds = [f"{name} is unconfirmed: mark it in Formgrader" for name in self.unconfirmed]
        holds += [
            f"{name} changed after you gave it {show(mark)}: mark it again "
            + ("in Formgrader" if name in self.scores else "with `looplab class mark`")
            for name, mark in self.outdated.items()
        ]
        if self.total is not None and self.marks and self.marks.needs_time:
            from_moodle = self.upload and self.upload.platform == "moodle"
            received = "`looplab class received LAB STUDENT WHEN`"
            how = "`grade --moodle WORKSHEET`" if from_moodle else received
            holds.append(f"the late penalty needs the time of submission: give it with {how}")
        return holds

    @property
    def why_not_final(self) -> str:
        return self.why_no_mark or (f"held, since {'; '.join(self.holds)}" if self.holds else "")

    @property
    def final(self) -> float | None:
        return None if self.holds else self.total

    @property
    def unmarked(self) -> list[str]:
        """Written answers that await a mark."""
        return [n for n in self.marks.unmarked if n not in self.scores] if self.marks else []

    @property
    def lateness(self) -> str:
        if not self.late:
            return ""
        seconds, penalty = (self.marks.seconds_late, self.marks.penalty) if self.marks else (0, 0)
        words = f"late by {show_span(seconds)}" if seconds else "late"
        is_known = self.marks and not self.marks.needs_time
        return f"{words}, which costs {show(penalty)}" if penalty and is_known else words

    def concerns(self) -> Iterator[str]:
        """What the instructor should know at once."""
        yield from filter(None, [self.why_not_final, self.lateness])
        yield from self.flags


@dataclass(frozen=True, eq=False)
class LabMarks:
    lab: LabSource
    most: float
    everyone: list[StudentStatus]
    due: datetime | None
    extensions: dict[str, datetime | None]
    absent: list[str]  # students of the class who have handed nothing in


def status_of(
    student_files: StudentFiles, name: str, marks: Marks | None, handed_in: bool, stale: str
) -> StudentStatus:
    standing = StudentStatus(
        student_files.student, name, student_files.upload, marks, handed_in, stale
    )
    standing.late = bool(marks and marks.seconds_late)
    if record := student_files.record:
        standing.status = record.status
        standing.problem = record.notes[0] if record.status == "ungradable" else ""
        standing.late |= record.late and not (marks and marks.in_time)
        standing.scores = {verdict.id: verdict.score for verdict in record.verdicts}
        standing.verdicts = {v.id: replace(v, cause="", evidence="") for v in record.verdicts}
        standing.notes += [*record.notes, *record.remarks]
        standing.flags += record.flags
        if not handed_in:
            standing.flags.append("the file that was graded is no longer in submitted/")
    standing.notes += filter(None, [standing.lateness, stale])
    if marks and standing.total is not None:
        standing.outdated = {cell: marks.cells[cell].manual or 0 for cell in marks.outdated}
        unconfirmed = record.unconfirmed if record else []
        standing.unconfirmed = [name for name in unconfirmed if marks.cells[name].manual is None]
    return standing


def name_a_few(students: Sequence[str], separator: str = ", ") -> str:
    more = f" and {len(students) - NAMED} more" if len(students) > NAMED else ""
    return f"{separator.join(students[:NAMED])}{more}"
