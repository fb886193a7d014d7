"""The checks and hints of lab 11. All waiting is done on a clock that the checks hand in."""

import itertools
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any
from unittest.mock import patch

import httpx2
import openai

from autograder import Lab, Trial
from course.contract import Notebook
from course.learner_tests import add_test_cases, fixed
from course.worlds.payments import versions
from course.worlds.warehouse_flaky.world import Clock, FlakyWarehouse

lab = Lab("11-faults")
check, hint = lab.check, lab.hint

LOOK, ORDER = "get_stock", "create_restock_order"
REQUEST = httpx2.Request("POST", "http://mock.invalid/v1/chat/completions")
CLASSES: dict[int, type[openai.APIStatusError]] = {
    400: openai.BadRequestError,
    401: openai.AuthenticationError,
    403: openai.PermissionDeniedError,
    404: openai.NotFoundError,
    422: openai.UnprocessableEntityError,
    429: openai.RateLimitError,
}


def refusal(status: int, code: str | None = None, retry_after: object = None) -> Exception:
    """The error that the client raises for a response with this status."""
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    response = httpx2.Response(status, headers=headers, request=REQUEST)
    other = openai.InternalServerError if status >= 500 else openai.APIStatusError
    return CLASSES.get(status, other)("Sorry.", response=response, body={"code": code})


def described(error: Exception) -> str:
    facts = [type(error).__name__, getattr(error, "status_code", ""), getattr(error, "code", "")]
    return " ".join(str(fact) for fact in facts if fact)


is_transient = lab.exercise(
    "is_transient",
    points=2,
    hints=[
        "First ask whether the server answered. Only then is there a status to look at.",
        "For an `openai.APIStatusError`, look at `.status_code`, `.code` and `.type`. For anything "
        "else, the class alone decides, and `isinstance` accepts several classes.",
        'With a status: False if the code or type is "insufficient_quota", else go by the status. '
        "Without: is it an `openai.APIConnectionError`, a `TimeoutError` or a `ConnectionError`?",
    ],
)


def expect_transient(t: Trial, expected: bool, likely: str, *errors: Exception) -> None:
    for error in errors:
        t.equal(t.answer(error), expected, f"the answer for {described(error)}", likely)


@is_transient.case("retries a rate limit and a failing server")
def _(t: Trial) -> None:
    statuses = [408, 409, 429, 500, 502, 503, t.random.randint(504, 599)]
    errors = [refusal(429, "rate_limit_exceeded"), *map(refusal, statuses)]
    expect_transient(t, True, "Nothing is wrong with the request itself.", *errors)


@is_transient.case("retries when no answer came")
def _(t: Trial) -> None:
    theirs = [openai.APITimeoutError(REQUEST), openai.APIConnectionError(request=REQUEST)]
    ours = [TimeoutError(), ConnectionError(), ConnectionResetError()]
    expect_transient(t, True, "Both openai's classes and Python's own count.", *theirs, *ours)


@is_transient.case("does not retry a request that is wrong")
def _(t: Trial) -> None:
    statuses = [400, 401, 403, 404, 413, 422, 499]
    errors = [refusal(400, "context_length_exceeded"), *map(refusal, statuses)]
    expect_transient(t, False, "The same request would be refused again.", *errors)


@is_transient.case("does not retry an exhausted quota")
def _(t: Trial) -> None:
    likely = "It is a 429 too, but no wait will fix it. Look at `.code`."
    expect_transient(t, False, likely, refusal(429, "insufficient_quota"))
    likely = "OpenAI says that the credit has run out in `.type`, with a code that varies."
    response, body = httpx2.Response(429, request=REQUEST), {"type": "insufficient_quota"}
    body["code"] = "credit_balance_exhausted"
    expect_transient(t, False, likely, openai.RateLimitError("No.", response=response, body=body))
    likely = "That code is never transient, whatever the status."
    expect_transient(t, False, likely, refusal(503, "insufficient_quota"))


