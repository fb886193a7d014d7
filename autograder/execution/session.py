"""Talking to one kernel, and stopping it when it passes a limit.

A kernel runs the student's code, so its replies are bounded in size and read only as plain data.
"""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import psutil

from autograder.checking.verdict import Status, Verdict
from autograder.errors import UnusableInput
from autograder.execution.boundary.channel import BROKEN, Channel, Stopped
from autograder.execution.connection import Connection, Launcher
from autograder.trial import Rating

MAX_MEMORY_BYTES = 1_000_000_000
MAX_PROCESSES = 32
START_SECONDS = 120  # allows for a first import from a cold disk
GRACE_SECONDS = 2  # for a cell to stop after an interrupt
CHECK_FACTOR = 5  # a whole check may take this many times the limit of one of its cases
POLL_SECONDS = 0.2
BUSY_MACHINE_FACTOR = 10
KEPT_TEXT = 6_000
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class ExerciseInfo(NamedTuple):
    """An exercise, as the kernel describes it before any student code has run."""

    seconds: float
    cases: int
    needs: list[str]
    is_rated: bool
    has_hidden_cases: bool


class Command(NamedTuple):
    message: list[object]
    seconds: float


@dataclass(frozen=True)
class CellResult:
    """How a cell ended. If `asks` names an exercise, the cell is paused in a call of `check`."""

    asks: str = ""
    printed: str = ""
    raised: str = ""
    error: str = ""
    interrupted: bool = False


@dataclass
class _Timer:
    seconds: float
    spent: float = 0.0
    used: float | None = None  # the kernel's CPU time at the last poll


@contextmanager
def start(launcher: Launcher, lab: str, beside: "Session | None" = None) -> Iterator["Session"]:
    """A kernel `beside` another can use that one's folder, and counts towards its limits."""
    with launcher.kernel(*([beside.scratch] if beside else [])) as connection:
        session = Session(connection)
        try:
            session.greet(lab)
            if beside:
                session.close()
                beside._connections.append(connection)
            yield session
        finally:
            session.close()


class Session:
    def __init__(self, connection: Connection) -> None:
        self.scratch = connection.scratch
        self.channel = Channel(connection.replies, connection.requests)
        self.history: list[Command] = []  # replaying these recreates this kernel's state
        self.outlines: dict[str, ExerciseInfo] = {}
        self._connections = [connection]
        self._why_killed = ""
        self._timer: _Timer | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def greet(self, lab: str) -> None:
        try:
            with self.limit(START_SECONDS):
                greeting = self.channel.receive()
        except Stopped:
            raise self._connections[0].failure(lab) from None
        if greeting["missing"]:
            raise UnusableInput(f"{lab} cannot run here: {greeting['missing']}")
        self.outlines = {name: ExerciseInfo(*each) for name, each in greeting["exercises"].items()}

    def load_hidden(self, source: str, lab: str) -> dict[str, int]:
        """Returns how many cases each exercise then has. No student's code may run here."""
        try:
            reply = self._request(Command(["load hidden", source], START_SECONDS))
        except Stopped as stop:
            raise UnusableInput(f"The hidden cases of {lab} cannot be loaded: {stop}.") from None
        if "error" in reply:
            raise UnusableInput(reply["error"])
        return dict(reply["cases"])

    def run(self, source: str, seconds: float) -> CellResult:
        return self.obey(Command(["run", source, seconds], seconds + GRACE_SECONDS))

    def resume(self, passed: bool) -> CellResult:
        return self.obey(Command(["resume", passed], self.history[-1].seconds))

    def obey(self, command: Command) -> CellResult:
        self.history.append(command)
        reply = self._request(command)
        texts = {key: as_text(reply.get(key)) for key in ("asks", "printed", "raised", "error")}
        return CellResult(**texts, interrupted=reply.get("interrupted") is True)

    def judge(self, name: str, seeds: Sequence[int], every_case: bool) -> tuple[Verdict, bool]:
        """Return the kernel's verdict without a score, and whether the kernel is still usable."""
        outline = self.outlines[name]
        seconds = outline.seconds * CHECK_FACTOR * (outline.cases if every_case else 1)
        seconds *= max(1, len(seeds) / 2)
        reply = self._request(Command(["judge", name, list(seeds), every_case], seconds))
        told = reply.get("verdict")
        if not isinstance(told, dict):
            raise Stopped(BROKEN)
        known: dict[str, Status] = {"passed": "passed", "not_attempted": "not_attempted"}
        status = known.get(as_text(told.get("status")), "failed")
        every = range(1, outline.cases + 1)
        passed = every if status == "passed" else _among(every, told.get("cases_passed"))
        verdict = Verdict(
            name,
            status,
            0,
            0,
            as_text(told.get("summary")).partition("\n")[0],
            cause=as_text(told.get("cause")),
            evidence=as_text(told.get("evidence")),
            case=as_text(told.get("case")),
            raised=as_text(told.get("raised")),
            cases_passed=tuple(passed),
            builds_on=_among(outline.needs, told.get("builds_on")),
            rating=Rating.read(told.get("rating")) if outline.is_rated else None,
        )
        return verdict, reply.get("stuck") is not True

    @contextmanager
    def limit(self, seconds: float) -> Iterator[None]:
        """Limit the time of the block. Time spent waiting for a busy CPU mostly does not count."""
        self._timer = _Timer(seconds)
        try:
            yield
        except Stopped as stop:
            reasons = (*(each.excess() for each in self._connections), self._why_killed, str(stop))
            raise Stopped(next(filter(None, reasons))) from stop.__cause__
        finally:
            self._timer = None

    def kill(self) -> None:
        for connection in self._connections:
            connection.kill()

    def close(self) -> None:
        self._closed.set()

    def _request(self, command: Command) -> dict[str, Any]:
        with self.limit(command.seconds):
            self.channel.send(command.message)
            if not isinstance(reply := self.channel.receive(), dict):
                raise Stopped(BROKEN)
        return reply

    def _watch(self) -> None:
        while not self._closed.wait(POLL_SECONDS):
            if (timer := self._timer) and (excess := self._excess(timer)):
                self._why_killed = excess
                self.kill()
                return

    def _excess(self, timer: _Timer) -> str | None:
        processes = [process for each in self._connections for process in each.processes()]
        if len(processes) > MAX_PROCESSES:
            return f"started more than {MAX_PROCESSES} processes"
        used, memory, running = 0.0, 0, False
        for process in processes:
            with suppress(psutil.Error):
                used += sum(process.cpu_times()[:4])
                memory += process.memory_info().rss
                running |= process.status() == psutil.STATUS_RUNNING
        if memory > MAX_MEMORY_BYTES:
            return f"used more than {MAX_MEMORY_BYTES // 10**9} GB of memory"
        worked = 0.0 if timer.used is None else min(used - timer.used, POLL_SECONDS)
        least = POLL_SECONDS / BUSY_MACHINE_FACTOR
        timer.spent += max(worked, least) if running or worked > least else POLL_SECONDS
        timer.used = used
        if timer.spent > timer.seconds:
            return f"was still running after {timer.seconds:g} seconds"
        return None


def as_text(value: object) -> str:
    return CONTROL_CHARACTERS.sub("", value[:KEPT_TEXT]) if isinstance(value, str) else ""


def _among(known: Sequence[Any], told: object) -> tuple[Any, ...]:
    return tuple(each for each in known if isinstance(told, list) and each in told)
