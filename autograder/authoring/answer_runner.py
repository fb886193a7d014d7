"""Trying answers against a lab's checks without starting a kernel."""

import ast
import asyncio
import inspect
import io
import linecache
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

from autograder.authoring.lesson import read_lesson
from autograder.catalog import LabSource
from autograder.cells import Role
from autograder.checking.lab import Lab
from autograder.checking.verdict import Verdict
from autograder.trial import PUBLIC_SEEDS


class AnswerRunner:
    def __init__(self, source: LabSource, course: Sequence[LabSource]) -> None:
        self.lesson = read_lesson(source, course)
        self._checks = source.load_checks()
        self.lab: Lab = self._checks.lab
        self.lab.agent.library = self.lesson.library  # even if the lab has not been built
        with self._as_checks():
            self.lab.add_hidden_cases(source.hidden_cases())

    def load(self, answers: Mapping[str, str]) -> dict[str, Any]:
        """The notebook's names, with these answers in place of the reference ones."""
        module = sys.modules["looplab_answers"] = ModuleType("looplab_answers")
        with self._as_checks():
            for part in self.lesson.having(Role.SETUP, Role.GIVEN, Role.ANSWER):
                code = answers.get(part.name, part.code) if part.role is Role.ANSWER else part.code
                _run(code, f"<{part.role} {part.name}>", vars(module))
        return vars(module)

    @contextmanager
    def _as_checks(self) -> Iterator[None]:
        sys.modules["checks"] = self._checks
        try:
            yield
        finally:
            del sys.modules["checks"]

    def judge(self, name: str, answer: str, seeds: Sequence[int] = PUBLIC_SEEDS) -> Verdict:
        return self.lab.judge(name, self.load({name: answer}), seeds)


def _run(code: str, filename: str, namespace: dict[str, Any]) -> None:
    linecache.cache[filename] = (len(code), None, code.splitlines(keepends=True), filename)
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        if inspect.iscoroutine(result := eval(_compiled(code, filename), namespace)):
            asyncio.run(result)


@lru_cache(maxsize=64)  # the lesson's other cells run again for every attempt
def _compiled(code: str, filename: str) -> CodeType:
    compiled: CodeType = compile(code, filename, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    return compiled