@is_transient.case("does not retry a bug")
def _(t: Trial) -> None:
    errors = [ValueError("timeout must be 500"), KeyError("sku"), FileNotFoundError()]
    likely = "Only what the docstring lists is transient."
    expect_transient(t, False, likely, *errors, openai.OpenAIError("No API key."))


wait_time = lab.exercise(
    "wait_time",
    points=3,
    hints=[
        "Work out the ceiling first. Then choose which part of the range below it to draw from.",
        "The ceilings go 1, 2, 4, 8, 16, 30, 30: `2 ** (failures - 1)` inside a `min`.",
        "Return `asked_wait(error)` plus a draw such as `rng.uniform(ceiling / 2, ceiling)` or "
        "`rng.uniform(0, ceiling)`.",
    ],
)


def expect_waits(
    t: Trial, error: Exception, failures: int, low: float, high: float, likely: str
) -> None:
    t.about(f"{described(error)}, failure {failures}")
    answer = t.answer
    waits = [answer(error, failures, t.random) for _ in range(300)]
    for wait in waits:
        t.expect(
            isinstance(wait, int | float) and low <= wait <= high,
            f"Expected a wait from {low:g} to {high:g} seconds, but got {wait!r}.\n{likely}",
        )
    waits.sort()
    crowd = max(bisect(waits, start + (high - low) / 10) - at for at, start in enumerate(waits))
    average = sum(waits) / len(waits)
    t.expect(
        average >= low + (high - low) * 0.4,
        f"Expected an average of at least {low + (high - low) * 0.4:.2f} seconds, but got "
        f"{average:.2f}.\n{likely}",
    )
    t.expect(
        crowd < len(waits) / 2,
        f"{crowd} of 300 waits were within {(high - low) / 10:g} seconds of each other.\n"
        "Without enough jitter, clients come back together.",
    )


@wait_time.case("doubles the wait, with jitter")
def _(t: Trial) -> None:
    for failures, ceiling in enumerate([1, 2, 4, 8, 16], 1):
        likely = "The ceiling is 1 after the first failure, and then doubles."
        expect_waits(t, refusal(500), failures, 0, ceiling, likely)


@wait_time.case("stops doubling at 30 seconds")
def _(t: Trial) -> None:
    for failures in (6, t.random.randint(7, 40)):
        expect_waits(
            t, refusal(500), failures, 0, 30, "Limit the ceiling before you pick a number."
        )


@wait_time.case("adds what the server asked for")
def _(t: Trial) -> None:
    likely = "Add the whole of `retry-after` to the back-off. It may have a fraction."
    for status, asked in [(429, t.random.randint(5, 20)), (503, 600), (429, 2.5), (503, 90000)]:
        expect_waits(t, refusal(status, retry_after=asked), 2, asked, asked + 2, likely)


@wait_time.case("copes with no response, and with a date")
def _(t: Trial) -> None:
    dated = refusal(503, retry_after="Wed, 21 Oct 2015 07:28:00 GMT")
    for error in (TimeoutError(), openai.APITimeoutError(REQUEST), dated):
        expect_waits(t, error, 1, 0, 1, "With no number from the server, its part is 0.")


@wait_time.case("takes its randomness from rng")
def _(t: Trial) -> None:
    first, second = (t.answer(TimeoutError(), 3, Random(t.seed)) for _ in range(2))
    t.expect(first == second, "Two generators with one seed gave different waits. Use `rng`.")


with_retries = lab.exercise(
    "with_retries",
    points=4,
    needs=[is_transient, wait_time],
    hints=[
        "Follow the picture. Two numbers must last from one try to the next: which?",
        "In a loop, `return action()` inside a `try`. In the `except`, count the failure and work "
        "out the wait. A bare `raise` there raises the same error again.",
        "Keep a total of the waits, this one included. Raise if the error is not transient, the "
        "failures have reached `max_tries` or the total is above `max_wait`. Otherwise sleep.",
    ],
)


