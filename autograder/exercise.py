"""An exercise: its cases, and the verdict that they reach on a notebook's answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograder.containment import Case, Ending, run_contained
from autograder.diagnosis import explain, is_unwritten, unfinished_name
from autograder.trial import Trial
from autograder.verdict import BUILDS_ON, PRIVATE_FAILURE, Status, Verdict


@dataclass
class Exercise:
    name: str
    points: int
    hints: Sequence[str]
    defines: Sequence[str]
    needs: Sequence["Exercise"]
    seconds: float
    cases: list[tuple[str, Case]] = field(default_factory=list)

    def case(self, title: str) -> Callable[[Case], Case]:
        """Register a function, plain or async, that takes a Trial and pins one hazard."""

        def register(case: Case) -> Case:
            self.cases.append((title, case))
            return case

        return register

    def judge(
        self, namespace: Mapping[str, Any], seeds: Sequence[int], *, private: bool = False
    ) -> Verdict:
        """Run every case on every seed, up to the first failure."""
        if missing := [name for name in self.defines if name not in namespace]:
            advice = f"`{missing[0]}` is not defined. Run the cell that holds your answer."
            return self._not_attempted(advice)
        for number, (title, case) in enumerate(self.cases, 1):
            for seed in seeds:
                trial = Trial(self.name, namespace, seed)
                ending = run_contained(case, trial, self.seconds)
                if ending.error is None:
                    continue
                if private:
                    return self._verdict("failed", PRIVATE_FAILURE)
                headline = f"case {number} of {len(self.cases)} failed: {title}"
                return self._unfinished(ending, trial) or self._failed(headline, ending, trial)
        return self._verdict("passed", f"all {len(self.cases)} cases passed")

    def _unfinished(self, ending: Ending, trial: Trial) -> Verdict | None:
        assert ending.error is not None
        unwritten = [name for name in self.defines if is_unwritten(trial.namespace[name])]
        name = unwritten[0] if unwritten else unfinished_name(ending.error, trial.namespace)
        if name not in self.defines:
            return None
        return self._not_attempted(
            f"`{name}` still has a line `raise NotImplementedError()`. Replace it with your code, "
            "run that cell, then run this check again."
        )

    def _failed(self, headline: str, ending: Ending, trial: Trial) -> Verdict:
        paragraphs = [f"{headline} ({trial.description})" if trial.description else headline]
        if unmet := [e for e in self.needs if not e.judge(trial.namespace, [trial.seed]).passed]:
            names = " and ".join(f"`{earlier.name}`" for earlier in unmet)
            verb, them = ("do", "those") if len(unmet) > 1 else ("does", "that")
            paragraphs.append(
                f"{BUILDS_ON} {names}, which {verb} not pass yet. "
                f"Mend {them} first: your code here may be right."
            )
        return self._verdict("failed", "\n\n".join([*paragraphs, explain(ending, trial)]))

    def _not_attempted(self, advice: str) -> Verdict:
        return self._verdict("not_attempted", f"not attempted\n\n{advice}")

    def _verdict(self, status: Status, message: str) -> Verdict:
        score = self.points if status == "passed" else 0
        return Verdict(self.name, status, score, self.points, f"{self.name}: {message}")
