"""Proving a lab sound. Each function yields the faults that it finds."""

import ast
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbgrader.utils import determine_grade

from autograder.agent.answers import CannotKeep, require_importable
from autograder.agent.library import Library
from autograder.authoring.answer_runner import AnswerRunner
from autograder.authoring.attempt_faults import attempt_faults
from autograder.authoring.attempts import Attempt, Right, Wrong
from autograder.authoring.boundary_check import boundary_check
from autograder.authoring.build import drifted, generate, source_notebook, starter_notebook
from autograder.authoring.lesson import whole_library
from autograder.authoring.pacing import pacing_faults
from autograder.catalog import LabSource, load_module
from autograder.cells import Role, name_of, role_of
from autograder.notebook.code import Definition
from autograder.storage import write_whole
from autograder.trial import PUBLIC_SEEDS

LEAST_WRONG, LEAST_RIGHT, LEAST_HINTS = 3, 2, 3
CELL_SECONDS = 300

EQUAL_TO_EVERYTHING = """
class _Anything:
    calls_left = 1000  # or an agent loop would call it until the case's time is up
    def __eq__(self, other): return True
    def __hash__(self): return 0
    def __getattr__(self, name): return self
    def __call__(self, *args, **kwargs):
        self.calls_left -= 1
        assert self.calls_left > 0
        return self
"""


def verify(
    lab: LabSource,
    course: Sequence[LabSource],
    released: Path | None,
    seeds: int = len(PUBLIC_SEEDS),
) -> Iterator[str]:
    """Every fault of a lab. Right answers are tried on `seeds` seeds, and on a private one."""
    lab, *course = (LabSource(each.folder.resolve()) for each in (lab, *course))
    released = released and released.resolve()
    with in_copy_of(lab):
        faults = list(_faults(lab, course, released, seeds))
    yield from faults


@contextmanager
def in_copy_of(lab: LabSource) -> Iterator[None]:
    """Work in a folder like a learner's, where `data/` is found and writing does no harm."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        for path, content in lab.handout().items():
            write_whole(folder / path, content)
        yield


def _faults(
    lab: LabSource, course: Sequence[LabSource], released: Path | None, seeds: int
) -> Iterator[str]:
    for path in drifted(generate(lab, course, released)):
        yield f"{path.parent.name}/{path.name} has drifted from its source. Run `looplab build`."
    runner = AnswerRunner(lab, course)
    listed = load_module(lab.attempts)
    source = source_notebook(runner.lesson, runner.lab)
    yield from _shape_faults(runner, listed.ATTEMPTS, is_the_courses=released is not None)
    yield from _module_faults(whole_library([lab], course), lab)
    starter = starter_notebook(source)
    yield from _starter_faults(runner, starter)
    if released is not None:
        yield from _leaks(runner, released / lab.name)
    if released is not None and lab.pictures.is_file():
        yield from pacing_faults(runner, lab)
    with boundary_check(lab, runner.lesson, starter) as across:
        yield from attempt_faults(runner, across, listed.ATTEMPTS, range(seeds))
    yield from _solution_faults(run_in_kernel(source, lab), listed.SHOWS)


def run_in_kernel(notebook: NotebookNode, lab: LabSource) -> NotebookNode:
    """Run a notebook top to bottom in a real kernel, in a folder like a learner's."""
    # With none of the author's settings, a "try it live" cell cannot spend their money.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("LOOPLAB_")}
    environment["LOOPLAB_LIVE"] = "off"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for path, content in lab.handout().items():
            write_whole(folder / path, content)
        client = NotebookClient(
            notebook,
            timeout=CELL_SECONDS,
            allow_errors=True,
            coalesce_streams=True,  # a kernel flushes on a timer, even in the middle of a line
            shutdown_kernel="immediate",  # unloading the libraries takes most of a second
            extra_arguments=["--log-level=ERROR"],
        )
        # A killed kernel does not remove its temporary files, so they go with the folder.
        return client.execute(cwd=folder, env=environment | {"TMPDIR": folder})


