"""Making and opening a class folder."""

import hmac
import json
import os
import re
import secrets
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from autograder.catalog import EXAM, HIDDEN, LabSource, find_labs, pick
from autograder.classroom.backups import editable, state
from autograder.classroom.files import CONFIG as CONFIG
from autograder.classroom.files import (
    EXCHANGE_KEY,
    RECEIPTS,
    TEACHERS_NOTES,
    TIMESTAMP,
    edition_of,
)
from autograder.classroom.files import SECRET as SECRET
from autograder.classroom.migration import migrate
from autograder.classroom.records import Record, StudentFiles, Upload
from autograder.classroom.roster import Roster, Worksheet
from autograder.classroom.settings import Settings, read_settings
from autograder.errors import UnusableInput
from autograder.storage import require_format, write_whole

if TYPE_CHECKING:
    from traitlets.config import Config

FORMAT = 3
MARKER = "looplab-class.json"
ROSTER = ".looplab/roster.json"
WORKSHEET = "worksheet.json"
AUTHOR_ONLY = ("lesson.py", "attempts.py", HIDDEN, EXAM, TEACHERS_NOTES)

CONFIGURE = """\
from autograder.classroom.stock import configure

configure(c, __file__)
"""
CONFIG_TEXT = f"""\
c = get_config()

# Makes `nbgrader autograde` mark a lab as `looplab class grade` does, and keeps hidden tests
# out of `generate_feedback`. Your own settings go below it.
{CONFIGURE}
c.CourseDirectory.course_id = "{{course_id}}"

# Give an answer that fails a share of its points, by the cases that it passes.
# c.LoopLab.partial_credit = True

# Take this share of a lab's points off for each day begun after its due date.
# c.LoopLab.late_percent_per_day = 10

# What each lab weighs in the term's total. One that is not named weighs 1.
# c.LoopLab.weights = {{{{"01": 0.5, "03": 2}}}}

# The zone of the times that you type, and of those in a Moodle worksheet. Default: this machine's.
# c.LoopLab.timezone = "Europe/Berlin"
"""


@dataclass(frozen=True)
class ClassFolder:
    root: Path

    @classmethod
    def open(cls, start: Path, *, damaged: bool = False) -> "ClassFolder":
        """The class that `start` is in. It may be `damaged` only in order to be restored."""
        start = start.resolve()
        root = next((path for path in (start, *start.parents) if (path / MARKER).is_file()), None)
        if root is None:
            raise UnusableInput(
                f"{start} is not a class folder. Go to one, or make one with `looplab class init`."
            )
        require_format(root / MARKER, FORMAT)
        folder = cls(root)
        if not damaged:
            editable.require_sound_setup(root)
        if folder._format() < FORMAT:
            with folder.lock():
                if folder._format() == 1:
                    migrate(root, root / MARKER, folder.secret)
                # Format 3 adds backups/, which a release that reads format 2 would not keep up.
                write_whole(root / MARKER, f"{json.dumps({'format': FORMAT})}\n")
        return folder

    def _format(self) -> int:
        return int(json.loads((self.root / MARKER).read_bytes())["format"])

    @property
    def labs(self) -> list[LabSource]:
        return find_labs(self.root / "source")

    def lab(self, wanted: str) -> LabSource:
        return pick(self.labs, wanted)

    @cached_property
    def secret(self) -> str:
        return read_secret(self.root)

    def edition(self, lab: LabSource) -> str:
        """Changes whenever the lab, or the numbers or terms that it is graded on, change."""
        options = ["partial credit"] if self.settings.partial_credit else []
        return edition_of(lab, self.secret, *options)

    @cached_property
    def config(self) -> "Config":
        """nbgrader's settings, as its own commands would read them here."""
        from traitlets.config.loader import PyFileConfigLoader

        try:
            config = PyFileConfigLoader(CONFIG, path=str(self.root)).load_config()
            read_settings(config)
        except Exception as error:
            raise UnusableInput(f"{self.root / CONFIG} cannot be used: {error}") from None
        config.CourseDirectory.root = str(self.root)
        return config

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.config)

    @cached_property
    def course(self) -> Any:
        from nbgrader.coursedir import CourseDirectory

        return CourseDirectory(config=self.config)

    def path(self, step: str, student: str, lab: LabSource) -> Path:
        """A student's folder under submitted/, autograded/ or feedback/."""
        return self.root / step / student / lab.name

    def state(self, lab: LabSource, kind: str) -> Path:
        return self.root / ".looplab" / lab.name / kind

    def handed_in(self, lab: LabSource) -> set[str]:
        homes = self.root.glob(f"submitted/[!.]*/{lab.name}")
        return {home.parent.name for home in homes if home.is_dir()}

    def recorded(self, lab: LabSource) -> set[str]:
        return state.names_in(self.state(lab, "records"))

    def student_files(self, student: str, lab: LabSource) -> StudentFiles:
        upload = Upload.load(self.state(lab, "uploads"), student)
        return StudentFiles(student, upload, Record.load(self.state(lab, "records"), student))

    def roster(self) -> Roster:
        return Roster.load(self.root / ROSTER)

    def worksheet(self, lab: LabSource) -> Worksheet:
        return Worksheet.load(self.state(lab, WORKSHEET))

    def stamp(self, student: str, lab: LabSource, time: datetime) -> None:
        """Say when a submission came, in UTC, as nbgrader's exchange does."""
        home = self.path("submitted", student, lab)
        editable.protect_submission(home)
        write_whole(home / TIMESTAMP, self.stamp_text(time))
        editable.back_up_submission(home)

    @staticmethod
    def stamp_text(time: datetime) -> bytes:
        return f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()

    def copy_receipts(self, student: str, lab: LabSource, step: str) -> None:
        """`release_feedback` stops at the first student who lacks one, so none may."""
        key = hmac.new(self.secret.encode(), f"{lab.name}/{student}".encode(), "sha256")
        for name in RECEIPTS:
            receipt = self.path("submitted", student, lab) / name
            stand_in = {TIMESTAMP: b"", EXCHANGE_KEY: key.hexdigest().encode()}[name]
            is_there = receipt.is_file() and not receipt.is_symlink()
            content = receipt.read_bytes() if is_there else stand_in
            write_changed(self.path(step, student, lab) / name, content)

    def report(self, name: str) -> Path:
        return self.root / "reports" / name

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For a command that changes the class. If it succeeds, the setup is backed up."""
        with self.lock():
            yield
            editable.back_up_setup(self.root, [*filter(self._is_in_use, self.labs)])

    def _is_in_use(self, lab: LabSource) -> bool:
        return (self.root / "release" / lab.name).exists() or bool(self.handed_in(lab))

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keeps other commands out, and backs nothing up."""
        try:
            with FileLock(self.root / ".looplab" / "lock", timeout=0):
                yield
        except Timeout:
            raise UnusableInput("Another looplab command is at work in this class.") from None


