"""Kernels on Linux, each forked from a server that has done the lab's imports once."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from autograder.execution.connection import (
    SETTINGS,
    Connection,
    close_pipes,
    kill_all,
    own_environment,
    process_tree,
    python_running,
)
from autograder.execution.sandbox import filesystem, landlock
from autograder.execution.sandbox.supervisor import Supervisor, members
from autograder.execution.scratch import remove
from autograder.notebook.starter import Starter

START_SECONDS = 300


class Forked:
    def __init__(self, starter: Starter, confined: bool, private: Sequence[Path]) -> None:
        self._lab = starter.folder.resolve()
        self._root = Path(tempfile.mkdtemp(prefix="looplab-")).resolve()
        self._lock = threading.Lock()
        self._closed = False
        self._running: set[_Kernel] = set()
        self._grants: dict[Path, int] | None = None
        shared = self._root / "shared"  # the server's home, which kernels may read
        shared.mkdir()
        if confined:
            self._python = filesystem.make_python(shared / "python")
            self._environment = SETTINGS | {
                "PATH": f"{self._python.parent}:{Path(sys.executable).parent}:/usr/bin:/bin",
                "LD_LIBRARY_PATH": f"{sys.base_prefix}/lib",
                "HOME": str(shared),
                "USER": "student",
                "LANG": "C.UTF-8",
                "MALLOC_ARENA_MAX": "1",  # an arena for each thread would use up the address space
            }
        else:
            self._python, self._environment = Path(sys.executable), own_environment()
        self._server = self._start()
        if confined:
            self._grants = filesystem.grants([self._lab, shared], [*private, self._root])

    @contextmanager
    def kernel(self, *shared: Path) -> Iterator[Connection]:
        with ExitStack() as stack:
            with self._lock:
                if self._closed:
                    raise CancelledError
                if self._server.process.poll() is not None:
                    self._server.close()
                    self._server = self._start()
                scratch = Path(tempfile.mkdtemp(prefix="kernel-", dir=self._root))
                kernel = _Kernel(self._server, scratch)
                self._running.add(kernel)
            stack.callback(remove, scratch)
            stack.callback(self._running.discard, kernel)
            stack.callback(kernel.close)
            kernel.start(self._grants and self._grants | dict.fromkeys(shared, landlock.SCRATCH))
            streams = kernel.requests.makefile("wb"), kernel.replies.makefile("rb")
            stack.callback(close_pipes, *streams)
            stack.callback(kernel.kill)
            log = self._root / "log"
            yield Connection(*streams, kernel.processes, kernel.kill, scratch, log, kernel.excess)
        if self._closed:
            raise CancelledError

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for kernel in list(self._running):
                kernel.kill()
            self._server.close()
            remove(self._root)

    def _start(self) -> "_Server":
        command = [str(self._python), *python_running("autograder.execution.forkserver")]
        control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs, (self._root / "log").open("ab") as log:
            process = subprocess.Popen(
                [*command, self._lab, self._root],
                stdin=theirs.fileno(),
                stdout=log,
                stderr=log,
                cwd=self._root / "shared",
                env=self._environment,
                start_new_session=True,
            )
        return _Server(process, control)


class _Server:
    def __init__(self, process: subprocess.Popen[bytes], control: socket.socket) -> None:
        self.process, self._control = process, control
        self._turn = threading.Lock()
        control.settimeout(START_SECONDS)

    def ask(self, request: bytes, descriptors: Sequence[int] = ()) -> bytes:
        """Send a request and return the reply, or b"" if the server is gone.

        A server that is interrupted in the middle of a request is killed.
        """
        answer = b""
        with self._turn, suppress(OSError):
            try:
                socket.send_fds(self._control, [request], descriptors)
                answer = self._control.recv(32)
            finally:
                if not answer:
                    self._end()
        return answer

    def close(self) -> None:
        self._end()
        with self._turn:
            self._control.close()

    def _end(self) -> None:
        if self.process.poll() is None:
            kill_all(process_tree(self.process.pid))
        self.process.wait()


class _Kernel:
    def __init__(self, server: _Server, scratch: Path) -> None:
        self._server, self._scratch = server, scratch
        self._pid = 0  # safe from reuse, since the server reaps the process only when told to
        self._supervisor: Supervisor | None = None
        self._lock = threading.Lock()
        self.requests, their_requests = socket.socketpair()
        self.replies, their_replies = socket.socketpair()
        self._theirs = their_requests, their_replies

    def start(self, grants: dict[Path, int] | None) -> None:
        """Fork the kernel. If that fails, it never sends a greeting, and the log says why."""
        with ExitStack() as stack:
            descriptors = [stack.enter_context(end).fileno() for end in self._theirs]
            if grants is not None:
                descriptors.append(landlock.ruleset(grants | {self._scratch: landlock.SCRATCH}))
                stack.callback(os.close, descriptors[-1])
            self._pid = int(self._server.ask(os.fsencode(self._scratch), descriptors) or 0)
        _, listeners, _, _ = socket.recv_fds(self.replies, 1, 1)
        if self._pid and listeners:
            self._supervisor = Supervisor(self._pid, self._scratch, listeners[0])
        elif grants is not None:
            self.kill()

    def processes(self) -> list[psutil.Process]:
        pid = self._pid
        # Listing the group is much quicker than building the process tree.
        if pid and self._supervisor and members(pid) == [pid]:
            with suppress(psutil.Error):
                return [psutil.Process(pid)]
        return process_tree(pid) if pid else []  # the kernel adopts detached descendants

    def excess(self) -> str | None:
        return self._supervisor.excess if self._supervisor else None

    def kill(self) -> None:
        with self._lock:
            for end in (self.requests, self.replies):
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)
            if pid := self._pid:
                self._pid = 0
                with suppress(ProcessLookupError):
                    os.killpg(pid, signal.SIGKILL)
                if self._supervisor:
                    self._supervisor.close()
                self._server.ask(b"%d" % pid)

    def close(self) -> None:
        self.kill()
        with self._lock:
            self.requests.close()
            self.replies.close()
