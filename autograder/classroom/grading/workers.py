"""Worker processes, each with one Examiner. They write nothing, so any may be killed at any time.

`concurrent.futures` will not do: one death breaks its whole pool, and its workers outlive a parent
that is killed.
"""

import gc
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Generator, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, wait

import psutil

from autograder.classroom.grading.marking import Marked, Marker
from autograder.classroom.records import StudentFiles
from autograder.errors import UnusableInput

ATTEMPTS = 2  # the system may end a process for reasons that are not the submission's
CLOSING_SECONDS = 10


def mark_all(
    marker: Marker, waiting: Iterable[StudentFiles], jobs: int
) -> Generator[tuple[StudentFiles, Marked | None], None, None]:
    """Results as they arrive, with None for a submission whose workers died.

    `waiting` is read only as workers come free. Closing the generator ends them.
    """
    queue = iter(waiting)
    busy: dict[Connection, _Worker] = {}

    def assign(
        student_files: StudentFiles, worker: _Worker | None = None, attempt: int = 1
    ) -> None:
        if not worker:
            seat = min(set(range(jobs)) - {each.seat for each in busy.values()})
            worker = _Worker(marker, seat, jobs)
        busy[worker.pipe] = worker
        worker.begin(student_files, attempt)

    try:
        while len(busy) < jobs and (first := next(queue, None)):
            assign(first)
        while busy:
            # Windows does not let Ctrl+C into a wait that has no end.
            for pipe in wait(list(busy), timeout=1):
                worker = busy[pipe]  # type: ignore[index]
                student_files, marked = worker.student_files, worker.result()
                if marked is None:
                    busy.pop(worker.pipe).kill()
                    if worker.attempt < ATTEMPTS:
                        assign(student_files, attempt=worker.attempt + 1)
                        continue
                # The worker goes on to the next while this result is being saved.
                following = next(queue, None)
                if following:
                    assign(following, worker if marked else None)
                yield student_files, marked
                if marked and not following:
                    worker.dismiss()
                    del busy[worker.pipe]
    finally:
        for worker in busy.values():
            worker.kill()


class _Worker:
    def __init__(self, marker: Marker, seat: int, seats: int) -> None:
        self.seat = seat
        context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
        self.pipe, theirs = context.Pipe()
        self._scratch = tempfile.mkdtemp(prefix="looplab-")
        arguments = (marker, theirs, self._scratch, seat, seats)
        self._process = context.Process(target=_serve, args=arguments)  # type: ignore[attr-defined]
        with theirs:
            self._process.start()

    def begin(self, student_files: StudentFiles, attempt: int) -> None:
        self.student_files, self.attempt = student_files, attempt
        with suppress(OSError):  # `result` tells of a worker that has died
            self.pipe.send((student_files.student, student_files.upload))

    def result(self) -> Marked | None:
        try:
            reply: Marked | Exception = self.pipe.recv()
        except (EOFError, OSError):
            return None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def dismiss(self) -> None:
        with suppress(OSError):
            self.pipe.send(None)
        self._process.join(CLOSING_SECONDS)
        self.kill()

    def kill(self) -> None:
        if self._process.is_alive():
            with suppress(psutil.Error):
                process = psutil.Process(self._process.pid)
                process.suspend()  # so that it starts nothing more
                _kill_descendants(process)
            self._process.kill()
        self._process.join()
        self.pipe.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


def _can_fork() -> bool:
    """A fork has its imports done already, but is safe only on Linux and with no other thread."""
    return sys.platform == "linux" and hasattr(os, "fork") and threading.active_count() == 1


def _serve(marker: Marker, pipe: Connection, scratch: str, seat: int, seats: int) -> None:
    _keep_to_own_cores(seat, seats)
    # Ctrl+C is for the parent to act on. SIG_IGN would be handed down to the student's process.
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=_end_with_parent, args=[scratch], daemon=True).start()
    tempfile.tempdir = scratch
    gc.freeze()  # collecting what a fork inherits would take time, and copy its pages
    try:
        with marker.examiner() as examiner:
            while job := pipe.recv():
                student, upload = job
                pipe.send(marker.mark(student, upload, examiner))
    except (EOFError, ConnectionError):
        pass  # the parent is gone
    except (UnusableInput, OSError) as error:  # this machine's fault, and not one submission's
        pipe.send(error)


def _keep_to_own_cores(seat: int, seats: int) -> None:
    """A worker's kernels take turns, and wake each other far sooner on one core than across two."""
    if sys.platform == "linux" and len(cores := sorted(os.sched_getaffinity(0))) >= seats:
        with suppress(OSError):
            os.sched_setaffinity(0, cores[seat::seats])


def _end_with_parent(scratch: str) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    _kill_descendants(psutil.Process())
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def _kill_descendants(process: psutil.Process) -> None:
    for each in process.children(recursive=True):
        with suppress(psutil.Error):
            each.kill()
