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
def adapt(
    name: Annotated[str, typer.Argument(metavar="LAB", help="A lab's number or full name.")],
    folder: Annotated[Path, typer.Option("--to", help="The folder of your own labs.")] = Path(
        "private"
    ),
) -> None:
    """For teachers: copy one of the course's labs, to change it for your class."""
    from autograder.catalog import visible_files
    from autograder.storage import write_whole

    with one_line_errors():
        lab = pick(catalog.labs(), name)
        copy = LabSource(folder / lab.name)
        if copy.folder.exists():
            raise UnusableInput(f"{copy.folder} exists. Edit it, or name another folder with --to.")
        for path in visible_files(lab.folder):
            write_whole(copy.folder / path.relative_to(lab.folder), path.read_bytes())
    typer.echo(f"Copied {lab.name} to {copy.folder}. Edit lesson.py and checks.py there. Then:")
    typer.echo(f"  looplab build --from {folder}\n  looplab verify --from {folder}")
    typer.echo(f"  looplab class init CLASS --labs {folder}")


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
    seeds: Annotated[int, typer.Option(min=1, help="Seeds to try, besides a private one.")] = 2,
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
    """The labs to work on, those whose code they may be given, and where handouts go."""
    own = find_labs(folder or catalog.SOLUTIONS)
    if not own:
        raise UnusableInput(f"{folder} holds no lab: no folder like 90-topic with a checks.py.")
    chosen = [pick(own, name) for name in names] if names else own
    return (chosen, own + catalog.labs(), None) if folder else (chosen, own, catalog.LABS)
