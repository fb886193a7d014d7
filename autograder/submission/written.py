"""Finding a written answer, wherever a student typed it around its question."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile

from autograder.cells import Role
from autograder.submission.code import parse_code
from autograder.submission.saved import Cell
from autograder.submission.starter import role


def written_pieces(
    slot: Cell,
    trusted: Sequence[Cell],
    cells: Sequence[Cell],
    version: Mapping[Cell, Cell],
    own: Collection[Cell],
) -> dict[Cell, str]:
    """The student's cells that hold the answer, in order, each with its part of it.

    `version` gives the student's version of a trusted cell, and `own` the cells that they added.
    """
    at = trusted.index(slot)
    neighbours = [c for c in trusted[max(0, at - 1) : at + 2] if c is slot or role(c) is Role.TEXT]
    asked = {line.strip() for cell in neighbours for line in cell.source.splitlines()} - {""}
    in_place = version.get(slot)

    def pieces(candidates: Sequence[Cell]) -> dict[Cell, str]:
        texts = {
            cell: cell.source
            if cell is in_place and cell.wording != slot.wording
            else _added_prose(cell, asked)
            for cell in candidates
            if cell in own or cell in near
        }
        return {cell: text for cell, text in texts.items() if text}

    near = [version[cell] for cell in neighbours if cell in version]
    others = set(version.values()) - set(near)
    anchor = next((version[cell] for cell in reversed(trusted[:at]) if cell in version), None)
    start = cells.index(anchor) + (anchor in others) if anchor else 0
    beside = list(takewhile(lambda cell: cell not in others, cells[start:]))
    if in_place and in_place not in beside:
        beside.append(in_place)
    just_above = list(takewhile(lambda cell: cell not in others, reversed(cells[:start])))[::-1]
    further_below = [cell for cell in cells[start:] if cell.kind != "code"]
    return pieces(beside) or pieces([*just_above, *further_below])


def _added_prose(cell: Cell, asked: Collection[str]) -> str:
    """What a cell says beyond the course's own lines. A code cell counts if it holds no code."""
    source = cell.source
    if cell.kind == "code":
        code = parse_code(source)
        if code.defines or not all(_is_string(statement.node) for statement in code.statements):
            return ""
        source = re.sub(r"(?m)^#+ ?", "", source)  # which markdown would show as a heading
    return "\n".join(line for line in source.splitlines() if line.strip() not in asked).strip()


def _is_string(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Constant(str())):
            return True
    return False
