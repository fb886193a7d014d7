"""Commands for people who write labs."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.catalog import LabSource, find_labs, pick
from autograder.errors import UnusableInput
from course import catalog
from course.cli.errors import one_line_errors

commands = typer.Typer()

Labs = Annotated[
    list[str] | None, typer.Argument(metavar="[LAB]...", help="Names or numbers. Default: all.")
]
Folder = Annotated[
    Path | None, typer.Option("--from", help="A folder of your own labs, instead of the course's.")
]


@commands.command()
def build(
    labs: Labs = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing; fail on drift.")] = False,
    folder: Folder = None,
) -> None:
    """For authors: generate the notebooks from the lessons."""
    from autograder.authoring.build import drifted, generate, write

    stale = []
    with one_line_errors():
        chosen, course, released = _select(labs, folder)
        for lab in chosen:
            files = generate(lab, course, released)
            stale += drifted(files)
            if not check:
                write(files)
    for path in stale:
        typer.echo(f"{'drifted' if check else 'wrote'} {path}")
    if not stale:
        typer.echo("Everything is up to date.")
    raise typer.Exit(1 if check and stale else 0)


@commands.command()
def verify(
    labs: Labs = None,
    seeds: Annotated[int, typer.Option(min=1, help="Seeds to try right answers on.")] = 3,
    folder: Folder = None,
) -> None:
    """For authors: prove that right answers pass and wrong ones fail."""
    from textwrap import indent

    from autograder.authoring.verify import verify as faults_of

    sound = True
    with one_line_errors():
        chosen, course, released = _select(labs, folder)
        for lab in chosen:
            faults = list(faults_of(lab, course, released, seeds))
            typer.echo(f"{lab.name}: {'FAILED' if faults else 'ok'}")
            for fault in faults:
                typer.echo("  - " + indent(fault, "    ").lstrip())
            sound = sound and not faults
    raise typer.Exit(0 if sound else 1)


def _select(
    names: list[str] | None, folder: Path | None
) -> tuple[list[LabSource], list[LabSource], Path | None]:
    """The labs to work on, those that given cells may come from, and where handouts go."""
    own = find_labs(folder or catalog.SOLUTIONS)
    if not own:
        raise UnusableInput(f"{folder} holds no lab: no folder like 17-topic with a checks.py.")
    chosen = [pick(own, name) for name in names] if names else own
    return (chosen, own + catalog.labs(), None) if folder else (chosen, own, catalog.LABS)