def expect_no_real_sleep(t: Trial) -> None:
    t.expect(not t.slept, "You called `time.sleep`. Wait only in the way that is passed in.")


def retried(
    t: Trial,
    errors: Sequence[BaseException],
    tries: int,
    likely: str,
    luck: float = 0,
    **limits: float,
) -> list[float]:
    """Run an action that raises each error in turn and then works, and return the waits."""
    clock, result = Clock(), None if t.is_lesson else t.random.randint(1, 99)
    waits_before: list[int] = []

    def action() -> object:
        waits_before.append(len(clock.waits))
        t.expect(len(waits_before) <= tries, f"Try {tries + 1} should not be made.\n{likely}")
        if len(waits_before) <= len(errors):
            raise errors[len(waits_before) - 1]
        return result

    try:
        ending = t.answer(action, clock.sleep, Random(t.seed + luck), **limits)
    except BaseException as error:
        if error not in errors:
            raise
        ending = error
    expect_no_real_sleep(t)
    t.equal(len(waits_before), tries, "the number of tries", likely)
    if tries > len(errors):
        t.equal(ending, result, "what you return")
    else:
        t.expect(
            ending is errors[tries - 1], f"Expected it to raise the last error, not {ending!r}."
        )
    t.equal(len(clock.waits), tries - 1, "the number of waits", "Wait only between two tries.")
    t.equal(waits_before, list(range(tries)), "the number of waits before each try")
    return clock.waits


@with_retries.case("tries once when all is well")
def _(t: Trial) -> None:
    retried(t, [], 1, "An action that returns has worked, whatever it returns.")


@with_retries.case("backs off until the fault has gone")
def _(t: Trial) -> None:
    errors = [refusal(500), TimeoutError(), openai.APITimeoutError(REQUEST), refusal(429)]
    waits = retried(t, errors, 5, "Each of these errors is transient, and five tries are allowed.")
    t.expect(waits == retried(t, errors, 5, ""), "One seed gave different waits. Pass on `rng`.")
    other = retried(t, errors, 5, "", luck=1)
    t.expect(waits != other, "Two seeds gave the same waits. Pass on `rng`.")
    rng = Random(t.seed)
    wanted = [t.get("wait_time")(error, count, rng) for count, error in enumerate(errors, 1)]
    likely = (
        "Call `wait_time` once for each failure, counting from 1. Its result is what you give to "
        "`sleep`."
    )
    t.equal(waits, wanted, "the waits", likely)


@with_retries.case("stays away for as long as the server asks")
def _(t: Trial) -> None:
    asked = t.random.randint(40, 90)
    [wait] = retried(t, [refusal(429, retry_after=asked)], 2, "A rate limit passes.")
    t.expect(wait >= asked, f"`retry-after` was {asked}, but you waited {wait:.1f} seconds.")


@with_retries.case("never retries a fault that is not transient")
def _(t: Trial) -> None:
    likely = "That error is not transient."
    for error in (refusal(400), refusal(429, "insufficient_quota"), KeyError("sku")):
        t.about(described(error))
        retried(t, [error], 1, likely)
        retried(t, [refusal(500), error], 2, likely)


@with_retries.case("gives up after max_tries")
def _(t: Trial) -> None:
    for tries in (1, t.random.randint(2, 4), 7):
        t.about(f"max_tries={tries}")
        errors = [refusal(503) for _ in range(9)]
        retried(t, errors, tries, "`max_tries` counts the first try too.", max_tries=tries)


