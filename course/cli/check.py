"""`looplab check`: run saved notebooks afresh against the checks that came with them."""

import json
import os
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

import typer

from autograder.catalog import BACKUPS, LabSource, find_labs
from autograder.checking.lab import NOT_FINAL
from autograder.errors import UnusableInput
from autograder.execution.examiner import Examiner, GradingOptions, Outcome
from autograder.notebook.saved import read_notebook
from autograder.notebook.starter import Starter, reference_answers
from autograder.notebook.work import Work, take_work
from autograder.storage import holds
from course import catalog
from course.workspace.trusted import starter_for

MARKS = {"passed": ("PASS", "green"), "failed": ("FAIL", "red"), "not_attempted": ("TODO", None)}


@dataclass(frozen=True)
class Result:
    """One check, in the form that `--json` prints."""

    id: str
    status: str
    score: float
    max_score: float
    message: str


@dataclass(frozen=True)
class Checked:
    path: str
    lab: str
    score: float
    max_score: float
    checks: list[Result]


def check_paths(paths: list[Path], as_json: bool) -> int:
    """Print the results and return the exit status. A bad file does not hold up the others."""
    starters = [Starter(lab.folder) for lab in find_labs(catalog.LABS)]
    problems: list[UnusableInput] = []
    done = []
    with ExitStack() as stack:
        found = [each for path in paths for each in _find_work(path, starters, problems, stack)]
        pool = ThreadPoolExecutor(min(4, os.cpu_count() or 1))
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        running: set[Examiner] = set()
        stack.callback(_close_all, running)
        runs = [pool.submit(_examine, work, running) for _, work in found]
        for (path, work), run in zip(found, runs, strict=True):
            try:
                outcome = run.result()
            except UnusableInput as error:
                problems.append(error)
                continue
            results = [
                Result(v.id, v.status, v.score, v.max_score, v.message) for v in outcome.verdicts
            ]
            score, most = sum(r.score for r in results), sum(r.max_score for r in results)
            done.append(Checked(str(path), work.starter.name, score, most, results))
            if not as_json:
                _show(done[-1], [*work.repairs, *outcome.notes])
                if outcome.has_hidden_cases:
                    typer.echo(f"  {NOT_FINAL}")
    if as_json and done:
        typer.echo(json.dumps([asdict(each) for each in done], indent=2))
    for problem in problems:
        typer.echo(f"looplab: {problem}", err=True)
    return 2 if problems else int(any(each.score < each.max_score for each in done))


def _examine(work: Work, running: set[Examiner]) -> Outcome:
    with Examiner(work.starter, GradingOptions(_references(work.starter))) as examiner:
        running.add(examiner)
        try:
            return examiner.examine(work)
        finally:
            running.discard(examiner)


def _close_all(running: set[Examiner]) -> None:
    for examiner in list(running):
        examiner.close()


def _references(starter: Starter) -> dict[str, str]:
    """The course's answers, unless the lab has been adapted or is of another edition."""
    stock = LabSource(catalog.SOLUTIONS / starter.name)
    checks = LabSource(starter.folder).checks.read_bytes()
    return reference_answers(stock) if holds(stock.checks, checks) else {}


def _find_work(
    path: Path, starters: list[Starter], problems: list[UnusableInput], stack: ExitStack
) -> list[tuple[Path, Work]]:
    """The labs at a path. In a folder, notebooks that are no lab are passed over."""
    found = []
    earlier_problems = len(problems)
    for file in _notebooks_in(path) if path.is_dir() else [path]:
        try:
            saved = read_notebook(file)
        except UnusableInput as error:
            problems.append(error)
            continue
        if starter := starter_for(file, saved, starters, stack):
            found.append((file, take_work(saved, starter)))
    if not found and len(problems) == earlier_problems:
        what = (
            "There is no lab in this folder" if path.is_dir() else "This is not a lab of the course"
        )
        problems.append(UnusableInput(f"{path}: {what}. `looplab start` gives you the labs."))
    return found


def _notebooks_in(folder: Path) -> list[Path]:
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [n for n in folders if not n.startswith((".", "__")) and n != BACKUPS]
        names = [name for name in files if name.lower().endswith(".ipynb") and name[0] != "."]
        found += [Path(parent, name) for name in names]
    return sorted(found)


def _show(checked: Checked, notes: list[str]) -> None:
    heading = f"{checked.lab}: {checked.score:g} of {checked.max_score:g}"
    typer.echo(f"{typer.style(heading, bold=True)}  ({checked.path})")
    for result in checked.checks:
        is_partial = 0 < result.score < result.max_score
        mark, colour = ("PART", "yellow") if is_partial else MARKS[result.status]
        headline, _, rest = result.message.partition("\n")
        typer.echo(f"  {typer.style(mark, fg=colour)}  {headline}")
        if result.status != "not_attempted" and rest:
            typer.echo(textwrap.indent(rest, " " * 8) + "\n")
    for note in notes:
        typer.echo(f"  Note: {note}.")
