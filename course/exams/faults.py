"""Faults to plant, from a lab's wrong attempts and from mutants of its reference answers."""

import builtins
import difflib
import re
from collections.abc import Collection, Iterator, Sequence
from random import Random

from autograder.authoring.attempts import Wrong
from autograder.authoring.mutants import mutants
from autograder.authoring.parts import Part
from autograder.notebook.code import parse_code
from course.exams.bank import Question, tidy
from course.exams.model import Fault

# Kinds of mutant. The others, such as `if False:`, look like nothing that a person would write.
CHANGED, DROPPED = ("operator swapped", "integer plus one", "bool flipped"), "statement dropped"
ARTIFICIAL = re.compile(r"__import__|\bpass$|\b(if|and|or|not) (True|False)\b|^\s*\(", re.MULTILINE)
MAX_CHANGED_LINES = 4  # removed and added
MAX_LINE = 100
CONTEXT = 8  # characters on each side of a change, by which the same code is recognised


def candidates(question: Question) -> Iterator[Fault]:
    """Small changes that do not stand out. Whether each is wrong is still to be tried."""
    right = question.cell()
    known = {*question.imports, *vars(builtins), *parse_code(right).binds}
    seen = {right}
    for name in question.exercises:
        for kind, title, code in _changes(question, name):
            cell = question.cell(name, code)
            changed = changed_lines(right, cell)
            added = "\n".join(line[1:] for line in changed if line.startswith("+"))
            if (
                cell not in seen
                and len(changed) <= MAX_CHANGED_LINES
                and not ARTIFICIAL.search(added)
                and not _has_a_twin(changed, cell)
                and all(len(line) <= MAX_LINE for line in added.split("\n"))
                and parse_code(cell).uses - parse_code(right).uses <= known
            ):
                seen.add(cell)
                yield Fault(function=name, title=title, kind=kind, code=cell)


def wrong_versions(question: Question, rng: Random) -> dict[str, str]:
    """For a test question, by what is wrong with each. Nobody sees these, so any style will do.

    The lab's wrong attempts come first, since they are mistakes that people make.
    """
    [part] = question.parts
    attempts = [(a.title, a.source(part.code)) for a in question.bank.attempts(part.name, Wrong)]
    # Any test at all notices a missing statement.
    changes = [(title, code) for _, title, code in _mutated(part, CHANGED)]
    shuffled = [*rng.sample(attempts, len(attempts)), *rng.sample(changes, len(changes))]
    return {title: tidy(code) for title, code in shuffled}


def changed_lines(before: str, after: str) -> list[str]:
    """Each begins with - or +."""
    lines = difflib.unified_diff(before.split("\n"), after.split("\n"), n=0, lineterm="")
    return [line for line in list(lines)[2:] if not line.startswith("@@")]


def lost_lines(right: str, faulty: str) -> list[str]:
    """The lines that a fix brings back, without their indentation."""
    added = (line[1:].strip() for line in changed_lines(faulty, right) if line.startswith("+"))
    return [line for line in added if line not in faulty]


def _has_a_twin(changed: Sequence[str], cell: str) -> bool:
    """Whether the faulty cell still has the right code elsewhere, for a student to copy."""
    right, wrong = ("\n".join(x[1:].strip() for x in changed if x[0] == sign) for sign in "-+")
    edits = [
        x for x in difflib.SequenceMatcher(None, right, wrong).get_opcodes() if x[0] != "equal"
    ]
    fix = right[max(0, edits[0][1] - CONTEXT) : edits[-1][2] + CONTEXT] if edits else ""
    return bool(fix) and fix not in wrong and fix in cell


def _changes(question: Question, name: str) -> Iterator[tuple[str, str, str]]:
    """The kind of mutant, what is wrong, and the exercise's cell with that mistake in it."""
    part = question.bank.part(name)
    for attempt in question.bank.attempts(name, Wrong):
        if not attempt.code:  # a cell that was written afresh would be known by its style
            yield "", attempt.title, attempt.source(part.code)
    yield from _mutated(part, (*CHANGED, DROPPED))


def _mutated(part: Part, kinds: Collection[str]) -> Iterator[tuple[str, str, str]]:
    for mutant in mutants(part.source):
        if mutant.kind in kinds and (code := mutant.in_place(part.source)):
            became = "is missing" if mutant.kind == DROPPED else f"became `{mutant.after}`"
            yield mutant.kind, f"`{mutant.before}` {became}", code
