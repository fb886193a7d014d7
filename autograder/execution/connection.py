"""What every way of starting a kernel shares: its environment, its pipes and how it is ended."""

import os
import site
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol

import psutil

from autograder.errors import UnusableInput

SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "MPLBACKEND": "agg",  # no window for a plot
    "PYTHONHASHSEED": "0",  # the same order of a set on every run
    "PIP_NO_INDEX": "1",  # `%pip install` fetches nothing
    "PYTHONBREAKPOINT": "0",
}
# Prefixes of variables that a kernel must not see: the class's secret, and live model settings.
WITHHELD = ("LOOPLAB_", "OPENAI_", "ANTHROPIC_")


@dataclass(frozen=True)
class Connection:
    requests: IO[bytes]
    replies: IO[bytes]
    processes: Callable[[], list[psutil.Process]]  # the kernel, then its descendants
    kill: Callable[[], None]  # ends them all and unblocks any read or write; thread-safe
    scratch: Path  # the kernel's working, home and temporary folder, empty at first
    log: Path  # explains why the kernel failed to start
    # If confinement ended the kernel, the limit that it passed. It completes "Your code ...".
    excess: Callable[[], str | None] = lambda: None

    def failure(self, lab: str) -> UnusableInput:
        said = ""
        with suppress(OSError):
            said = self.log.read_text(encoding="utf-8", errors="replace")
        *_, last = ["no reason given", *said.splitlines()]
        return UnusableInput(f"The checks of {lab} could not be started: {last}")


class Launcher(Protocol):
    """Starts fresh kernels for one lab. Several may run at once."""

    def kernel(self, *shared: Path) -> AbstractContextManager[Connection]:
        """Start a kernel that can use the `shared` folders, even when it is confined."""

    def close(self) -> None:
        """End the kernels. A thread that is using one gets CancelledError, and not a verdict."""


def python_running(module: str) -> list[str]:
    """Python's arguments for a kernel's module. It collects no garbage until `Kernel.serve`.

    Imports make many objects and no garbage, so looking for some would only delay the start.
    """
    program = f"import gc, runpy; gc.disable(); runpy.run_module({module!r}, run_name='__main__')"
    return ["-P", "-c", program]


def own_environment() -> dict[str, str]:
    """The user's environment, adjusted for a kernel with a different working and home folder."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(WITHHELD)}
    environment["LOOPLAB_LIVE"] = "off"  # otherwise `looplab model` could turn live cells on
    if "PYTHONPATH" in environment:
        entries = environment["PYTHONPATH"].split(os.pathsep)
        environment["PYTHONPATH"] = os.pathsep.join(str(Path(e).resolve()) for e in entries)
    environment["PYTHONUSERBASE"] = site.getuserbase()
    with suppress(RuntimeError):  # without its list of fonts, matplotlib takes seconds to start
        linux = Path(environment.get("XDG_CACHE_HOME") or Path.home() / ".cache", "matplotlib")
        fonts = linux if sys.platform == "linux" else Path.home() / ".matplotlib"
        environment.setdefault("MPLCONFIGDIR", str(fonts))
    return environment | SETTINGS


def process_tree(pid: int) -> list[psutil.Process]:
    """A process, then its descendants."""
    with suppress(psutil.Error):
        head = psutil.Process(pid)
        return [head, *head.children(recursive=True)]
    return []


def kill_all(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def close_pipes(*streams: IO[bytes]) -> None:
    for stream in streams:
        with suppress(OSError):  # closing flushes, which fails if the kernel is dead
            stream.close()
