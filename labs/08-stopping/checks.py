"""The checks and hints of lab 08."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from autograder import Lab, Trial
from course.worlds.scraper.policy import policy
from course.worlds.scraper.world import FETCH_SECONDS, TASK, URL, Scraper
from mock_llm import Call, MockModel, Reply, script

lab = Lab("08-stopping")
check, hint = lab.check, lab.hint

Use = tuple[str, str, str]  # a call's name, arguments and result
LOOK: Use = ("look", "{}", "nothing")


def so_far(t: Trial, turns: Sequence[Sequence[Use]], **fields: object) -> Any:
    use = t.get("ToolUse")
    return t.get("RunSoFar")(tuple(tuple(use(*u) for u in turn) for turn in turns), **fields)


def expect(t: Trial, decision: Any, wanted: str | None, when: str, likely: str = "") -> None:
    """`wanted` is the reason of a Stop, "Nudge" or None."""
    kind = type(decision).__name__
    if wanted is None:
        holds, described = decision is None, "None"
    elif wanted == "Nudge":
        holds, described = kind == "Nudge", "a Nudge"
    else:
        holds = kind == "Stop" and str(decision.reason) == wanted
        described = f'a Stop with the reason "{wanted}"'
    t.expect(holds, f"Expected {described} {when}, but got {decision!r}.\n{likely}".strip())


def number(t: Trial, lesson: int, low: int, high: int) -> int:
    return lesson if t.is_lesson else t.random.randint(low, high)


turn_cap = lab.exercise(
    "turn_cap",
    points=2,
    defines=["time_limit", "token_budget"],
    hints=[
        "Each function returns another function, which takes a `RunSoFar`.",
        "Define `decide(run)` inside, and return it without calling it. It can see the setting.",
        "`decide` compares `len(run.turns)`, `run.seconds` or `run.tokens` with the setting, using "
        '`>=`, and returns either a `Stop("turn_cap")` (or the other reason) or None.',
    ],
)
AT_LEAST = "A limit is used up when the run reaches it, and stays so when the run is past it."


@turn_cap.case("turn_cap stops at the cap, and no sooner")
def _(t: Trial) -> None:
    cap = number(t, 3, 4, 9)
    condition = t.answer(cap)
    for turns in (cap - 1, cap, cap + 1, 1):
        wanted = "turn_cap" if turns >= cap else None
        run = so_far(t, [[LOOK]] * turns, tokens=900, seconds=90)
        likely = f"{AT_LEAST} Read the number of turns from the run."
        expect(t, condition(run), wanted, f"from turn_cap({cap}) on turn {turns}", likely)


@turn_cap.case("turn_cap counts turns, not calls")
def _(t: Trial) -> None:
    likely = "A turn is one request, however many calls its reply has."
    expect(t, t.answer(2)(so_far(t, [[LOOK] * 3])), None, "for 1 turn of 2", likely)
    expect(t, t.answer(2)(so_far(t, [[], []], answer="")), "turn_cap", "for 2 turns of 2", likely)


for limit_name, field in (("time_limit", "seconds"), ("token_budget", "tokens")):

    @turn_cap.case(f"{limit_name} stops at its limit, and past it")
    def _(t: Trial, name: str = limit_name, field: str = field) -> None:
        limit = number(t, 60, 20, 900)
        condition = t.get(name)(limit)
        for used in (limit - 1, limit, limit + 7, 1):
            run = so_far(t, [[LOOK]], **{field: used})
            when = f"from {name}({limit}) after {used} {field}"
            expect(t, condition(run), name if used >= limit else None, when, AT_LEAST)


@turn_cap.case("time_limit counts fractions of a second")
def _(t: Trial) -> None:
    for used in (1.25, 1.5, 1.75):
        decision = t.get("time_limit")(1.5)(so_far(t, [[LOOK]], seconds=used))
        wanted, when = "time_limit" if used >= 1.5 else None, f"after {used} seconds of 1.5"
        expect(t, decision, wanted, when, "Compare the times as they are, with no rounding.")


@turn_cap.case("each limit holds whatever the model says, and even at 0")
def _(t: Trial) -> None:
    for name in ("turn_cap", "time_limit", "token_budget"):
        for answer in ("All done.", ""):
            run = so_far(t, [[LOOK], []], tokens=2, seconds=2, answer=answer)
            likely = "An answer may be sent back with a nudge, so the brake must still hold."
            when = f"from {name}(2), used up by the reply {answer!r}"
            expect(t, t.get(name)(2)(run), name, when, likely)
        decision = t.get(name)(0)(so_far(t, [[LOOK]], tokens=2, seconds=2))
        expect(t, decision, name, f"from {name}(0)", "A limit of 0 is used up at once.")


first_of = lab.exercise(
    "first_of",
    points=2,
    hints=[
        "You can return a Stop as soon as you see one. Can you do that with a Nudge?",
        "In an inner function, go through the conditions and keep the first Nudge in a variable.",
        "Call each condition once. If `isinstance(decision, Stop)`, return it. Otherwise keep it "
        "if you have no nudge yet. After the loop, return what you kept.",
    ],
)


def expect_choice(t: Trial, decisions: Sequence[object], wanted: object, likely: str) -> None:
    t.about(f"the conditions give {list(decisions)}")
    run, asked = so_far(t, [[LOOK]], tokens=t.random.randint(1, 99)), list[int]()

    def giving(index: int) -> object:
        def condition(shown: object) -> object:
            t.equal(shown, run, "the run that a condition is shown")
            t.expect(index not in asked, "You asked a condition twice. Some of them count turns.")
            asked.append(index)
            return decisions[index]

        return condition

    combined = t.answer(*map(giving, range(len(decisions))))
    for turn in (1, 2):
        asked.clear()
        t.equal(combined(run), wanted, f"the decision on turn {turn}", likely)
    asked.clear()
    decisions = [None] * len(decisions)
    t.equal(combined(run), None, "the decision once all give None", "Start afresh on each turn.")


@first_of.case("gives the first Stop")
def _(t: Trial) -> None:
    one, two = (t.get("Stop")(reason, "why") for reason in t.random.sample("abcdef", 2))
    expect_choice(t, [None, one, two], one, "The earlier condition wins.")


@first_of.case("lets a Stop beat an earlier Nudge")
def _(t: Trial) -> None:
    stop, nudge = t.get("Stop")("turn_cap"), t.get("Nudge")("Go on.")
    expect_choice(t, [nudge, None, stop], stop, "A nudge that hides a brake never ends the run.")


@first_of.case("gives the first Nudge if nothing stops")
def _(t: Trial) -> None:
    one, two = map(t.get("Nudge"), t.random.sample("abcdef", 2))
    expect_choice(t, [None, one, two, None], one, "Keep the first nudge until all have spoken.")


@first_of.case("gives None if nobody objects")
def _(t: Trial) -> None:
    expect_choice(t, [None, None], None, "")
    expect_choice(t, [], None, "")


run_until = lab.exercise(
    "run_until",
    points=4,
    hints=[
        "Start from `run_agent`, in the folded cell. Use `while True`, and keep three more things: "
        "the turns, the tokens, and the clock's reading at the start.",
        "Each turn: request; `answer_calls`; pair each call with its result's `content` to make a "
        "ToolUse; build the RunSoFar; ask the condition; then return or add to the messages.",
        "With `calls = message.tool_calls or []`, the answer is `None if calls else "
        '(message.content or "")`. Append the reply, then the results, then a user message if the '
        "decision is a Nudge or there were no calls. Deal with a cut-off reply before the calls.",
    ],
)
FETCH = Call.of("fetch_page", url=URL)


def drive(
    t: Trial, model: MockModel, site: Scraper, decisions: Mapping[int, object], **options: object
) -> list[Any]:
    """Run the loop under a condition that gives these decisions by turn. Return what it saw."""
    seen: list[Any] = []
    epoch = t.random.randint(1000, 9000)

    def condition(run: Any) -> object:
        once = "Ask the condition once after every reply, whether or not that has calls."
        t.expect(len(seen) + 1 == len(model.exchanges), once)
        t.equal(len(run.turns), len(model.exchanges), "`len(run.turns)`", "Record every turn.")
        seen.append(run)
        return decisions.get(len(seen))

    stop, run = t.answer(
        model.client(), site.tools, TASK, condition, lambda: epoch + site.clock(), **options
    )
    last = max(decisions)
    likely = "Only a Stop ends the run. A model that has gone quiet has not succeeded."
    t.equal(len(model.exchanges), last, "the number of requests", likely)
    t.equal(stop, decisions[last], "the Stop", "Return the one that the condition gave.")
    t.expect(len(seen) == last, "You did not ask the condition on the last turn.")
    t.equal(run, seen[-1], "the run that you return")
    return seen


def history(model: MockModel) -> list[tuple[str, str]]:
    sent = model.exchanges[-1].conversation
    return [(message.role, message.text) for message in sent.messages] if sent else []


@run_until.case("does the job, and stops when it is told to")
def _(t: Trial) -> None:
    site, model = Scraper(seed=t.seed), t.model(policy)
    system = f"You work the shift from {t.random.randint(1, 9)}."
    drive(t, model, site, {5: t.get("Stop")("enough", "for today")}, system=system)
    t.equal(site.saved, site.prices, "the saved prices", "Offer the tools, and send back results.")
    t.equal(history(model)[:2], [("system", system), ("user", TASK)], "the opening messages")
    roles = [role for role, _ in history(model)[2:]]
    t.equal(
        roles, ["assistant", "tool"] * 4, "the later roles", "Add nothing after None and calls."
    )


@run_until.case("records every call with its result, and the answer")
def _(t: Trial) -> None:
    site, save = Scraper(seed=t.seed), Call.of("save_price", product="mug", price=t.seed % 50)
    model = t.model(script(Reply("Let me see.", [FETCH, save]), "All done.", FETCH))
    seen = drive(t, model, site, {3: t.get("Stop")("enough")})
    page = (FETCH.name, FETCH.arguments, json.dumps({"prices": site.prices}))
    turns = [[page, (save.name, save.arguments, '{"saved": "mug"}')], [], [page]]
    t.equal(seen[-1].turns, so_far(t, turns).turns, "`run.turns`", "Run the calls, then ask.")
    likely = "Text beside a call is not an answer, and an old answer is not the latest."
    t.equal([run.answer for run in seen], [None, "All done.", None], "each `run.answer`", likely)
    kept = ("assistant", "Let me see.") in history(model)
    t.expect(kept, "The history lacks the text that came beside the calls. Keep the whole reply.")


@run_until.case("records several calls to one tool, as the model wrote them")
def _(t: Trial) -> None:
    jug, pan = '{"product":"jug","price":3}', '{"product": "pan",  "price": 4}'
    calls = [Call("save_price", arguments) for arguments in (jug, pan, jug, '{"product": ')]
    model = t.model(script(Reply(calls=calls)))
    [run] = drive(t, model, Scraper(), {1: t.get("Stop")("enough")})
    tools, dispatch = Scraper().tools, t.get("dispatch")
    uses = [(c.name, c.arguments, dispatch(tools, c.name, c.arguments)) for c in calls]
    t.equal(len(run.turns[0]), len(uses), "the number of calls in the turn", "Record every call.")
    likely = "Pair calls and results by position, and keep the text of each as it is."
    for n, wanted in enumerate(so_far(t, [uses]).turns[0]):
        t.equal(run.turns[0][n], wanted, f"the record of call {n + 1}", likely)


@run_until.case("adds up the tokens and the time")
def _(t: Trial) -> None:
    site, model, turns = Scraper("changed page"), t.model(policy), number(t, 3, 2, 5)
    run = drive(t, model, site, {turns: t.get("Stop")("enough")})[-1]
    tokens = sum(exchange.usage.total_tokens for exchange in model.exchanges)
    t.equal(run.tokens, tokens, "`run.tokens`", "Add up `total_tokens` over all the turns.")
    likely = "Read `clock()` after the tools have run, and subtract its reading at the start."
    t.equal(run.seconds, turns * FETCH_SECONDS, "`run.seconds`", likely)


@run_until.case("passes on a Nudge, after calls and after an answer")
def _(t: Trial) -> None:
    one, two = (f"Remember item {n}." for n in t.random.sample(range(99), 2))
    model, nudge = t.model(script(FETCH, "All done.", "All done.", FETCH)), t.get("Nudge")
    nudges = {1: nudge(one), 2: nudge(two), 3: nudge(two)}
    drive(t, model, Scraper(), {**nudges, 4: t.get("Stop")("enough")})
    wanted = [("user", one), *[("assistant", "All done."), ("user", two)] * 2]
    likely = "Keep the reply, and add the nudge as a user message every time, with no CARRY_ON."
    t.equal(history(model)[4:], wanted, "the messages after the first result", likely)


@run_until.case("does not take silence for success")
def _(t: Trial) -> None:
    model = t.model(script("", FETCH))
    seen = drive(t, model, Scraper(), {2: t.get("Stop")("enough")})
    t.equal(seen[0].answer, "", "`run.answer` after an empty reply")
    t.equal(history(model)[-1], ("user", t.get("CARRY_ON")), "the message after the empty reply")
    roles = [role for role, _ in history(model)[2:]]
    t.equal(roles, ["assistant", "user"], "the later roles", "Keep an empty reply in the history.")
    model = t.model(script(Reply("", refused=True)))  # a refusal has None as its content
    [run] = drive(t, model, Scraper(), {1: t.get("Stop")("enough")})
    likely = "Its `content` is None, but an answer of None would mean that the reply had calls."
    t.equal(run.answer, "", "`run.answer` after a reply with no text", likely)


@run_until.case("does not trust a reply that was cut off")
def _(t: Trial) -> None:
    for cut in (Reply(calls=[FETCH], truncated=True), Reply("I have sa", truncated=True)):
        site, model = Scraper(), t.model(script(FETCH, cut))

        def condition(run: Any, model: MockModel = model) -> None:
            t.expect(len(model.exchanges) < 2, "You asked the condition about a cut-off reply.")

        stop, run = t.answer(model.client(), site.tools, TASK, condition, site.clock)
        t.expect(site.fetches == 1, "You ran a call from a reply that was cut off.")
        expect(t, stop, "cut_off", "for a reply that was cut off")
        t.equal([len(turn) for turn in run.turns], [1, 0], "the number of calls in each turn")
        tokens = sum(exchange.usage.total_tokens for exchange in model.exchanges)
        t.equal(run.tokens, tokens, "`run.tokens`", "A reply that is cut off is still paid for.")
        t.equal(run.seconds, FETCH_SECONDS, "`run.seconds`", "Record the time at this exit too.")


goal_check = lab.exercise(
    "goal_check",
    points=2,
    hints=[
        "Ask the world first. The run only decides whether this is a turn on which to speak.",
        "Call `missing()` inside the inner function. A reply with no calls has an `answer` that is "
        "not None, though it may be empty.",
        "If `missing()` is None, stop. If `run.answer is not None`, or `len(run.turns)` divides by "
        "`remind_every`, return a Nudge that holds the sentence.",
    ],
)


def expect_nudge(t: Trial, decision: Any, site: Scraper, when: str, likely: str) -> None:
    expect(t, decision, "Nudge", when, likely)
    left = str(site.missing())
    t.expect(left in decision.text, f"The nudge {decision.text!r} should include {left!r}.")


@goal_check.case('sends a false "done" back to work')
def _(t: Trial) -> None:
    site = Scraper(seed=t.seed)
    decision = t.answer(site.missing)(so_far(t, [[]], answer="All done. Every price is saved."))
    expect_nudge(t, decision, site, "with nothing saved", "Believe the world, not the model.")


@goal_check.case("does not take silence for success")
def _(t: Trial) -> None:
    site = Scraper(seed=t.seed)
    decision = t.answer(site.missing)(so_far(t, [[LOOK], []], answer=""))
    expect_nudge(t, decision, site, "for an empty reply", '"" is false, but it is not None.')


@goal_check.case("reminds a drifting agent, but not on every turn")
def _(t: Trial) -> None:
    site, every = Scraper(seed=t.seed), number(t, 4, 2, 3)
    condition = t.answer(site.missing, remind_every=every)
    for turn in range(1, 2 * every + 2):
        decision, when = condition(so_far(t, [[LOOK]] * turn)), f"on turn {turn}"
        if turn % every:
            expect(t, decision, None, when, f"With remind_every={every}, no reminder is due.")
        else:
            expect_nudge(t, decision, site, when, f"With remind_every={every}, a reminder is due.")


@goal_check.case("keeps nothing from one turn or run to the next")
def _(t: Trial) -> None:
    left, every = "", number(t, 4, 2, 3)
    condition = t.answer(lambda: left, every)
    for n, turn in enumerate((1, every, 1, every, every + 1)):
        left = f"Save {9 - n} more prices."
        decision = condition(so_far(t, [[LOOK]] * turn))
        likely = "The condition has been asked about other runs. Read the turns from this one."
        when = f"on turn {turn}, with remind_every={every}"
        expect(t, decision, None if turn % every else "Nudge", when, likely)
        if decision is not None:
            stale = f"The nudge {decision.text!r} should include {left!r}."
            t.expect(left in decision.text, f"{stale} Call `missing()` afresh on every turn.")
    for turn in (1, 2):
        decision = condition(so_far(t, [[]] * turn, answer="All done."))
        expect(t, decision, "Nudge", f'for false "done" number {turn}', "Send each one back.")


@goal_check.case("stops as soon as the world says so")
def _(t: Trial) -> None:
    for turns, answer in (([[LOOK]] * 2, None), ([[LOOK]] * 4, None), ([[LOOK], []], "I failed.")):
        site = Scraper(seed=t.seed)
        condition = t.answer(site.missing)
        condition(so_far(t, [[LOOK]]))
        site.saved.update(site.prices)
        likely = "Call `missing()` on every turn, whatever the model is doing."
        decision = condition(so_far(t, turns, answer=answer))
        expect(t, decision, "goal_met", "with every price saved", likely)


no_progress = lab.exercise(
    "no_progress",
    points=4,
    defines=["stalled"],
    hints=[
        "First turn each turn into something that `==` compares rightly. Then look at the tail.",
        "Make each call `(name, parsed arguments, result)`, with a `try` round `json.loads`. For "
        "`stalled`, keep a copy of the last state and a count, with `nonlocal`.",
        "A list ends with a block of n, k times over, if `turns[-n * k:]` equals `turns[-n:] * k`. "
        "In `stalled`, add one to the count if the state equals your copy, or else set it to 0.",
    ],
)


def expect_story(t: Trial, turns: Sequence[Sequence[Use]], stuck: bool, likely: str) -> None:
    """Only the whole story may be stuck: no shorter part of it is."""
    for length in range(1, len(turns) + 1):
        wanted = "no_progress" if stuck and length == len(turns) else None
        lines = ["; ".join("{}({}) -> {}".format(*u) for u in turn) for turn in turns[:length]]
        story = "".join(f"\nturn {n}  {line or 'no calls'}" for n, line in enumerate(lines, 1))
        decision = t.answer(so_far(t, turns[:length]))
        expect(t, decision, wanted, f"after turn {length}", f"{likely}\n{story}")


def spelt(t: Trial, letters: str) -> list[list[Use]]:
    page = t.random.randint(1, 99)
    return [[("fetch", json.dumps({"url": f"/{x}/{page}"}), "moved")] for x in letters]


@no_progress.case("stops the third turn that is the same")
def _(t: Trial) -> None:
    for letters in ("AAA", "BCDEFAAA"):
        expect_story(t, spelt(t, letters), True, "Twice is a retry. Three times running is stuck.")
    expect_story(t, [[], [], []], True, "Turns with no calls are the same as each other.")


@no_progress.case("lets a poll that makes progress go on")
def _(t: Trial) -> None:
    step = number(t, 10, 2, 12)
    turns = [[("poll", "{}", f"{step * n}% ready")] for n in range(7)]
    expect_story(t, turns, False, "The call is the same but the result is not: that is progress.")


@no_progress.case("catches a short cycle")
def _(t: Trial) -> None:
    for letters in ("ABAB", "CDEABAB", "ABCABC", "DABCABC"):
        expect_story(t, spelt(t, letters), True, "A cycle counts once it has gone round twice.")


@no_progress.case("looks only at the end, and at whole turns")
def _(t: Trial) -> None:
    expect_story(t, spelt(t, "ABACADAAE"), False, "A call may come up often without being stuck.")
    expect_story(t, [[(name, "{}", "ok")] for name in "abc"], False, "These are different tools.")
    turns = [[LOOK, *turn, LOOK] for turn in spelt(t, "ABC")]
    expect_story(t, turns, False, "Compare all the calls of a turn.")
    expect_story(t, [[LOOK] * 3], False, "Three calls in one turn are still one turn.")
    for sizes in ((1, 2, 3), (3, 2, 1)):
        likely = "Turns with different numbers of calls are not the same."
        expect_story(t, [[LOOK] * size for size in sizes], False, likely)
    expect(t, t.answer(so_far(t, spelt(t, "AAAB"))), None, "for A A A B", "It has moved on.")


@no_progress.case("sees through the order and spacing of arguments")
def _(t: Trial) -> None:
    n = t.random.randint(1, 99)
    forms = ['{"a": N, "b": {"x": 1, "y": 2}}', '{"b":{"y":2,"x":1},"a":N}']
    forms.append('{"b": {"x": 1, "y": 2}, "a": N}')
    turns = [[("find", form.replace("N", str(n)), "none")] for form in forms]
    expect_story(t, turns, True, "These arguments are the same once they are parsed.")


@no_progress.case("copes with arguments that are not a JSON object")
def _(t: Trial) -> None:
    for forms in (['{"url": '] * 3, ["null"] * 3, ['{"a', '{"b', '{"c']):
        turns = [[("fetch", form, "Error")] for form in forms]
        expect_story(t, turns, len(set(forms)) == 1, "What does not parse is compared as text.")


def expect_stall(t: Trial, changes: Sequence[int], patience: int, likely: str) -> None:
    state: dict[str, list[int]] = {"rows": []}
    story = f"changes in place on turns {list(changes)}" if changes else "never changes"
    t.about(f"patience={patience}; the state {story}")
    given = [] if patience == 6 else [patience]  # 6 is the default
    condition, last = t.get("stalled")(lambda: state, *given), max(changes, default=0) + patience
    for turn in range(1, last + 1):
        if turn in changes:
            state["rows"].append(turn)
        wanted = "stalled" if turn == last else None
        expect(t, condition(so_far(t, [[LOOK]] * turn)), wanted, f"on turn {turn}", likely)
    decision = condition(so_far(t, [[LOOK]] * (last + 1)))
    expect(t, decision, "stalled", f"on turn {last + 1} too", "Patience that has run out stays so.")


@no_progress.case("stalled stops when its patience runs out")
def _(t: Trial) -> None:
    likely = "Take the first copy when `stalled` is called, and count each turn since."
    expect_stall(t, [], number(t, 3, 2, 5), likely)
    expect_stall(t, [], 6, "Keep the default `patience` of 6.")


@no_progress.case("stalled starts counting again after a change")
def _(t: Trial) -> None:
    patience = number(t, 3, 2, 5)
    likely = "Keep a deep copy, or you compare the state with itself. A change resets the count."
    expect_stall(t, [1], patience, likely)
    expect_stall(t, [patience, 2 * patience], patience, likely)


@no_progress.case("stalled takes a return to an earlier state as a change")
def _(t: Trial) -> None:
    turn = 0
    t.about("patience=2; the state goes 0, 1, 0, 1 and so on")
    condition = t.get("stalled")(lambda: turn % 2, 2)
    for turn in range(1, 6):
        likely = "Compare the state after each turn with the one just before it."
        expect(t, condition(so_far(t, [[LOOK]] * turn)), None, f"on turn {turn}", likely)


fatal_error = lab.exercise(
    "fatal_error",
    points=2,
    defines=["hand_over"],
    hints=[
        "Both conditions go through the calls of the latest turn, `run.turns[-1]`.",
        "Use `startswith`, not `in`. The tool in the error's opening is the call's own `name`.",
        'For each kind, test whether the result starts with `f"Error in {use.name}: {kind}: "`. '
        "For `hand_over`, test the name, and that the result does not start with Error.",
    ],
)


def failed(kind: str, message: str, tool: str = "fetch") -> Use:
    return tool, "{}", f"Error in {tool}: {kind}: {message}"


@fatal_error.case("stops at an unrecoverable error, wherever it is in the turn")
def _(t: Trial) -> None:
    kinds = ["PermissionError", f"Quota{t.random.randint(1, 99)}Error"]
    for kind, tool in zip(kinds, ("fetch", "save"), strict=True):
        use = failed(kind, "403: banned", tool)
        stop = t.answer(*kinds)(so_far(t, [[LOOK], [LOOK, use, LOOK]]))
        expect(t, stop, "fatal_error", f"for {use[2]!r}", "Look at every call and every kind.")
        t.expect(use[2] in stop.detail, f"The detail {stop.detail!r} should include the result.")


@fatal_error.case("leaves a recoverable error to the model")
def _(t: Trial) -> None:
    for use in (failed("TimeoutError", "busy"), ("fetch", "null", "Error: not an object.")):
        decision = t.answer("PermissionError")(so_far(t, [[use]]))
        expect(t, decision, None, f"for {use[2]!r}", "Only the kinds that are listed are fatal.")
    both = so_far(t, [[failed("TimeoutError", "busy"), failed("PermissionError", "403")]])
    when, likely = "for a fatal error after another", "Look past a recoverable error in the turn."
    expect(t, t.answer("PermissionError")(both), "fatal_error", when, likely)


@fatal_error.case("is not fooled by a mention, or by an earlier turn")
def _(t: Trial) -> None:
    condition, real = t.answer("PermissionError"), failed("PermissionError", "403")
    for use in (
        ("fetch", "{}", f"From our help page: {real[2]}"),
        ("fetch", "{}", "Help: PermissionError: what it means"),
        failed("TimeoutError", "the proxy said: PermissionError: try later"),
        failed("PermissionErrorPage", "slow"),
    ):
        likely = "Match the whole opening of the result, from its start."
        expect(t, condition(so_far(t, [[use]])), None, f"for {use[2]!r}", likely)
    expect(t, condition(so_far(t, [[real], []])), None, "when the latest turn has no calls")


@fatal_error.case("hand_over stops, and passes on the question")
def _(t: Trial) -> None:
    tool = "ask_person" if t.is_lesson else "call_manager"
    arguments = json.dumps({"question": f"Is {t.random.randint(1, 99)} right?"})
    sent = (tool, arguments, "Sent, with no Error.")
    turns = [[LOOK], [LOOK, sent, LOOK]]
    stop = t.get("hand_over")(tool)(so_far(t, turns))
    likely = 'Look at every call of the turn. Only a result that starts with "Error" has failed.'
    expect(t, stop, "handed_over", f"after {tool} gave {sent[2]!r}", likely)
    t.expect(arguments in stop.detail, f"The detail {stop.detail!r} should include {arguments}.")


@fatal_error.case("hand_over ignores other tools, failed calls and earlier turns")
def _(t: Trial) -> None:
    condition = t.get("hand_over")("ask")
    expect(t, condition(so_far(t, [[("ask_price", "{}", "4")]])), None, "for another tool")
    for use in (
        failed("TypeError", "no question", "ask"),
        ("ask", "null", "Error: not an object."),
    ):
        when = f"for a call that gave {use[2]!r}"
        expect(t, condition(so_far(t, [[use]])), None, when, "That call reached nobody.")
    expect(t, condition(so_far(t, [[("ask", "{}", "Sent.")], []])), None, "for an earlier turn")
    both = so_far(t, [[failed("TypeError", "no question", "ask"), ("ask", "{}", "Sent.")]])
    expect(t, condition(both), "handed_over", "when the second of two calls got through")
