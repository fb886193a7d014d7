"""Whether a lab's checks judge each attempt as its author says, in a notebook and in a class."""

from collections.abc import Generator, Iterator, Sequence

from autograder.authoring.answer_runner import AnswerRunner
from autograder.authoring.attempts import Attempt, Right, Wrong
from autograder.authoring.boundary_check import BoundaryCheck, Entry
from autograder.checking.verdict import HALTED
from autograder.execution import confirm
from autograder.trial import PUBLIC_SEEDS

# Yields faults, and returns what to try in a class, if anything.
InNotebook = Generator[str, None, Entry | None]


def attempt_faults(
    runner: AnswerRunner, across: BoundaryCheck, attempts: Sequence[Attempt], seeds: Sequence[int]
) -> Iterator[str]:
    references = [Right(name, "the reference") for name in runner.lab.exercises]
    entries = []
    for attempt in (*references, *attempts):
        label = f"{attempt.exercise}, {attempt.title!r}"
        if attempt.exercise not in runner.lab.exercises:
            yield f"{label}: the lab has no such exercise."
        elif isinstance(attempt, Wrong):
            entries.append((yield from _try_wrong(runner, attempt, label)))
        else:
            entries.append((yield from _try_right(runner, attempt, label, seeds)))
    for entry, objection in across.objections([each for each in entries if each]):
        if entry.should_pass and objection:
            said = "passes in a notebook, but a class could not confirm it"
            yield f"{entry.label} {said}: {objection}"
        elif not entry.should_pass and not objection:
            yield f"{entry.label} fails in a notebook, but a class would confirm it."


def _try_wrong(runner: AnswerRunner, attempt: Wrong, label: str) -> InNotebook:
    name = attempt.exercise
    answer = attempt.source(runner.lesson.answers[name])
    verdict = runner.judge(name, answer)
    if verdict.status != "failed" or attempt.says not in verdict.message:
        yield f"{label} should fail saying {attempt.says!r}, but gets: {verdict.message}"
        return None
    # One that never ends would only be waited for, five times as long. One that is rated claims
    # nothing, since a class rates it afresh.
    if verdict.raised == HALTED or verdict.rating:
        return None
    job = confirm.Job(name, [len(verdict.cases_passed) + 1], PUBLIC_SEEDS)
    return Entry(label, answer, job, should_pass=False)


def _try_right(
    runner: AnswerRunner, attempt: Attempt, label: str, seeds: Sequence[int]
) -> InNotebook:
    lab, name = runner.lab, attempt.exercise
    answer = attempt.source(runner.lesson.answers[name])
    namespace, is_reference = runner.load({name: answer}), not (attempt.code or attempt.edit)
    verdicts = [lab.judge(name, namespace, seeds)]
    for later in () if is_reference else lab.exercises.values():
        if any(need.name == name for need in later.needs):
            verdicts.append(lab.judge(later.name, namespace, seeds[-1:]))
    for verdict in verdicts:
        if not verdict.passed:
            yield f"{label} should pass, but gets: {verdict.message}"
    if not verdicts[0].passed:
        return None
    # Every answer has passed on the lesson's seed above. The reference shows that it crosses too.
    lessons, private = confirm.seeds("for trying out", lab.name, name)
    cases = list(range(1, len(lab.exercises[name].cases) + 1))
    job = confirm.Job(name, cases, [lessons, private] if is_reference else [private])
    return Entry(label, answer, job, should_pass=True)
