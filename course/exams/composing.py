"""Choosing an exam's questions, and keeping the faults that make fair ones."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, product
from pathlib import Path
from random import Random

from autograder.agent.library import Library, in_order
from autograder.agent.modules import import_block
from autograder.catalog import LabSource
from autograder.checking.containment import run_contained
from autograder.checking.lab import Lab
from autograder.checking.verdict import HALTED
from autograder.errors import UnusableInput
from autograder.notebook.code import parse_code
from autograder.storage import write_whole
from autograder.trial import Trial
from course.exams import faults, files
from course.exams.bank import Bank, Question, questions_file
from course.exams.model import Exam, Fix, WriteTest
from course.exams.trying import SECONDS, Trier

FIXES = 3  # with the test, about an hour's work
HIDDEN_FAULTS = 5


def compose(name: str, labs: Sequence[LabSource], course: Sequence[LabSource], rng: Random) -> Exam:
    """An exam on these labs, of which those that have no questions are passed over."""
    if not (questions := choose(questions_on(labs, course), rng)):
        having = ", ".join(lab.number for lab in course if questions_file(lab))
        raise UnusableInput(
            f"There are too few questions on {', '.join(lab.name for lab in labs)} to make a "
            f"paper. Add another lab. These have questions: {having}."
        )
    return exam_of(name, questions, [lab.name for lab in labs], rng)


def questions_on(labs: Sequence[LabSource], course: Sequence[LabSource]) -> list[Question]:
    banks = [Bank(lab, path, course) for lab in labs if (path := questions_file(lab))]
    return [each for bank in banks for each in bank.questions]


def choose(questions: Sequence[Question], rng: Random) -> Sequence[Question]:
    """Fixes and then a test: as many as go together, from as many labs as possible."""
    fixes = [each for each in questions if each.kind == "fix"]
    tests = [each for each in questions if each.kind == "test"]
    groups = [group for size in range(1, FIXES + 1) for group in combinations(fixes, size)]
    papers = [(*group, test) for group, test in product(groups, tests)]
    rng.shuffle(papers)
    papers.sort(key=lambda paper: (-len(paper), -len({each.bank for each in paper})))
    return next((p for p in papers if all(a.goes_with(b) for a, b in product(p, p))), ())


def exam_of(name: str, questions: Sequence[Question], labs: list[str], rng: Random) -> Exam:
    *fixes, test = questions
    checks = [f"question_{number}" for number in range(1, len(fixes) + 1)]
    exam = Exam(
        name=name,
        labs=labs,
        fixes=[*map(_fix, fixes, checks)],
        all_or_nothing=checks,
        test=_test(test, rng),
        imports=import_block((x for q in questions for x in q.imports.values()), compact=True),
        library=_library(name, questions),
        lab_checks={q.bank.lab.name: q.bank.lab.checks.read_text("utf-8-sig") for q in fixes},
    )
    _drop_faults_shown_elsewhere(exam)
    trier = Trier(exam)
    _keep_caught_versions(exam.test, trier)
    with tempfile.TemporaryDirectory(prefix="looplab-", ignore_cleanup_errors=True) as scratch:
        folder = LabSource(Path(scratch, name))
        for path, content in files.for_grader(exam).items():
            write_whole(folder.folder / path, content)
        lab: Lab = folder.load_checks().lab
        lab.agent.load_course_copy()
        for each in exam.questions:
            if not (verdict := lab.judge(each.name, trier.names(each.code))).passed:
                raise UnusableInput(
                    f"The reference answer fails in a question from {each.lab}: "
                    f"{' '.join(verdict.message.split())}"
                )
        for fix in exam.fixes:
            _keep_fair_faults(fix, lab, trier)
    return exam


def _fix(question: Question, name: str) -> Fix:
    return Fix(
        lab=question.bank.lab.name,
        idea=question.bank.part(question.names[0]).idea,
        intro=question.intro,
        name=name,
        functions=sorted(question.defines),
        exercises=question.exercises,
        code=question.cell(),
        scenarios=question.scenarios,
        faults=list(faults.candidates(question)),
    )


def _test(question: Question, rng: Random) -> WriteTest:
    [part], reference = question.parts, question.right_versions[0]
    return WriteTest(
        lab=question.bank.lab.name,
        idea=part.idea,
        name=f"test_{part.name}",
        tested=part.name,
        contract=reference[: reference.index('"""', reference.index('"""') + 3) + 3],
        code=question.source,
        right=question.right_versions,
        wrong=faults.wrong_versions(question, rng),
    )


def _library(name: str, questions: Sequence[Question]) -> Library:
    """Only what the questions use. None of it is marked as an answer that a learner could own."""
    whole = Library().joined_with(question.bank.library for question in questions)
    pieces = {piece.key: piece for question in questions for piece in question.needs}.values()
    used = {(piece.lab, each) for piece in pieces for each in parse_code(piece.code).uses}
    return Library(
        lab=name,
        pieces=in_order(piece.model_copy(update={"contract": ""}) for piece in pieces),
        names={
            lab: {each: line for each, line in sorted(lines.items()) if (lab, each) in used}
            for lab, lines in sorted(whole.names.items())
        },
        about={piece.module: whole.about[piece.module] for piece in in_order(pieces)},
        given=dict(sorted(pair for question in questions for pair in question.given.items())),
    )


def _drop_faults_shown_elsewhere(exam: Exam) -> None:
    """Another question, or the code that a paper imports, may have the very line of a fix."""
    imported = [*exam.test.right, *(piece.code for piece in exam.library.pieces)]
    for fix in exam.fixes:
        text = "\n".join([*imported, *(each.code for each in exam.fixes if each is not fix)])
        fix.faults = [
            fault
            for fault in fix.faults
            if not any(line in text for line in faults.lost_lines(fix.code, fault.code))
        ]


def _keep_fair_faults(fix: Fix, lab: Lab, trier: Trier) -> None:
    """A fault must show in a run that a paper can print, and must fail the grader's cases."""

    def is_fair(at: int) -> bool:
        if not next(trier.runs_that_show(fix, at, seed=1, rng=Random(0)), None):
            return False
        verdict = lab.judge(fix.name, trier.names(fix.faults[at].code))
        return verdict.status == "failed" and verdict.raised != HALTED

    fix.faults = [fault for at, fault in enumerate(fix.faults) if is_fair(at)]
    if not fix.faults:
        raise UnusableInput(f"No scenario shows a fault in {fix.exercises[0]}, from {fix.lab}.")


def _keep_caught_versions(test: WriteTest, trier: Trier) -> None:
    """Only a version that the reference test catches is known to break the docstring."""
    reference = trier.names(test.code)[test.name]

    def is_caught(code: str) -> bool:
        with suppress(Exception):  # it may need a name that only its lab has
            names = trier.names(code)
            trial = Trial("", names, 0)
            error = run_contained(lambda _: reference(names[test.tested]), trial, SECONDS).error
            return isinstance(error, AssertionError)
        return False

    caught = [title for title, code in test.wrong.items() if is_caught(code)]
    if not caught:
        raise UnusableInput(f"The reference {test.name}, from {test.lab}, catches no fault.")
    test.wrong = {title: test.wrong[title] for title in caught[:HIDDEN_FAULTS]}
