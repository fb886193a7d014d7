"""The `looplab` command. Commands import what they need when run, so that `--help` is quick."""

import gc
import io
import sys
from importlib import metadata
from typing import Annotated

import typer

from course.cli import author, classroom, exams, export, learner, model, serve, site

app = typer.Typer(
    help="Loop Lab: build an LLM agent loop by hand, and have it graded with no API key.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(learner.commands)
app.add_typer(exams.learner_commands)
app.add_typer(export.commands)
app.add_typer(classroom.commands)
app.add_typer(site.commands)
app.add_typer(model.commands)
app.add_typer(serve.commands)
app.add_typer(author.commands)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"looplab {metadata.version('looplab')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    gc.set_threshold(50_000)  # At Python's usual 700, collections slow a command's imports down.
    # Redirected output on Windows has an encoding that can't write many people's names.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
