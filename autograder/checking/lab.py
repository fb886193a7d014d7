"""A lab's exercises, and the `check` and `hint` that its notebook calls."""

import os
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.catalog import HIDDEN
from autograder.checking import cards, error_advice, root_cause
from autograder.checking.exercise import Exercise
from autograder.checking.my_agent import GRADING_VARIABLES, MyAgent, listed
from autograder.checking.verdict import Verdict
from autograder.errors import UnusableInput
from autograder.study import MARKER, StudyRecord
from autograder.trial import PUBLIC_SEEDS

GRADING_VARIABLE = GRADING_VARIABLES[0]
OUTSIDE_IMPORT = "your answer imports code that this lab does not come with"
COPY_IT_IN = (
    "A check runs on the course's copy of `my_agent`, so that a mark never depends on another lab. "
    "In that copy `{}` does not work. Copy the code that you need into this notebook."
)
NOT_FINAL = "This is not your mark, which also depends on hidden cases that you cannot run."


class NotPassed(Exception):
    """Raised by a check, because nbgrader gives full marks to any cell that does not raise."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict.message)
        self.verdict = verdict

    def _render_traceback_(self) -> list[str]:
        return [self.verdict.headline]


class Lab:
    def __init__(self, name: str, *, has_hidden_cases: bool = False) -> None:
        """With `has_hidden_cases`, a check shows no points, and says that a pass is not final."""
        self.name, self.has_hidden_cases = name, has_hidden_cases
        self.exercises: dict[str, Exercise] = {}
        self._hints_taken: Counter[str] = Counter()
        self._latest: dict[str, Verdict] = {}
        self._checks_file = Path(sys._getframe(1).f_code.co_filename).resolve()
        self.folder = self._checks_file.parent
        self.agent = MyAgent(self.folder)
        self._is_watching = False

    def exercise(
        self,
        name: str,
        *,
        points: int,
        hints: Sequence[str] = (),
        defines: Sequence[str] = (),
        needs: Sequence[Exercise] = (),
        seconds: float = 2,
    ) -> Exercise:
        """Add an exercise, named after the function or class that it asks for.

        `defines` lists further names that its cell must define, `needs` the earlier exercises
        that its answer calls, and `seconds` the processor time that one run of a case may take.
        """
        if not all(isinstance(each, Exercise) for each in needs):
            raise UnusableInput(
                f"In {name}, `needs` takes what `lab.exercise` returned, not names in quotes."
            )
        self.exercises[name] = Exercise(
            name, points, hints, (name, *defines), needs, seconds, self.agent.given
        )
        return self.exercises[name]

    def add_hidden_cases(self, source: str) -> None:
        """Run the text of hidden.py, which imports exercises from `checks` and adds cases."""
        # It stays out of sys.modules afterwards, since the answer's process has no such module.
        module = ModuleType("looplab_hidden")
        vars(module)["__file__"] = str(self.folder / HIDDEN)
        sys.modules[module.__name__] = module
        try:
            exec(compile(source, HIDDEN, "exec"), vars(module))
        except Exception as error:
            raise UnusableInput(f"{self.name}/{HIDDEN} cannot be run: {error!r}") from None
        finally:
            del sys.modules[module.__name__]
        if any(each.is_rated and len(each.cases) > 1 for each in self.exercises.values()):
            raise UnusableInput(f"{self.name}/{HIDDEN} adds a case to a project, which has one.")

    def judge(
        self, name: str, namespace: Mapping[str, Any], seeds: Sequence[int] = PUBLIC_SEEDS
    ) -> Verdict:
        return self.find(name).judge(namespace, seeds)

    def load_my_agent(self) -> None:
        """Let this notebook import `my_agent`, and say how much of it is your own."""
        told = self.agent.load(sys._getframe(1).f_globals)
        library = self.agent.library
        error_advice.IMPORTS.update(library.importable)
        if shell := root_cause.shell():
            exercises = [f"{p.module}.{p.name}" for p in library.earlier.pieces if p.contract]
            cards.show_agent(exercises, self.agent.own, told)
            if not self._is_watching:
                shell.events.register("post_run_cell", self._explain_error)
                self._is_watching = True

    def use_course_version(self, *names: str) -> None:
        """Run the demos on the course's version of these earlier answers, or of all of them."""
        swapped = self.agent.swap(names, sys._getframe(1).f_globals)
        print(f"Demos now use the course's version of: {listed(swapped) or 'everything'}.")

    def use_my_version(self) -> None:
        """Go back to your own version of everything in `my_agent`."""
        self.agent.unswap()
        print("Your own answers are back. Run this notebook from its first cell to use them.")

    def _explain_error(self, result: Any) -> None:
        error = result and result.error_in_exec
        if not error or isinstance(error, NotPassed | NotImplementedError):
            return
        if advice := root_cause.explain(self.agent, error, result.info):
            cards.show_card("hint", "Why this cell failed", advice)

    def check(self, name: str) -> None:
        """Check your answer to an exercise."""
        notebook, cells, saved = sys._getframe(1).f_globals, root_cause.cells_run(), ""
        with self.agent.course_versions(notebook):
            verdict = self.judge(name, notebook)
            if verdict.share and (line := self.agent.not_in_class(name, cells)):
                verdict = replace(verdict, status="failed", score=0, summary=OUTSIDE_IMPORT)
                verdict = replace(verdict, cause=COPY_IT_IN.format(line), rating=None)
            # A project's answer is not saved in the package.
            if verdict.passed and not verdict.rating:
                saved = self.agent.keep(name, cells, notebook, lambda x: self.judge(name, x).passed)
        # A project's check uses only `solve`, so its answer may redefine any other name.
        is_suspect = verdict.status == "failed" and not self.find(name).is_rated
        if is_suspect and (reused := root_cause.reused_names(self.agent.library, cells, notebook)):
            verdict = replace(verdict, cause=f"{reused}\n\n{verdict.cause}")
        self._latest[name] = verdict
        exercise = self.find(name)
        titles = [title for title, _ in exercise.cases]
        shown = verdict
        if self.has_hidden_cases:
            shown, saved = replace(verdict, score=0, max_score=0), f"{NOT_FINAL} {saved}".strip()
        cards.show_verdict(shown, titles, saved, has_hints=bool(exercise.hints))
        try:
            if verdict.share and (study := self._study()):
                study.record_pass(name, verdict.share)
        except (OSError, UnusableInput) as error:
            print(f"Your progress was not saved. Fix this, then run the check again: {error}")
        if not verdict.passed:
            raise NotPassed(verdict)

    def standing(self) -> None:
        """Show the latest result of each check in this kernel, and which exercise to do next."""
        cards.show_progress({name: self._latest.get(name) for name in self.exercises})

    def check_private(self, name: str) -> None:
        """The hidden half of a check cell, for an nbgrader that Loop Lab has not configured."""
        verdict = self.judge(name, sys._getframe(1).f_globals, [len(PUBLIC_SEEDS)])
        if not verdict.passed:
            cards.show_verdict(verdict, [])
            raise NotPassed(verdict)

    def hint(self, name: str) -> None:
        """Show a hint for an exercise. Each call goes one step further."""
        if not (hints := self.find(name).hints):
            cards.show_card("hint", f"There are no hints for {name}", "")
            return
        self._hints_taken[name] += 1
        study = self._study()
        reference = study.reference(name) if study else None
        cards.show_hints(name, hints[: self._hints_taken[name]], len(hints), reference)

    def _study(self) -> StudyRecord | None:
        root = self._checks_file.parent.parent
        self_paced = (root / MARKER).is_file() and GRADING_VARIABLE not in os.environ
        return StudyRecord(root, self.name) if self_paced else None

    def find(self, name: str) -> Exercise:
        if name not in self.exercises:
            known = ", ".join(f'"{each}"' for each in self.exercises)
            raise ValueError(
                f"Give the name of an exercise of {self.name}, in quotes: {known}. If this "
                "notebook is another lab, rename it and move it into that lab's folder."
            )
        return self.exercises[name]
