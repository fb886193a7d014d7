"""How a command ends when its input cannot be used."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from autograder.errors import UnusableInput


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Report unusable input as one line on stderr, and exit with status 2."""
    try:
        yield
    except (UnusableInput, OSError) as error:
        typer.echo(f"looplab: {error}", err=True)
        raise typer.Exit(2) from None
