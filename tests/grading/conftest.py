import contextlib
import os
import shutil
import socket
import threading
from contextlib import closing
from functools import partial
from unittest.mock import patch

import pytest
from grading.kit import RIGHT, TINY, Book, build_tiny_lab, looplab
from grading.remembering import RememberingExaminer

from autograder.catalog import LabSource
from autograder.execution.boundary.channel import Channel, Stopped
from autograder.execution.boundary.link import Link
from autograder.execution.examiner import Examiner, GradingOptions
from autograder.execution.launch import launcher_for
from autograder.execution.sandbox import why_unavailable
from autograder.notebook.starter import Starter, reference_answers


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    root = tmp_path_factory.mktemp("tiny")
    build_tiny_lab(root)
    return root


@pytest.fixture(scope="session")
def starter(tiny):
    return Starter(tiny / "labs" / TINY)


@pytest.fixture(scope="session")
def blank(tiny):
    return lambda: Book(tiny / "labs" / TINY / f"{TINY}.ipynb")


@pytest.fixture(scope="session")
def right(blank):
    return lambda: blank().fill(RIGHT)


@pytest.fixture(scope="session")
def no_confinement():
    reason = why_unavailable()
    if reason and os.environ.get("CI") == "true":
        pytest.fail(reason)
    return reason


@pytest.fixture(scope="session")
def confined(no_confinement):
    if no_confinement:
        pytest.skip(no_confinement)


@pytest.fixture(scope="session")
def launcher(starter, no_confinement):
    with closing(launcher_for(starter, not no_confinement)) as chosen:
        yield chosen


@pytest.fixture(scope="session")
def at_home(starter):
    with Examiner(starter, GradingOptions()) as examiner:
        yield examiner


@pytest.fixture(scope="session")
def class_terms(tiny, no_confinement):
    references = reference_answers(LabSource(tiny / "solutions" / TINY))
    return GradingOptions(references, "a secret", confined=not no_confinement)


@pytest.fixture(scope="session")
def in_class(starter, class_terms):
    with Examiner(starter, class_terms) as examiner:
        yield examiner


@pytest.fixture(scope="session")
def grade(no_confinement):
    options = ["--jobs", 1, *(["--unconfined"] if no_confinement else [])]
    return lambda root, *arguments: looplab(root, "class", "grade", *options, *arguments)


@pytest.fixture(scope="module")
def remembered(shared_folder):
    """For a file whose subject is not how notebooks run: no notebook is run twice."""
    examiner = partial(RememberingExaminer, shared_folder / "outcomes")
    with patch("autograder.classroom.grading.marking.Examiner", examiner):
        yield


@pytest.fixture(scope="session")
def new_class(tiny, tmp_path_factory):
    """Makes a class with the course's labs and the tiny one, which is released."""
    template = tmp_path_factory.mktemp("template")
    with patch.dict(os.environ):
        looplab(template, "class", "init", ".", "--labs", tiny / "solutions")
        looplab(template, "class", "release", TINY)
    return lambda: shutil.copytree(template, tmp_path_factory.mktemp("class") / "agents 101")


@pytest.fixture
def across():
    """Calls a function on the answer's side, from the referee's."""
    with contextlib.ExitStack() as stack:
        ends = [stack.enter_context(end) for end in socket.socketpair()]
        ours, theirs = (
            Channel(*(stack.enter_context(e.makefile(m)) for m in ("rb", "wb"))) for e in ends
        )
        answers = []

        def serve():
            link = Link(theirs, {"answer": answers.pop}, is_referee=False)
            with contextlib.suppress(Stopped):
                while True:
                    link.serve_one()

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        link = Link(ours, {}, is_referee=True)
        yield lambda answer, *arguments: answers.append(answer) or link.ask("answer")(*arguments)
        link.end_trial()
        ends[0].shutdown(socket.SHUT_RDWR)
        thread.join()