def write_changed(path: Path, content: bytes) -> None:
    """For a file that each run makes again, and so need not wait for the disk."""
    if not path.is_file() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not os.access(path, os.W_OK):
            path.chmod(0o644)  # nbgrader leaves its output read-only
        path.write_bytes(content)


def prepare_alembic() -> None:
    """nbgrader runs `alembic` by name, which fails in an environment that is not activated.

    For a new gradebook it does so only to learn the schema's version, which takes three seconds.
    """
    from nbgrader import api

    api.get_alembic_version = _schema_version
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", "")
    if scripts not in path.split(os.pathsep):
        os.environ["PATH"] = os.pathsep.join([scripts, path])


def _schema_version() -> str | None:
    from alembic.script import ScriptDirectory
    from nbgrader import dbutil

    return ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()


def read_secret(root: Path) -> str:
    path = root / SECRET
    secret = path.read_text(encoding="utf-8-sig").strip() if path.is_file() else ""
    if not secret:
        raise UnusableInput(
            f"{path} is missing or empty. Restore it, or delete it and run `looplab class init` "
            "for a new one."
        )
    return secret


def init_class(root: Path) -> ClassFolder:
    """Make whatever the class lacks, apart from labs, and change nothing that it has."""
    if (root / MARKER).exists():
        require_format(root / MARKER, FORMAT)
    root.mkdir(parents=True, exist_ok=True)
    if not (root / MARKER).exists():
        root.chmod(root.stat().st_mode & ~0o077)  # students may have accounts on this machine
    course_id = re.sub(r"[^A-Za-z0-9]+", "-", root.resolve().name).strip("-") or "looplab"
    for name, text, mode in [
        (SECRET, f"{secrets.token_hex(32)}\n", 0o600),
        (CONFIG, CONFIG_TEXT.format(course_id=course_id), 0o644),
        (MARKER, f"{json.dumps({'format': FORMAT})}\n", 0o644),
    ]:
        # New settings in place of lost ones would change marks, so those must be restored.
        is_lost = name == CONFIG and name in editable.damaged_setup(root)
        if not (root / name).exists() and not is_lost:
            (root / name).touch(mode)
            (root / name).write_text(text, encoding="utf-8")
    return ClassFolder.open(root)
