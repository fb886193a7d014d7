"""START.ipynb, written with its outputs in place so that it shows everything on arrival."""

from pathlib import Path

import nbformat
from markupsafe import Markup
from nbformat import NotebookNode
from nbformat.sign import NotebookNotary

from autograder.authoring.build import KERNEL
from autograder.storage import write_whole
from course.views.output import styled
from course.views.start import course_map, restock_run

NAME = "START.ipynb"

WELCOME = """\
# Loop Lab

An agent is a language model that uses tools in a loop. In this course you build that loop by hand,
then give it memory, brakes and a human reviewer, and take it to production. You need no API key.

Here is the agent that you will have written by the end of lab 03."""
MAP = """\
## The labs

Run the cell below (click it, then **Shift+Enter**) to bring the map up to date."""
HELP = """\
## When you are stuck

- A failed check says which case failed, and shows the run. Read that first.
- `hint("name")` gives one more hint each time, and at the end offers the reference answer.
- Each lab stands alone, so you can skip ahead. Terms are in the [glossary](glossary.md).
- In a terminal (**File > New > Terminal**), `looplab reset 03` starts a lab again and
  `looplab update` brings in a newer course. Both make a backup first."""


def write_start_page(root: Path) -> None:
    """Write the page afresh. Cells that the learner added to it stay."""
    cells = [
        nbformat.v4.new_markdown_cell(WELCOME, id="start-welcome"),
        _shown("show_restock", *restock_run()),
        nbformat.v4.new_markdown_cell(MAP, id="start-map"),
        _shown("show_map", *course_map(root)),
        nbformat.v4.new_markdown_cell(HELP, id="start-help"),
    ]
    for cell in cells:
        cell.metadata.update(editable=False, deletable=False)
    own = _own_cells(root / NAME)
    page = nbformat.v4.new_notebook(cells=cells + own, metadata={"kernelspec": KERNEL})
    write_whole(root / NAME, nbformat.writes(page))
    # JupyterLab strips the styles from outputs unless they are signed. Ours are all that we sign.
    if not any(cell.get("outputs") for cell in own):
        NotebookNotary().sign(page)


def _own_cells(path: Path) -> list[NotebookNode]:
    if not path.exists():
        return []
    try:
        saved = nbformat.read(path, as_version=4).cells
    except (ValueError, AttributeError, nbformat.ValidationError):
        path.replace(path.with_suffix(".damaged"))
        return []
    return [cell for cell in saved if cell.source and not cell.get("id", "").startswith("start-")]


def _shown(function: str, body: Markup, text: str) -> NotebookNode:
    output = nbformat.v4.new_output("display_data", {"text/html": styled(body), "text/plain": text})
    source = f"from course.views.start import {function}; {function}()"
    cell: NotebookNode = nbformat.v4.new_code_cell(source, id=f"start-{function}", outputs=[output])
    return cell