@with_retries.case("gives up rather than wait too long")
def _(t: Trial) -> None:
    retried(t, [refusal(429, retry_after=3600)], 1, "An hour is more than `max_wait`.")
    asked = t.random.randint(20, 30)
    errors = [refusal(429, retry_after=asked) for _ in range(4)]
    t.about(f"retry-after {asked} each time, max_wait={asked * 3}")
    waits = retried(t, errors, 3, "`max_wait` limits the total of the waits.", max_wait=asked * 3)
    likely = "Count every wait, and nothing else. What you count must be what you give to `sleep`."
    for limit, tries in [(sum(waits) + 0.001, 3), (sum(waits) - 0.001, 2)]:
        t.about(f"waits of {waits[0]:.3f} and {waits[1]:.3f}, max_wait={limit:.3f}")
        retried(t, errors, tries, likely, max_wait=limit)
    t.about("max_wait equal to the first wait")
    retried(t, errors, 2, "A total of exactly `max_wait` is not above it.", max_wait=waits[0])
    t.about("max_wait=0")
    retried(t, [refusal(500)], 1, "A limit of 0 is a limit: it allows no wait.", max_wait=0)


test_settle = lab.exercise(
    "test_settle",
    points=3,
    hints=[
        "Imagine how a programmer could get each promise slightly wrong, and write the shortest "
        "list of requests that would show it.",
        'One test is `assert settle([("a", 5), ("a", 5)]) == [5]`. What if the repeat comes later?',
        "Try two keys with one amount, one key with two amounts, a repeat after another key, and "
        "two requests with no key.",
    ],
)
add_test_cases(
    test_settle,
    [fixed(version) for version in versions.RIGHT],
    {fault: fixed(version) for fault, version in versions.WRONG.items()},
)


def retry_with(t: Trial, **limits: int) -> Callable[[Callable[[], Any]], Any]:
    retrying = t.get("with_retries")
    return lambda action: retrying(action, Clock().sleep, Random(0), **limits)


key_for = lab.exercise(
    "key_for",
    points=2,
    hints=[
        "Turn the three things into one string, so that equal intentions give equal strings and"
        " different ones never do. Then shorten it. Python's `hash()` changes after a restart.",
        "Joining strings loses the place where one ends. JSON keeps it, and `json.dumps` has an"
        " option that sorts the keys of every dict.",
        "Dump the list `[job, name, arguments]` with `sort_keys=True`, and return "
        "`hashlib.sha256(text.encode()).hexdigest()`.",
    ],
)


def key(t: Trial, *intention: object) -> str:
    made = t.answer(*intention)
    if not isinstance(made, str) or not 1 <= len(made) <= 64:
        t.fail(f"Expected a string of 1 to 64 characters, but got {str(made)[:80]!r}.")
    return made


@key_for.case("gives the same key every time, even after a restart")
def _(t: Trial) -> None:
    intention = (f"job-{t.random.random()}", ORDER, {"sku": "ABC-1", "quantity": 22})
    random = "A random key is a new key on each try, or after a restart."
    first = key(t, *intention)
    t.expect(first == key(t, *intention), f"The same call got two keys. {random}")
    with patch.dict(t.namespace, hash=lambda value: hash(value) + 1):
        t.expect(first == key(t, *intention), "`hash()` gives other numbers after a restart.")


@key_for.case("ignores the order of a dict's keys")
def _(t: Trial) -> None:
    flat = {"sku": "ABC-1", "quantity": t.random.randint(1, 99)}
    turned = dict(reversed(flat.items()))
    for one, other in [(flat, turned), ({"lines": [flat]}, {"lines": [turned]})]:
        t.expect(
            key(t, "job", ORDER, one) == key(t, "job", ORDER, other),
            f"{one} and {other} are the same arguments, but got different keys.",
        )


def expect_apart(t: Trial, intentions: Sequence[tuple[object, ...]], likely: str = "") -> None:
    keys = [(key(t, *each), each) for each in intentions]
    for (one, first), (other, second) in itertools.combinations(keys, 2):
        if one == other:
            t.fail(
                f"{str(first)[:90]} and {str(second)[:90]} got the same key, so the second would "
                f"be taken for a repeat.\n{likely}".strip()
            )


