"""Trying answers as a class confirms them: from cases that run in another process."""

import math
import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from autograder.authoring.lesson import Lesson
from autograder.catalog import LabSource
from autograder.cells import Role
from autograder.execution import confirm
from autograder.execution.boundary.channel import Stopped
from autograder.execution.connection import Launcher
from autograder.execution.launch import launcher_for
from autograder.execution.sandbox import why_unavailable
from autograder.notebook.starter import Starter
from autograder.storage import write_whole
from autograder.trial import PUBLIC_SEEDS

SEED_IS_SENT = "a case hands `t.seed` to the answer. Draw what you need from `t.random`."


@dataclass(frozen=True)
class Entry:
    """An answer to try, and what the referee should try it on."""

    label: str
    answer: str
    job: confirm.Job
    should_pass: bool


class BoundaryCheck:
    def __init__(self, lab: LabSource, lesson: Lesson, launcher: Launcher) -> None:
        self._lab, self._lesson, self._launcher = lab, lesson, launcher

    def objections(self, entries: Sequence[Entry]) -> Iterator[tuple[Entry, str]]:
        """Each entry, and why a class would not confirm it, or "" if it would.

        Starting kernels costs more than most checks, so one pair is used until an answer ends it.
        """
        waiting, hidden = deque(entries), self._lab.hidden_cases()
        while waiting:
            jobs = [entry.job for entry in waiting]
            with confirm.confirmation(self._launcher, self._lab.name, jobs, hidden) as confirming:
                while waiting:
                    entry = waiting.popleft()
                    try:
                        yield entry, self._objection(confirming, entry)
                    except Stopped as stop:
                        yield entry, f"the code {stop}"
                        break

    def _objection(self, confirming: confirm.Confirmation, entry: Entry) -> str:
        answers = confirming.answers
        answers.run("%reset -f", math.inf)
        for part in self._lesson.having(Role.SETUP, Role.GIVEN, Role.ANSWER):
            if part.role is Role.ANSWER and part.name == entry.job.exercise:
                break
            answers.run(part.code, math.inf)
        answers.run(entry.answer, math.inf)
        sent: list[bytes] = []
        answers.channel.overhear = sent.append
        why = next((why for _, why in confirming.next_job()), "")
        secrets = [b"%d" % seed for seed in entry.job.seeds if seed not in PUBLIC_SEEDS]
        return SEED_IS_SENT if any(seed in line for seed in secrets for line in sent) else why


@contextmanager
def boundary_check(
    lab: LabSource, lesson: Lesson, starter: NotebookNode
) -> Iterator[BoundaryCheck]:
    with tempfile.TemporaryDirectory(prefix="looplab-", ignore_cleanup_errors=True) as root:
        handout = LabSource(Path(root, lab.name))
        files = lab.handout() | {Path(handout.notebook.name): nbformat.writes(starter).encode()}
        for path, content in files.items():
            write_whole(handout.folder / path, content)
        with closing(launcher_for(Starter(handout.folder), not why_unavailable())) as launcher:
            yield BoundaryCheck(lab, lesson, launcher)
