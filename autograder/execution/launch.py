"""Starting kernels: forked from a warm server on Linux, and as fresh processes elsewhere."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from autograder.errors import UnusableInput
from autograder.execution.connection import (
    Connection,
    Launcher,
    close_pipes,
    kill_all,
    own_environment,
    process_tree,
    python_running,
)
from autograder.execution.scratch import remove
from autograder.notebook.starter import Starter


def launcher_for(starter: Starter, confined: bool, private: Sequence[Path] = ()) -> Launcher:
    """Returns at once, while the server warms up. Confined code can read none of `private`."""
    if sys.platform == "linux" and hasattr(os, "fork"):
        from autograder.execution.forked import Forked

        return Forked(starter, confined, private)
    if confined:
        raise UnusableInput("Submissions cannot be confined here: confinement needs Linux.")
    return Unconfined(starter)


class Unconfined:
    """A fresh process for each kernel, on any system."""

    def __init__(self, starter: Starter) -> None:
        self._folder = starter.folder.resolve()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    @contextmanager
    def kernel(self, *shared: Path) -> Iterator[Connection]:
        if self._closed:
            raise CancelledError
        command = [sys.executable, *python_running("autograder.execution.entry")]
        with ExitStack() as stack:
            root = Path(tempfile.mkdtemp(prefix="looplab-")).resolve()
            stack.callback(remove, root)
            scratch, log = root / "kernel", root / "log"
            scratch.mkdir()
            process = subprocess.Popen(
                [*command, str(self._folder), str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context(log.open("wb")),
                cwd=scratch,
                env=own_environment(),
                start_new_session=True,
            )
            assert process.stdin and process.stdout
            stack.callback(close_pipes, process.stdin, process.stdout)
            stack.callback(self._end, process)
            self._running.add(process)
            yield Connection(
                process.stdin,
                process.stdout,
                processes=lambda: process_tree(process.pid) if process.poll() is None else [],
                kill=lambda: self._end(process),
                scratch=scratch,
                log=log,
            )
        if self._closed:
            raise CancelledError

    def close(self) -> None:
        self._closed = True
        for process in list(self._running):
            self._end(process)

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        if process in self._running:
            kill_all(process_tree(process.pid) if process.poll() is None else [])
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(process.pid, 9)
            process.wait()
            self._running.discard(process)
