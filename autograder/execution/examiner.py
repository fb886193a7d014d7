"""Grades one student's work, and returns a verdict for each exercise.

A first kernel runs the notebook. It produces the feedback, and its verdicts are called claims. When
marks count, each claim is confirmed in a second kernel, by cases that run in a third. Output from
those two is never shown to the student, since they have seen the private seed.
"""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from autograder.checking.verdict import Verdict, all_passed
from autograder.execution import confirm, credit, hidden
from autograder.execution.launch import launcher_for
from autograder.execution.run import WHOLE, Claim, PlanRun, TimeBudget
from autograder.execution.session import ExerciseInfo
from autograder.notebook import plan
from autograder.notebook.saved import Cell
from autograder.notebook.starter import Starter
from autograder.notebook.work import Work
from autograder.trial import PUBLIC_SEEDS, Rating

SUBMISSION_SECONDS = 600
GUESSED = "passes as it stood before a later cell changed it"
UNCONFIRMED = "passed in your notebook, but the grader could not confirm the result"
FAILS_HIDDEN = "passed the cases in your notebook, but not every hidden case"
HIDDEN_ADVICE = "Hidden cases try the same task on other inputs. Check each rule in the docstring."


@dataclass(frozen=True)
class GradingOptions:
    """How work is graded. The defaults suit a learner who is checking their own notebook."""

    references: Mapping[str, str] = field(default_factory=dict)  # by exercise: its answer cell
    secret: str | None = None  # if set, a pass must be confirmed on private seeds
    partial_credit: bool = False
    confined: bool = False
    private: Sequence[Path] = ()  # folders that confined code must not read
    hidden: str = ""  # the text of the lab's hidden.py, which needs a `secret`
    all_or_nothing: Collection[str] = ()  # exercises that never get partial credit


