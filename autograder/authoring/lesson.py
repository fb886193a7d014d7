"""Reading a `lesson.py`: jupytext's percent format, with a cell's role in its header."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import jupytext

from autograder.authoring import frame
from autograder.authoring.predictions import render_prediction
from autograder.catalog import LabSource, pick
from autograder.cells import Role
from autograder.errors import UnusableInput

SOLUTION_MARK = re.compile(r"^[ \t]*### (BEGIN|END) SOLUTION[ \t]*(\n|$)", re.MULTILINE)
NAMED_ROLES = (Role.SETUP, Role.ANSWER, Role.WRITTEN)


@dataclass(frozen=True)
class Part:
    """One cell of the built notebook."""

    role: Role
    name: str
    source: str
    points: int = 0  # of the written question; a check's points are in checks.py

    @property
    def code(self) -> str:
        """The source without nbgrader's solution marks."""
        return SOLUTION_MARK.sub("", self.source).rstrip()


@dataclass(frozen=True)
class Lesson:
    parts: list[Part]
    reasons: dict[str, str]  # by exercise: why its reference answer is written as it is

    def having(self, *roles: Role) -> list[Part]:
        return [part for part in self.parts if part.role in roles]

    @property
    def answers(self) -> dict[str, str]:
        return {part.name: part.code for part in self.having(Role.ANSWER)}


def read_lesson(lab: LabSource, course: Sequence[LabSource] = ()) -> Lesson:
    """The lesson's cells. Given cells come from the labs of `course`."""
    parts: list[Part] = []
    reasons = {}
    for kind, header, source in _cells(lab):
        if "why" in header:
            reasons[header["why"]] = source
        elif "given" in header:
            parts.extend(_given(each, lab, course) for each in header["given"].split())
        elif role := next((role for role in NAMED_ROLES if role in header), None):
            parts.append(Part(role, header[role], source, int(header.get("points", 0))))
            if role is Role.ANSWER:
                parts.append(Part(Role.CHECK, header[role], f'check("{header[role]}")'))
        else:
            text = render_prediction(source) if "predict" in header else source
            parts.append(unnamed(Role.DEMO if kind == "code" else Role.TEXT, text))
    if not parts:
        raise UnusableInput(f"{lab.lesson} has no cells.")
    parts.insert(1, Part(Role.SETUP, frame.NAME, frame.SURROUNDINGS))
    parts.append(unnamed(Role.TEXT, frame.CLASS_LINKS))
    return Lesson(list(_uniquely_named(parts, lab)), reasons)


def unnamed(role: Role, source: str) -> Part:
    return Part(role, hashlib.sha256(source.encode()).hexdigest()[:8], source)


def _cells(lab: LabSource) -> list[tuple[str, dict[str, str], str]]:
    return _parse(lab.lesson.read_text(encoding="utf-8"))


@cache
def _parse(text: str) -> list[tuple[str, dict[str, str], str]]:
    cells = jupytext.reads(text, fmt="py:percent").cells
    return [(cell.cell_type, dict(cell.metadata), cell.source.strip()) for cell in cells]


def _given(reference: str, lab: LabSource, course: Sequence[LabSource]) -> Part:
    origin_name, _, name = reference.partition(":")
    origin = pick(course, origin_name)
    for _, header, source in _cells(origin):
        if name in (header.get(Role.ANSWER), header.get(Role.SETUP)):
            code = Part(Role.GIVEN, name, source).code
            return Part(Role.GIVEN, name, f"# Given: {name}, from lab {origin.number}\n{code}")
    raise UnusableInput(f"{lab.lesson}: {origin.name} has no answer or set-up cell {name!r}.")


def _uniquely_named(parts: list[Part], lab: LabSource) -> Iterator[Part]:
    seen = set()
    for part in parts:
        while (part.role, part.name) in seen:
            if part.role not in (Role.DEMO, Role.TEXT):
                raise UnusableInput(f"{lab.lesson}: two {part.role} cells are named {part.name}.")
            part = replace(part, name=part.name + "x")
        seen.add((part.role, part.name))
        yield part