@key_for.case("tells different intentions apart")
def _(t: Trial) -> None:
    n, long = t.random.randint(3, 99), "Fragile, café glasses. " * 20
    values = [n, n + 1, str(n), [1, 2], [2, 1], None, long + "a", long + "b", "x", "X"]
    values += ["x ", "", 0, False]
    intentions: list[tuple[str, str, Mapping[str, object]]] = [
        *(("job", ORDER, {"value": value}) for value in values),
        *((job, ORDER, {"value": n}) for job in ("job-1", "job-2")),
        ("job", "cancel_order", {"value": n}),
        ("job", ORDER, {"other": n}),
        ("job", ORDER, {}),
        ("a1", "b", {}),
        ("a", "1b", {}),
    ]
    expect_apart(t, intentions)
    likely = "A separator can be part of a name too. A JSON list keeps the parts apart."
    for mark in ":|/-_.,; ":
        expect_apart(t, [(f"a{mark}", "b", {}), ("a", f"{mark}b", {})], likely)
    likely = "An argument can have any name. Keep the arguments apart from the job and the tool."
    for word in ("job", "name", "tool"):
        choices = itertools.product(("job-1", "job-2"), ("add", "remove"), "xy")
        expect_apart(t, [(job, name, {word: value}) for job, name, value in choices], likely)


with_tool_retries = lab.exercise(
    "with_tool_retries",
    points=3,
    needs=[with_retries],
    hints=[
        "Copy the body of `with_eager_retries`. It needs only two more lines.",
        "They go at the top of `act`. `takes_key(tool)` says whether a tool takes a key.",
        "`if action.writes and not takes_key(action.tools[action.call.name]):` and then "
        "`return agent.act(action)`.",
    ],
)


def tried(t: Trial, name: str, errors: list[Exception], tries: int, likely: str) -> None:
    """Call a tool through the part, over an `act` that meets these errors and then works."""
    n, warehouse, seen = Notebook(t), FlakyWarehouse(t.seed), list[Any]()
    tools = {**warehouse.tools, "fax": warehouse.order_by_fax}

    def inner(action: Any) -> Any:
        seen.append(action.call)
        if len(seen) <= len(errors):
            return n.error_result(action.call, errors[len(seen) - 1])
        return n.Result(action.call, "It worked.", notes={"kept": True})

    plain = n.Agent(print, tools, system="Be brief.", act=inner, read_only=[LOOK])
    agent, call = t.answer(plain, retry_with(t, max_tries=3)), n.call(name, sku="ABC-1")
    t.equal(agent.system, plain.system, "the system prompt", "Use `replace`, to keep all the rest.")
    t.about(f"{name}, with {len(errors)} errors ahead and a `retry` of three tries")
    result = n.act(agent, call)
    t.equal(seen, [call] * tries, "the calls that reached `agent.act`", likely)
    if tries > len(errors):
        t.equal(result, n.Result(call, "It worked.", notes={"kept": True}), "the result")
    else:
        t.expect(result.error is errors[tries - 1], "The result must have the last error.")
        t.equal(result.call, call, "the result's call")


@with_tool_retries.case("retries a read, and a write with a key")
def _(t: Trial) -> None:
    for name in (LOOK, ORDER):
        tried(t, name, [], 1, "It worked the first time.")
        tried(t, name, [TimeoutError(), ConnectionError()], 3, "This call is safe to repeat.")


@with_tool_retries.case("tries a write with no key only once")
def _(t: Trial) -> None:
    tried(t, "fax", [TimeoutError()], 1, "It may have worked, so a retry could order twice.")
    tried(t, "fax", [], 1, "Pass it on once.")


@with_tool_retries.case("gives the model the error when retry gives up")
def _(t: Trial) -> None:
    tried(t, LOOK, [TimeoutError() for _ in range(4)], 3, "Use the `retry` that is passed in.")
    tried(t, ORDER, [ValueError("No such SKU.")], 1, "That error is not transient.")
    tried(t, "invented", [LookupError("No such tool.")], 1, "Test `action.writes` first.")
