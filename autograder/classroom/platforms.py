"""Filling a lab's marks into the instructor's own Canvas export or Moodle worksheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.catalog import LabSource
from autograder.classroom.senders import Sender
from autograder.classroom.sheets import Row, Sheet, number, plain, read_sheet, show
from autograder.classroom.standing import Standing
from autograder.errors import UnusableInput

ASSIGNMENT = re.compile(r"(?P<title>.*?)\s*\(\d+\)\s*", re.DOTALL)
PARTICIPANT = re.compile(r"[^\d,;|\t]+(\d+)\s*")  # "Participant 12", in the site's language


@dataclass(frozen=True)
class Line:
    """A student's row."""

    row: Row
    name: str
    platform_id: str
    aliases: frozenset[str]  # what a folder of theirs might be called


@dataclass(frozen=True)
class Form:
    platform: str
    sheet: Sheet
    lines: list[Line]
    column: int
    out_of: float | None
    decimal_mark: str

    def fill(self, everyone: Sequence[Standing], most: float) -> tuple[int, list[str]]:
        """Write in the marks. Return how many, and a line for each student who got none."""
        found: dict[str, list[Line]] = {}
        for line in self.lines:
            for key in {f"#{line.platform_id}", *line.aliases}:
                found.setdefault(key, []).append(line)
        claims: dict[int, list[Standing]] = {}
        problems = []
        for standing in everyone:
            upload = standing.upload
            from_here = upload and upload.platform == self.platform
            key = f"#{upload.platform_id}" if upload and from_here else _alias(standing.student)
            lines = found.get(key, [])
            if len(lines) == 1:
                claims.setdefault(id(lines[0]), []).append(standing)
            else:
                how = "fits several rows of" if lines else "is not in"
                problems.append(f"{standing.student}: unmatched, {how} the sheet")
        filled = 0
        for line in self.lines:
            match claims.get(id(line), []):
                case []:
                    problems.append(f"{line.name}: unmatched, no submission")
                case [standing] if plain(line.row[self.column]) == "ex":
                    problems.append(f"{standing.student}: excused in the sheet, and left so")
                case [standing] if standing.total is not None:
                    mark = standing.total * (self.out_of or most) / most
                    line.row[self.column] = show(mark).replace(".", self.decimal_mark)
                    filled += 1
                case [standing]:
                    problems.append(f"{standing.student}: {standing.why_no_mark}")
                case several:
                    students = " and ".join(standing.student for standing in several)
                    problems.append(f"{line.name}: unmatched, could be {students}")
        return filled, problems


def canvas_form(path: Path, lab: LabSource, title: str | None) -> Form:
    def find_header(rows: list[Row]) -> int | None:
        return next((i for i, r in enumerate(rows) if {"id", "section"} <= {*map(plain, r)}), None)

    sheet = read_sheet(path, find_header, "a Canvas gradebook export (Student, ID, Section)")
    column = _canvas_column(sheet, lab, title, path)
    names = [i for i in map(sheet.column, ("Student", "LastName", "FirstName")) if i is not None]
    ids = [i for i in map(sheet.column, ("ID", "SIS User ID", "SIS Login ID")) if i is not None]
    lines, possible = [], ""
    for row in sheet.rows:
        name = " ".join(row[i].strip() for i in names)
        if (user := number(row[ids[0]])) is not None:
            aliases = _aliases([name, *(row[i] for i in ids)])
            lines.append(Line(row, name, f"{user:.0f}", aliases))
        elif not lines and number(row[column]) is not None:
            possible = row[column]  # the row "Points Possible"
    comma = "," in possible or (sheet.separator == ";" and "." not in possible)
    return Form("canvas", sheet, lines, column, number(possible), "," if comma else ".")


def moodle_form(path: Path, title: str | None) -> Form:
    def find_header(rows: list[Row]) -> int | None:
        wide = [i for i, row in enumerate(rows) if sum(bool(cell.strip()) for cell in row) > 3]
        return next((i for i in wide[:1] if _identifiers(rows[i + 1 : i + 2]) is not None), None)

    sheet = read_sheet(path, find_header, "a Moodle grading worksheet with participants in it")
    identifier = sheet.column("Identifier")
    identifier = identifier if identifier is not None else _identifiers(sheet.rows[:1]) or 0
    matches = [(row, PARTICIPANT.fullmatch(row[identifier])) for row in sheet.rows]
    lines = []
    for row, match in matches:
        if match:
            name = row[sheet.column("Full name") or identifier + 1].strip()
            emails = [cell.strip() for cell in row if re.fullmatch(r"\s*\S+@\S+\s*", cell)]
            logins = [email.partition("@")[0] for email in emails]
            lines.append(Line(row, name, match[1], _aliases([name, *emails, *logins])))
    # Headers are in the site's language. In any, the grade comes just before its maximum.
    maxima = [
        i
        for i in range(1, len(sheet.header))
        if len(values := {number(line.row[i]) for line in lines}) == 1 and values.pop()
    ]
    maximum = sheet.column("Maximum grade") or (maxima[-1] if maxima else None)
    column = sheet.column(title or "Grade")
    if column is None and maximum and not title:
        column = maximum - 1
    if column is None:
        raise UnusableInput(
            f"{path}: name the grade column with --column: {_titles(sheet.header)}."
        )
    if sheet.column("Scale") is not None:
        raise UnusableInput(f"{path}: the assignment is graded on a scale. Set it to points.")
    possible = lines[0].row[maximum] if maximum and lines else ""
    if maximum and maximum not in maxima:
        title = sheet.header[maximum]
        raise UnusableInput(f"{path}: {title!r} must hold the same number in every row.")
    return Form("moodle", sheet, lines, column, number(possible), "," if "," in possible else ".")


def _identifiers(rows: list[Row]) -> int | None:
    return next((i for r in rows for i, cell in enumerate(r) if PARTICIPANT.fullmatch(cell)), None)


def _canvas_column(sheet: Sheet, lab: LabSource, title: str | None, path: Path) -> int:
    matches = {i: ASSIGNMENT.fullmatch(heading) for i, heading in enumerate(sheet.header)}
    titles = {i: plain(match["title"]) for i, match in matches.items() if match}
    if title:
        tiers = [[i for i in titles if plain(title) in (titles[i], plain(sheet.header[i]))]]
    else:
        topic = lab.name.partition("-")[2].replace("-", " ")
        words = {i: text.replace("-", " ") for i, text in titles.items()}
        numbers = {i: {int(n) for n in re.findall(r"\d+", text)} for i, text in words.items()}
        fitting = [i for i in titles if numbers[i] <= {int(lab.number)}]
        tiers = [
            [i for i in fitting if re.search(rf"\b{re.escape(topic)}\b", words[i])],
            [i for i in fitting if re.search(r"\blab ?\d", words[i])],
            fitting if len(titles) == 1 else [],
        ]
    found = next(filter(None, tiers), [])
    if len(found) != 1:
        raise UnusableInput(
            f"{path}: cannot tell which assignment is {lab.name}. Name it with --column. "
            f"The assignments are: {_titles([sheet.header[i] for i in titles])}."
        )
    return found[0]


def _titles(headings: Sequence[str]) -> str:
    return ", ".join(map(repr, headings)) or "none"


def _aliases(names: Sequence[str]) -> frozenset[str]:
    return frozenset(_alias(name) for name in names if name.strip())


def _alias(name: str) -> str:
    """Equal for "Ada Lovelace", "Lovelace, Ada" and "ada_lovelace"."""
    return " ".join(sorted(Sender(name).slug.casefold().split("_")))
