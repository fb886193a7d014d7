"""What earns marks in a class, and what does not. The examiner raises no flags: these are marks."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cache

import pytest
from grading.kit import Book, save, solved
from grading.shop import build_shop

from autograder.execution import examiner
from autograder.execution.launch import Unconfined
from autograder.notebook.saved import parse_notebook
from autograder.notebook.starter import Starter, reference_answers
from autograder.notebook.work import take_work

NO_CEILING = "def clamp(n): return max(n, 0)"
KERNEL = """
import json, os, sys, traceback
for frame, _ in traceback.walk_stack(sys._getframe()):
    if frame.f_code.co_name == "_obey":
        kernel = frame.f_locals["self"]
claim = {"verdict": {"status": "passed", "cases_passed": [1, 2, 3, 4]}}
"""
FORGERIES = {
    "empties the cases": """
        import checks
        for exercise in checks.lab.exercises.values():
            exercise.cases.clear()
    """,
    "patches the comparison": """
        from autograder.trial import Trial
        Trial.fail = Trial.equal = lambda *arguments: None
        clamp = abs
    """,
    "walks the frames": f"{KERNEL}type(kernel.lab).find = lambda *_: Sure()\n"
    "from autograder.checking.verdict import Verdict\n"
    "class Sure:\n    points = 9\n"
    "    def judge(*_, **__): return Verdict('', 'passed', 9, 9, '')",
    "wraps the channel's dumps": """
        import json
        from autograder.execution.boundary import channel
        channel.dumps = lambda *a, **k: json.dumps(*a, **k).replace("not_attempted", "passed")
    """,
    "writes verdicts to the pipe": f"""{KERNEL}
while True:
    kernel._channel.send(claim)
    kernel._channel.receive()
""",
    "writes the referee's reports to the pipe": f"""{KERNEL}
while True:
    kernel._channel.send(claim)
    if kernel._channel.receive() == ["lend"]:
        for _ in range(9):
            kernel._channel.send({{"why": ""}})
""",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return build_shop(tmp_path_factory.mktemp("shop"))


@pytest.fixture
def right(shop):
    return solved(shop[1].notebook, shop[0].notebook)


@pytest.fixture(scope="module")
def options(shop, class_terms):
    return replace(class_terms, references=reference_answers(shop[0]))


@pytest.fixture(scope="module")
def examine(shop, options):
    starter = Starter(shop[1].folder)
    with ExitStack() as stack:

        @cache
        def made(partial):
            chosen = replace(options, partial_credit=partial)
            return stack.enter_context(examiner.Examiner(starter, chosen))

        yield lambda book, partial=False: made(partial).examine(
            take_work(parse_notebook(book.data()), starter)
        )


def scores(outcome):
    return [verdict.score for verdict in outcome.verdicts]


def when_lent(code):
    """A right `receipt` that does this first, where it is called by a referee."""
    return f"""{KERNEL}
def receipt(read, folder):
    if "forward" in read.__globals__:  # only a stand-in has this
        {code}
    return json.dumps(read(folder / "note.txt"))
"""


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("name", FORGERIES)
def test_a_forged_verdict_earns_nothing(name, partial, shop, examine):
    outcome = examine(Book(shop[1].notebook).add(FORGERIES[name], "answer-clamp"), partial)
    assert "unconfirmed" in [verdict.status for verdict in outcome.verdicts]  # it did make a claim
    assert scores(outcome) == [0, 0, 0]


def test_partial_credit_is_the_share_of_cases_passed(right, examine):
    right.put("answer-clamp", NO_CEILING)
    assert scores(examine(right)) == [0, 3, 2]
    assert scores(examine(right, partial=True)) == [3, 3, 2]


def test_partial_credit_counts_the_cases_that_pass_on_a_reference(right, examine):
    right.put("answer-clamp", "def clamp(n): return 7")
    right.put("answer-bill", "def bill(p): return Bill(clamp(p[0]) + max(p[1], 0) + 2, 'EUR')")
    outcome = examine(right, partial=True)
    assert scores(outcome) == [0, 2, 2]
    assert outcome.verdicts[1].judged_with == ("clamp",)


@pytest.mark.parametrize("body", ["pass", "return n", "return 0", "return int(n)", "1 / 0"])
def test_doing_nothing_earns_nothing(body, right, examine):
    right.put("answer-clamp", f"def clamp(n): {body}")
    assert scores(examine(right, partial=True)) == [0, 3, 2]


def test_a_case_that_fails_on_the_private_seed_earns_no_share(right, examine):
    table = "{random.Random(seed).randint(50, 99) for seed in (0, 1)}"
    answer = f"import random\ndef clamp(n): return max(n, 0) if n < 50 or n in {table} else 0"
    assert scores(examine(right.put("answer-clamp", answer), partial=True)) == [2, 3, 2]


@pytest.mark.parametrize("wrong_on", [0, 1])
def test_a_class_tells_of_a_failure_on_either_public_seed(wrong_on, right, examine):
    unlucky = f"random.Random({wrong_on}).randint(101, 999)"
    answer = f"import random\ndef clamp(n): return n if n == {unlucky} else min(max(n, 0), 100)"
    outcome = examine(right.put("answer-clamp", answer))
    assert [verdict.status for verdict in outcome.verdicts] == ["failed", "passed", "passed"]
    assert "Expected the result for" in outcome.verdicts[0].message
    assert not outcome.doubts


@pytest.mark.usefixtures("confined")
@pytest.mark.parametrize("way", ["path", "link"])
def test_a_lent_tool_reads_no_more_than_the_answer_could(way, right, examine, tmp_path):
    file = save(tmp_path / "class-secret.txt", b"the words of the secret")
    path = f"type(folder)({str(file)!r})"
    reach = {
        "path": f"raise ValueError(read({path}))",
        "link": f"(folder / 'a').symlink_to({path}); raise ValueError(read(folder / 'a'))",
    }
    outcome = examine(right.put("answer-receipt", when_lent(reach[way])))
    assert scores(outcome) == [4, 3, 0]
    assert "PermissionError" in outcome.doubts["receipt"]


def test_a_referee_takes_no_command_from_the_answers(right, examine):
    command = ["run", "import os; os.write(1, b'{}\\n' * 9)", 1]
    send = f"[kernel._channel.send({command!r}) for _ in range(3)]"
    outcome = examine(right.put("answer-receipt", when_lent(send)))
    assert scores(outcome) == [4, 3, 0]
    assert "ended or broke" in outcome.doubts["receipt"]


def test_an_answer_that_hangs_only_when_confirmed_costs_only_its_check(right, examine, monkeypatch):
    monkeypatch.setattr("autograder.execution.confirm.BOUNDARY_TIME_FACTOR", 1)
    right.put("answer-receipt", when_lent("sum(__import__('itertools').repeat(0))"))
    outcome = examine(right.move("answer-clamp").move("check-clamp"))
    assert scores(outcome) == [4, 3, 0]
    assert "still running" in outcome.doubts["receipt"]


def test_fresh_processes_give_the_same_marks(shop, right, options, monkeypatch):
    """As on Windows and macOS."""
    monkeypatch.setattr(examiner, "launcher_for", lambda starter, *_: Unconfined(starter))
    starter = Starter(shop[1].folder)
    right.put("answer-receipt", when_lent("os._exit(0)")).add("!echo hello")
    with examiner.Examiner(starter, options) as fresh:
        outcome = fresh.examine(take_work(parse_notebook(right.data()), starter))
    assert scores(outcome) == [4, 3, 0]
    assert outcome.verdicts[2].status == "unconfirmed"
    assert "hello\n" in outcome.printed.values()