@dataclass
class Outcome:
    verdicts: list[Verdict] = field(default_factory=list)
    printed: dict[Cell, str] = field(default_factory=dict)
    errors: dict[Cell, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # shown to the student as well
    # By exercise: why it could not be confirmed. This may reveal private seeds, so never show it to
    # students.
    doubts: dict[str, str] = field(default_factory=dict)
    # By exercise: the first hidden case that it fails, and why. Not for students either.
    hidden_failures: dict[str, str] = field(default_factory=dict)
    has_hidden_cases: bool = False  # as the lab's checks.py declares


class Examiner:
    """Examines one notebook at a time."""

    def __init__(self, starter: Starter, options: GradingOptions) -> None:
        self._starter, self._options = starter, options
        self.launcher = launcher_for(starter, options.confined, options.private)
        self._partial_credit = credit.PartialCredit(starter, options.references, self.launcher)

    def examine(self, work: Work, only: Collection[str] = ()) -> Outcome:
        names = [name for name in self._starter.points if not only or name in only]
        if not any(place.student for place in work.places):  # the notebook is unchanged
            blank = [Verdict(name, "not_attempted", 0, 0, "not attempted") for name in names]
            return Outcome([self._scored(verdict) for verdict in blank])
        if self._options.secret is not None:
            # The referee runs the lesson's seed, so the first kernel can skip it. If anything is
            # left unconfirmed, grade again with both public seeds.
            outcome, is_confirmed = self._examine(work, names, PUBLIC_SEEDS[1:])
            if is_confirmed:
                return outcome
        return self._examine(work, names, PUBLIC_SEEDS)[0]

    def _examine(self, work: Work, names: list[str], seeds: Sequence[int]) -> tuple[Outcome, bool]:
        budget = TimeBudget(time.monotonic() + SUBMISSION_SECONDS)

        def run_plan(
            steps: Sequence[plan.Step], names: Collection[str], is_own: bool = True
        ) -> PlanRun:
            shared = budget if is_own else replace(budget, notes=[])
            made = PlanRun(steps, names, shared, self._options.partial_credit, is_own, seeds)
            return made.execute(self.launcher, self._starter.name)

        first = run_plan(plan.plan(work), names)
        claims = {name: _explained(name, first, work) for name in names}
        failing = [name for name in names if not claims[name].verdict.passed]
        if failing and _may_differ_from_jupyter(work, first):
            again = run_plan(plan.run_all(work), failing).claims
            claims |= {n: c for n, c in again.items() if c.verdict.share > claims[n].verdict.share}
        if lacking := self._lacking(work, claims, first.outlines):
            steps = plan.with_references(work, self._options.references, lacking)
            claims |= self._on_references(claims, lacking, run_plan(steps, lacking, False).claims)
        guessed = [name for name, claim in claims.items() if claim.is_guess]
        outcome = Outcome(
            printed={cell: ran.printed for cell, ran in first.ran.items()},
            errors={cell: ran.error for cell, ran in first.ran.items() if ran.error},
            notes=[*budget.notes, *(f"{name} {GUESSED}" for name in guessed)],
            has_hidden_cases=any(each.has_hidden_cases for each in first.outlines.values()),
        )
        verdicts = {name: self._scored(claim.verdict) for name, claim in claims.items()}
        earning = [claims[name] for name, v in verdicts.items() if v.score or v.passed or v.rating]
        earning = [hidden.with_cases(c, self._hidden.get(c.verdict.id, ())) for c in earning]
        doubted, ratings = self._doubts(earning)
        verdicts |= {claim.verdict.id: self._scored(claim.verdict) for claim in earning}
        verdicts |= {name: self._scored(_rated(verdicts[name], r)) for name, r in ratings.items()}
        for name, doubts in doubted.items():
            verdict, first_doubt = verdicts[name], min(doubts)
            if first_doubt in self._hidden.get(name, ()):
                outcome.hidden_failures[name] = doubts[first_doubt]
                verdict = _fails_hidden(verdict)
            if verdict.passed or verdict.rating or WHOLE in doubts:
                verdicts[name], outcome.doubts[name] = _unconfirmed(verdict), doubts[first_doubt]
            else:  # the answer was already wrong, and has now failed more cases
                left = tuple(case for case in verdict.cases_passed if case not in doubts)
                verdicts[name] = self._scored(replace(verdict, cases_passed=left))
        outcome.verdicts = list(verdicts.values())
        return outcome, doubted.keys() == outcome.hidden_failures.keys()

    @cached_property
    def _hidden(self) -> dict[str, range]:
        """By exercise: the numbers of its hidden cases."""
        if not (source := self._options.hidden):
            return {}
        references = self._options.references
        return hidden.hidden_cases(self.launcher, self._starter, source, references, self._seeds())

    def _lacking(
        self, work: Work, claims: Mapping[str, Claim], outlines: Mapping[str, ExerciseInfo]
    ) -> dict[str, list[str]]:
        """For each failed exercise, the earlier exercises that it needs and that also fail."""
        order = list(self._starter.points)
        wrong = [n for n, claim in claims.items() if not claim.verdict.passed]
        lacking = {}
        for name in (name for name in wrong if claims[name].verdict.status == "failed"):
            needs = _needs(name, outlines) | plan.relied_on(work, name)
            earlier = needs.intersection(
                wrong, self._options.references, order[: order.index(name)]
            )
            if earlier:
                lacking[name] = sorted(earlier, key=order.index)
        return lacking

    def _on_references(
        self, claims: dict[str, Claim], lacking: dict[str, list[str]], found: dict[str, Claim]
    ) -> dict[str, Claim]:
        """Give credit for answers that work on the reference versions of earlier exercises.

        This way a mistake costs marks only once. No text is taken from that kernel, because it
        could reveal the references.
        """
        now_passing = {name for name, claim in found.items() if claim.verdict.passed}
        better = {}
        for name, claim in found.items():
            own, cases = claims[name].verdict, claim.verdict.cases_passed
            stood_in = tuple(
                [each for each in lacking[name] if each not in now_passing] or lacking[name]
            )
            if claim.verdict.passed:
                own = Verdict(name, "passed", 0, 0, all_passed(len(cases)))
            elif not self._options.partial_credit or len(cases) <= len(own.cases_passed):
                continue
            verdict = replace(own, cases_passed=cases, judged_with=stood_in)
            better[name] = replace(claim, verdict=verdict)
        return better

    def _scored(self, verdict: Verdict) -> Verdict:
        points = self._starter.points[verdict.id]
        share = verdict.share
        by_cases = self._options.partial_credit and verdict.id not in self._options.all_or_nothing
        if by_cases and verdict.status == "failed" and not verdict.rating:
            share = self._partial_credit.share(verdict, self._hidden.get(verdict.id, ()))
        return replace(
            verdict, score=points if share == 1 else round(points * share, 2), max_score=points
        )

    def _doubts(
        self, claims: Sequence[Claim]
    ) -> tuple[dict[str, dict[int, str]], dict[str, Rating]]:
        if self._options.secret is None:
            return {}, {}
        lab = self._starter.name
        return confirm.doubts(self.launcher, lab, claims, self._seeds(), self._options.hidden)

    def _seeds(self) -> dict[str, tuple[int, int]]:
        secret, lab = self._options.secret or "", self._starter.name
        return {name: confirm.seeds(secret, lab, name) for name in self._starter.points}

    def close(self) -> None:
        self.launcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _explained(name: str, run: PlanRun, work: Work) -> Claim:
    """The exercise's claim. An answer whose cell raised an error counts as a failed attempt."""
    late = Verdict(name, "failed", 0, 0, "the notebook used up its time before this check ran")
    claim = run.claims.get(name, Claim(late))
    ran = run.ran.get(work.answers[name]) if name in work.answers else None
    unfinished = ("", "NotImplementedError", "NotPassed")
    if claim.verdict.status != "not_attempted" or not ran or ran.raised in unfinished:
        return claim
    summary = "the cell with your answer failed"
    return Claim(Verdict(name, "failed", 0, 0, summary, ran.error, raised=ran.raised))


def _may_differ_from_jupyter(work: Work, run: PlanRun) -> bool:
    lacked_a_name = any(claim.verdict.raised == "NameError" for claim in run.claims.values())
    return lacked_a_name or any(ran.raised for ran in run.ran.values()) or not plan.is_plain(work)


def _needs(name: str, outlines: Mapping[str, ExerciseInfo]) -> set[str]:
    direct = outlines[name].needs if name in outlines else []
    return set(direct).union(*(_needs(each, outlines) for each in direct))


def _rated(claimed: Verdict, rating: Rating) -> Verdict:
    """Combine the referee's mark with the feedback on the student's own scenarios."""
    summary = f"passed {rating.success:.0%} of the class's own scenarios"
    summary += f", and failed: {', '.join(rating.failed)}" if rating.failed else ""
    cause = f"On the scenarios in your notebook: {claimed.summary}.\n\n{claimed.cause}".strip()
    verdict = replace(claimed, status="failed", summary=summary, cause=cause, rating=rating)
    return replace(verdict, status="passed") if rating.share == 1 else verdict


def _fails_hidden(verdict: Verdict) -> Verdict:
    """The student is not told which case it was, so that the lab can be used again."""
    if not verdict.passed:
        return verdict
    return replace(verdict, status="failed", summary=FAILS_HIDDEN, cause=HIDDEN_ADVICE)


def _unconfirmed(verdict: Verdict) -> Verdict:
    advice = "This can happen to a correct answer, so the mark is left to your instructor."
    if verdict.passed:
        verdict = replace(verdict, summary=UNCONFIRMED, cause=advice)
    return replace(verdict, status="unconfirmed", score=0, cases_passed=(), rating=None)
