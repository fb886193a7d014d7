"""Commands for someone taking the course."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.catalog import pick
from autograder.errors import UnusableInput
from course.catalog import DEFAULT_WORK_FOLDER
from course.cli.errors import one_line_errors

commands = typer.Typer()

RELOAD = "If a lab is open in JupyterLab, choose File > Reload Notebook from Disk."


@commands.command()
def start(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where you work. Default: my-labs.")
    ] = None,
    launch: Annotated[bool, typer.Option(help="Open JupyterLab.")] = True,
    browser: Annotated[bool, typer.Option(help="Open a browser on it.")] = True,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="If it is in use, a nearby one is taken.")
    ] = None,
) -> None:
    """Copy in the labs that you lack, and open the course. Never overwrites your work."""
    from course.workspace.folder import WorkFolder
    from course.workspace.start_page import write_start_page

    with one_line_errors():
        work = WorkFolder.create(folder or WorkFolder.near(Path()) or DEFAULT_WORK_FOLDER)
        with work.changing():
            added = work.add_missing()
            write_start_page(work.root)
        typer.echo(f"Your labs are in {work.root}" + (f" ({len(added)} new)." if added else "."))
        if work.outdated():
            typer.echo("The installed course is newer. `looplab update` brings it in.")
    if launch:
        from course.workspace.launch import open_jupyterlab

        options = [f"--port={port}"] if port else []
        open_jupyterlab(work.root, options if browser else [*options, "--no-browser"])


@commands.command()
def progress() -> None:
    """Show which exercises you have passed, and what comes next."""
    from course.workspace.folder import WorkFolder
    from course.workspace.progress import course_progress, next_lab, summary

    with one_line_errors():
        labs = course_progress(WorkFolder.around(Path()).root)
    width = max(len(each.title) for each in labs)
    for each in labs:
        marks = "".join("x" if name in each.passed else "." for name in each.exercises)
        typer.echo(
            f"{each.lab.number}  {each.title:{width}}  {each.minutes or '?':>3} min  "
            f"{len(each.passed)} of {len(each.exercises)}  [{marks}]  {each.problem}".rstrip()
        )
    upcoming = next_lab(labs)
    onward = f"Next: {upcoming.to_do[0]} in {upcoming.path}" if upcoming else "You have finished."
    typer.echo(f"\n{summary(labs)}. {onward}")


@commands.command()
def update() -> None:
    """Take the installed course's text and checks, and keep your work. Backs up first."""
    from course.workspace.folder import WorkFolder, handouts
    from course.workspace.start_page import write_start_page

    problems = []
    with one_line_errors(), (work := WorkFolder.around(Path())).changing():
        for lab in work.add_missing():
            typer.echo(f"Added {lab.name}.")
        if outdated := work.outdated():
            typer.echo(f"Backed up to {work.back_up(outdated)}")
        for lab in outdated:
            try:
                reworded = ", ".join(work.update(lab))
            except UnusableInput as problem:
                problems.append(f"looplab: {problem} It was left as it is.")
                continue
            typer.echo(f"Updated {lab.name}." + (f" Read again: {reworded}." if reworded else ""))
        for lab in handouts():
            work.store_references(lab)
        work.update_glossary()
        write_start_page(work.root)
    typer.echo(RELOAD if outdated else "Everything is up to date.")
    if problems:
        typer.echo("\n".join(problems), err=True)
        raise typer.Exit(2)


@commands.command()
def reset(
    name: Annotated[str, typer.Argument(metavar="LAB", help="A lab's number or full name.")],
) -> None:
    """Start a lab again from its blank notebook. Backs up first."""
    from course.workspace.folder import WorkFolder, handouts

    with one_line_errors(), (work := WorkFolder.around(Path())).changing():
        lab = pick(handouts(), name)
        typer.echo(f"Backed up to {work.back_up([lab])}")
        work.reset(lab)
    typer.echo(f"Reset {lab.name}. {RELOAD}")
