"""Making the students' copy of a lab, with nbgrader's own converter."""

import io
import logging
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import MissingEntry
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import SaveCells
from nbgrader.utils import rmtree

from autograder.catalog import LabSource
from autograder.classroom.files import files_in
from autograder.classroom.folder import AUTHOR_ONLY, SECRET, ClassFolder, prepare_alembic
from autograder.errors import UnusableInput
from autograder.notebook.saved import read_notebook
from autograder.storage import write_whole

NOTE = "START-HERE.md"
HOW_TO_START = """\
# {lab}

1. Install Loop Lab as its README says, and keep this folder whole.
2. In the folder that holds this one, open the lab: `looplab start {lab}`
3. Run the cells in order, and write your answers where the notebook asks. Each check shows its
   points. If an exercise has hints, its check says how to get them.
4. Save, then see your score: `looplab check {lab}`{hidden}
5. Hand in one file, `{lab}.ipynb`.

If `looplab` is not found, go to the folder that you cloned, and write `python bootstrap.py` in its
place, with the full path of this folder.

If you get a corrected copy of this lab, unpack it somewhere else, or it will replace your work.
"""
HAS_HIDDEN = """
   Your mark also depends on hidden cases, which try each docstring's rules on other inputs."""


def release(folder: ClassFolder, lab: LabSource) -> tuple[Path, list[str]]:
    """Write release/LAB/. Returns a zip of it to hand out, and the files that it leaves out."""
    refuse_exam(lab)
    handout = LabSource(folder.root / "release" / lab.name)
    with folder.locked(), tempfile.TemporaryDirectory(prefix="looplab-") as scratch:
        made = LabSource(_generate(_converter(folder, lab, Path(scratch)), lab))
        left_out = _strays(made)
        files = {
            path.relative_to(made.folder): path.read_bytes()
            for path in files_in(made.folder)
            if path not in left_out
        }
        # An untouched copy, against which `looplab check` judges the student's.
        edition = made.edition.folder.relative_to(made.folder)
        files |= {edition / path: content for path, content in files.items()}
        hidden = HAS_HIDDEN if lab.hidden.is_file() else ""
        files[Path(NOTE)] = HOW_TO_START.format(lab=lab.name, hidden=hidden).encode()
        if handout.folder.exists():
            rmtree(handout.folder)
        for path, content in files.items():
            write_whole(handout.folder / path, content)
    archive = handout.folder.with_name(f"{lab.name}.zip")
    write_zip(archive, {f"{lab.name}/{path.as_posix()}": data for path, data in files.items()})
    return archive, [path.relative_to(made.folder).as_posix() for path in left_out]


def refuse_exam(lab: LabSource) -> None:
    """An exam's checks in source/ would give its fixes away."""
    if lab.is_exam:
        raise UnusableInput(
            f"{lab.name} is an exam. `looplab class exam {lab.name}` writes its papers, and "
            f"`looplab class grade {lab.name}` grades them."
        )


def _strays(lab: LabSource) -> list[Path]:
    """The files that the lab does not name as the students'."""
    named = {lab.notebook, lab.checks, lab.folder / "glossary.md", *lab.data_files}
    return [path for path in files_in(lab.folder) if path not in named]


@contextmanager
def fresh_handout(folder: ClassFolder, lab: LabSource, gradebook: Any = None) -> Iterator[Path]:
    """The students' copy as source/ now has it. An open gradebook is brought into line."""
    with tempfile.TemporaryDirectory(prefix="looplab-") as scratch:
        converter = _converter(folder, lab, Path(scratch))
        converter.no_database = True
        saving = _SaveCellsInto(gradebook=gradebook) if gradebook else None
        steps = (saving if step is SaveCells else step for step in converter.preprocessors)
        converter.preprocessors = [step for step in steps if step]
        made = _generate(converter, lab)
        # An answer can read this folder, so it holds no more than the students were given.
        for path in _strays(LabSource(made)):
            if not (folder.root / "release" / lab.name / path.relative_to(made)).exists():
                path.unlink()
        yield made


class _SaveCellsInto(SaveCells):  # type: ignore[misc]
    """nbgrader's step, on a gradebook that is open already, and only if a cell has changed."""

    def __init__(self, gradebook: Any) -> None:
        super().__init__()
        self.gradebook = gradebook

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        self.notebook_id = resources["nbgrader"]["notebook"]
        self.assignment_id = resources["nbgrader"]["assignment"]
        labels = (cell.metadata.get("nbgrader", {}) for cell in nb.cells)
        checksums = {each["grade_id"]: each["checksum"] for each in labels if "checksum" in each}
        if checksums != self._saved_checksums():
            self.gradebook.update_or_create_assignment(self.assignment_id)
            self.new_grade_cells: dict[str, Any] = {}
            self.new_solution_cells: dict[str, Any] = {}
            self.new_task_cells: dict[str, Any] = {}
            self.new_source_cells: dict[str, Any] = {}
            for index, cell in enumerate(nb.cells):
                self.preprocess_cell(cell, resources, index)
            self._create_notebook(nb)
        return nb, resources

    def _saved_checksums(self) -> dict[str, str]:
        try:
            notebook = self.gradebook.find_notebook(self.notebook_id, self.assignment_id)
        except MissingEntry:
            return {}
        return {cell.name: cell.checksum for cell in notebook.source_cells}


def named_files(folder: Path, prefix: str) -> dict[str, bytes]:
    return {
        f"{prefix}/{f.relative_to(folder).as_posix()}": f.read_bytes() for f in files_in(folder)
    }


def write_zip(path: Path, files: dict[str, bytes]) -> None:
    write_whole(path, zip_bytes(files))


def zip_bytes(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _converter(folder: ClassFolder, lab: LabSource, destination: Path) -> Any:
    read_notebook(lab.notebook)  # for a clearer message than nbgrader's, if it is damaged
    prepare_alembic()
    course = CourseDirectory(
        config=folder.config, assignment_id=lab.name, release_directory=str(destination)
    )
    course.ignore = [*course.ignore, *AUTHOR_ONLY, SECRET]
    log = logging.Logger("nbgrader", logging.ERROR)
    return GenerateAssignment(coursedir=course, config=folder.config, force=True, log=log)


def _generate(converter: Any, lab: LabSource) -> Path:
    said = io.StringIO()
    converter.log.addHandler(logging.StreamHandler(said))
    try:
        converter.start()
    except NbGraderException as error:
        causes = [line for line in said.getvalue().splitlines() if "Error: " in line]
        cause = causes[-1] if causes else error
        raise UnusableInput(f"nbgrader cannot release {lab.notebook}: {cause}") from None
    return Path(converter.coursedir.release_directory, lab.name)
