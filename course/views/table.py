"""A list of dicts as a table."""

from collections.abc import Iterable, Mapping
from numbers import Number

from autograder.errors import UnusableInput
from autograder.transcript import clip
from course.views.markup import abridge, count, join, muted, table
from course.views.output import show

_MOST_ROWS = 200


def show_table(rows: Iterable[Mapping[str, object]], caption: str = "") -> None:
    """Show the first 200 rows, with a column for every key. Columns of numbers align right."""
    everything = list(rows)
    if not all(isinstance(row, Mapping) for row in everything):
        raise UnusableInput("show_table takes a list of dicts, one for each row.")
    shown = everything[:_MOST_ROWS]
    keys = list(dict.fromkeys(key for row in shown for key in row))
    if not keys:
        text = f"{caption}: no rows." if caption else "No rows."
        show(muted(text), text=text)
        return
    cells = [[_cell(row.get(key, "")) for key in keys] for row in shown]
    numeric = [
        column
        for column, key in enumerate(keys)
        if all(_is_number(row[key]) for row in shown if row.get(key) is not None)
    ]
    hidden = len(everything) - len(shown)
    note = f"… and {count(hidden, 'more row')}" if hidden else ""
    lines = [caption, *_aligned([[str(key) for key in keys], *cells]), note]
    show(
        join(table(keys, cells, caption=caption, numeric=numeric), muted(note) if note else None),
        text="\n".join(filter(None, lines)),
    )


def _is_number(value: object) -> bool:
    return isinstance(value, Number) and not isinstance(value, bool)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"  # 0.3, not 0.30000000000000004
    return abridge(str(value), 600)


def _aligned(rows: list[list[str]]) -> list[str]:
    clipped = [[clip(cell, 80) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*clipped, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in clipped]
