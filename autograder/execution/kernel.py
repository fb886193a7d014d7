"""The process that runs one notebook, a whole cell at a time, through IPython.

Once student code has started, nothing that this process sends can be trusted.
"""

import ast
import gc
import math
import os
import shutil
import sys
import threading
from collections import ChainMap
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any, NoReturn

from autograder.catalog import LabSource
from autograder.cells import Role
from autograder.checking.containment import WORKER, run_contained
from autograder.checking.exercise import Exercise
from autograder.checking.lab import Lab, NotPassed
from autograder.checking.verdict import Verdict
from autograder.errors import UnusableInput
from autograder.execution.boundary.channel import Channel, Stopped
from autograder.execution.boundary.link import Link
from autograder.execution.boundary.referee import referee
from autograder.execution.removed_views import supply_removed_views
from autograder.execution.shell import Printed, Shell, SimulatedUser
from autograder.notebook.code import parse_code
from autograder.notebook.starter import Starter
from autograder.trial import Trial
from mock_llm import Call, MockModel, script

Reply = dict[str, Any]
YOUNG_OBJECTS = 50_000  # between collections: most kernels end before they need one


class Kernel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        checks = sys.modules["checks"] = LabSource(folder).load_checks()
        self.lab: Lab = checks.lab
        for owner in (checks, self.lab):
            vars(owner).update(check=self._check, hint=lambda name: None)
        self.lab.agent.load_course_copy()  # so that a mark never depends on another lab
        unused = ("load_my_agent", "use_course_version", "use_my_version")
        vars(self.lab).update(dict.fromkeys(unused, lambda *names: None))
        self._shell: Any = Shell.instance()
        self._printed = Printed()
        self._in_cell = self._has_run = False
        self._handed_out = Starter(folder).having(Role.SETUP, Role.GIVEN)
        self._missing = self._import_ahead()

    def _import_ahead(self) -> str:
        """Run the lab's imports now. Returns the error if a library is not installed, or ""."""
        for cell in self._handed_out:
            supply_removed_views(cell.source)
            for statement in parse_code(cell.source).statements:
                if statement.is_import:
                    try:
                        exec(compile(ast.Module([statement.node], []), "setup", "exec"), {})
                    except ImportError as error:
                        if not (self.folder / f"{error.name}.py").is_file():
                            return f"{type(error).__name__}: {error}"
        return ""

    def warm_up(self) -> None:
        """Trigger first-use setup before forking, so that each kernel does not repeat it."""
        client = MockModel(script(Call.of("tool"))).client()
        reply = client.chat.completions.create(
            model="any",
            messages=[{"role": "user", "content": "Hello"}],
            tools=[{"type": "function", "function": {"name": "tool"}}],
        )
        reply.choices[0].message.model_dump()
        self._shell.run_cell("None")
        self._shell.read_ahead(cell.source for cell in self._handed_out)

    def serve(self, requests: IO[bytes], replies: IO[bytes]) -> NoReturn:
        self._channel = Channel(requests, replies)
        ignore = shutil.ignore_patterns("*.ipynb", "__pycache__")
        shutil.copytree(
            self.folder, ".", ignore=ignore, copy_function=shutil.copyfile, dirs_exist_ok=True
        )
        gc.freeze()  # or the collector would make a forked kernel copy every page
        gc.set_threshold(YOUNG_OBJECTS)
        gc.enable()
        sys.stdout = sys.stderr = self._printed
        self._user = SimulatedUser(self._shell.user_ns)
        exercises = {name: self._outline(each) for name, each in self.lab.exercises.items()}
        reply: Reply = {"exercises": exercises, "missing": self._missing}
        while True:
            self._obey(reply)
            reply = {}

    def _outline(self, exercise: Exercise) -> list[object]:
        """The fields of the grader's `ExerciseInfo`."""
        needs, hidden = [need.name for need in exercise.needs], self.lab.has_hidden_cases
        return [exercise.seconds, len(exercise.cases), needs, exercise.is_rated, hidden]

    def _obey(self, reply: Reply) -> bool:
        """Send this reply, and then carry out commands until one says to resume."""
        commands: dict[str, Callable[..., Reply]] = {
            "run": self._run,
            "judge": self._judge,
            "lend": self._lend,
            "load hidden": self._load_hidden,
            "referee": self._referee,
        }
        with suppress(Stopped):
            while True:
                self._channel.send(reply)
                verb, *arguments = self._channel.receive()
                if verb == "resume":
                    return bool(arguments[0])
                reply = commands[verb](*arguments)
        os._exit(0)

    def _run(self, source: str, seconds: float) -> Reply:
        # A referee never gets here: it must not import from a folder that tools can write to.
        if not self._has_run:
            self._has_run = True
            sys.path.insert(0, "")
            self._shell.start_loop()
        supply_removed_views(source)
        self._shell.error, self._in_cell = None, True
        with suppress(KeyboardInterrupt), self._user.cell(seconds):
            self._shell.run_cell(source, store_history=True)
        self._in_cell = False
        error = self._shell.error
        return {
            "printed": self._printed.take(),
            "raised": type(error).__name__ if error else "",
            "error": self._shell.describe(error) if error else "",
            "interrupted": self._user.interrupted,
        }

    def _check(self, name: str) -> None:
        """Replaces the notebook's `check`. The grader decides whether to judge the answer now."""
        exercise = self.lab.find(name)
        if not self._in_cell or threading.current_thread() is not threading.main_thread():
            return
        self._in_cell = False
        with self._user.paused():
            passed = self._obey({"asks": name})
        self._in_cell = True
        if not passed:
            raise NotPassed(Verdict(name, "failed", 0, exercise.points, "does not pass yet"))

    def _judge(self, name: str, seeds: list[int], every_case: bool) -> Reply:
        verdict = self.lab.find(name).judge(self._shell.user_ns, seeds, every_case=every_case)
        # A case that could not be halted would use up the time of every later one.
        stuck = any(thread.name == WORKER for thread in threading.enumerate())
        return {"verdict": asdict(verdict), "stuck": stuck}

    def _load_hidden(self, source: str) -> Reply:
        """Only for a kernel in which no notebook will run."""
        try:
            self.lab.add_hidden_cases(source)
        except UnusableInput as error:
            return {"error": str(error)}
        return {"cases": {name: len(each.cases) for name, each in self.lab.exercises.items()}}

    def _referee(self, scratch: str, jobs: list[Any]) -> NoReturn:
        """Act as the referee, then exit: any later command could have come from student code."""
        try:
            for name, cases, seeds, seconds in jobs:
                referee(self._channel, self.lab.find(name), cases, seeds, seconds, Path(scratch))
        except Stopped as stop:
            self._channel.send({"stopped": str(stop)})
        finally:
            os._exit(0)

    def _lend(self) -> Reply:
        """Serve a referee's calls into the notebook until its cases have finished."""
        names = self._shell.user_ns
        known = ChainMap(self.lab.agent.given(), names)

        def answer_calls(trial: Trial) -> None:
            done: list[bool] = []
            operations: dict[str, Callable[..., object]] = {
                "look up": lambda name: (known[name],) if name in known else (),
                "bind": lambda name, value: names.update({name: value}),
                "unbind": lambda name: names.pop(name, None) and None,
                "note sleeps in": lambda slept: setattr(trial, "slept", slept),
                "leave": lambda: done.append(True),
            }
            link = Link(self._channel, operations, is_referee=False)
            while not done:
                link.serve_one()

        run_contained(answer_calls, Trial("", names, 0), math.inf)
        return {}