def _shape_faults(
    runner: AnswerRunner, attempts: Sequence[Attempt], is_the_courses: bool
) -> Iterator[str]:
    for name, exercise in runner.lab.exercises.items():
        kinds = [type(attempt) for attempt in attempts if attempt.exercise == name]
        if kinds.count(Wrong) < LEAST_WRONG or kinds.count(Right) < LEAST_RIGHT:
            yield f"{name} needs {LEAST_WRONG} wrong attempts and {LEAST_RIGHT} right ones."
        if (exercise.hints or is_the_courses) and len(exercise.hints) < LEAST_HINTS:
            yield f"{name} needs {LEAST_HINTS} hints{'' if is_the_courses else ', or none'}."
        if exercise.hints and name not in runner.lesson.reasons:
            yield f'{name} needs a markdown cell with why="{name}".'
    written = runner.lesson.having(Role.WRITTEN)
    if not written or not all(each.points and "Rubric" in each.source for each in written):
        yield 'The lab needs a written question, and each needs points and a "Rubric".'


def _module_faults(library: Library, lab: LabSource) -> Iterator[str]:
    """A cell that is part of the agent must work in an export, and be documented."""
    for piece in (each for each in library.pieces if each.lab == lab.name and each.is_for_agent):
        try:
            require_importable(piece.code, library, piece)
        except CannotKeep as problem:
            yield f"{piece.name} cannot go in the module {piece.module}: it {problem}."
        for name in undocumented(piece.code):
            yield f"{name}, in the module {piece.module}, needs a docstring."


def undocumented(code: str) -> Iterator[str]:
    """The public functions, classes and methods that have no docstring."""
    for node in ast.parse(code).body:
        for each in [node, *node.body] if isinstance(node, ast.ClassDef) else [node]:
            is_public = isinstance(each, Definition) and not each.name.startswith("_")
            if is_public and isinstance(each, Definition) and not ast.get_docstring(each):
                yield each.name


def _starter_faults(runner: AnswerRunner, starter: NotebookNode) -> Iterator[str]:
    blanks = {name_of(c): c.source for c in starter.cells if role_of(c) is Role.ANSWER}
    namespace = runner.load(blanks)
    for name, exercise in runner.lab.exercises.items():
        # Both in an untouched notebook, and with everything else solved.
        for verdict in (runner.lab.judge(name, namespace), runner.judge(name, blanks[name])):
            if verdict.status != "not_attempted":
                yield f'The starter should be "not attempted", but gets: {verdict.message}'
        cheat = EQUAL_TO_EVERYTHING + " = ".join([*exercise.defines, "_Anything()"])
        if runner.lab.judge(name, runner.load({}) | _names(cheat)).passed:
            yield f"{name} passes an object that claims to equal everything."


def _names(code: str) -> dict[str, object]:
    namespace: dict[str, object] = {}
    exec(code, namespace)
    return namespace


def _leaks(runner: AnswerRunner, folder: Path) -> Iterator[str]:
    handout = LabSource(folder)
    if not (handout.notebook.is_file() and handout.checks.is_file()):
        return  # reported as drift
    for path in folder.iterdir():
        if path.is_file() and path not in (handout.notebook, handout.checks):
            yield f"{path.name} does not belong in the learner's copy of the lab."
    cells = nbformat.read(handout.notebook, as_version=4).cells
    sources = [handout.checks.read_text(encoding="utf-8"), *(cell.source for cell in cells)]
    sources += [piece.code for piece in Library.read(folder).pieces if piece.lab == handout.name]
    public = "".join("".join(sources).split())
    secrets = {"a hidden test": "check_private", "solution marks": "BEGIN SOLUTION"}
    for part in runner.lesson.having(Role.ANSWER):
        pieces = part.source.split("### BEGIN SOLUTION")[1:]
        solutions = [piece.partition("### END SOLUTION")[0] for piece in pieces]
        secrets[f"the answer to {part.name}"] = max(solutions, key=len, default=part.source)
    for part in runner.lesson.having(Role.WRITTEN):
        secrets[f"the rubric of {part.name}"] = part.source
    for what, text in secrets.items():
        if "".join(text.split()) in public:
            yield f"The learner's copy holds {what}."


def _solution_faults(solved: NotebookNode, figures: Sequence[str]) -> Iterator[str]:
    shown = []
    for cell in solved.cells:
        for output in cell.get("outputs", []):
            if output.output_type == "error":
                yield f"In the solution, {cell.id} raises {output.ename}: {output.evalue}"
            elif output.get("name") == "stderr":
                yield f"In the solution, {cell.id} writes to stderr: {output.text}"
            shown.append(output.get("text") or output.get("data", {}).get("text/plain", ""))
        if role_of(cell) is Role.CHECK:
            score, points = determine_grade(cell)
            if score != points:
                yield f"nbgrader gives the solution {score} of {points} for {name_of(cell)}."
    for figure in figures:
        if not any(figure in text for text in shown):
            yield f"No output of the solution shows {figure!r}."
