"""The checks and hints of lab 05."""

import re
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from autograder import Lab, Trial
from autograder.trial import same
from course.worlds.todo.policy import everything_in, policy
from course.worlds.todo.world import TodoApp
from mock_llm import Call, Conversation, MockModel, Reply

lab = Lab("05-state")
check, hint = lab.check, lab.hint


def action(t: Trial, name: str, **arguments: str) -> Any:
    return t.get("Action")(name, arguments)


def event(t: Trial, name: str, result: str, **arguments: str) -> Any:
    return t.get("Event")(action(t, name, **arguments), result)


def state_of(t: Trial, app: TodoApp, *known: str, done: bool = False) -> Any:
    """A state in the middle of a run, whose task has the `known` fields."""
    task = {name: getattr(app, name) for name in known}
    return t.get("State")(app.request, task, [event(t, "ask_user", "Hm.", question="Yes?")], done)


def expect_state(t: Trial, actual: Any, expected: Any, likely: str = "") -> None:
    t.equal(type(actual).__name__, "State", "the type of the new state")
    for name in ("request", "task", "done", "log"):
        t.equal(getattr(actual, name), getattr(expected, name), f"the new state's {name}", likely)


def purely(t: Trial, function: Callable[..., Any], given: Any, *arguments: object) -> Any:
    """Call a function, and fail if it changes the state or timeline that it is given."""
    before = deepcopy(given)
    try:
        return function(given, *arguments)
    finally:
        pairs = [(given, before)]
        if isinstance(given, list):
            likely = "You changed the caller's list in place. Work on a list of your own."
            t.equal(len(given), len(before), "the length of the timeline passed in", likely)
            pairs = list(zip(given, before, strict=True))
        for now, was in pairs:
            for name in ("task", "log", "done"):
                likely = (
                    "It was changed in place. `replace` shares the old state's list and dict with "
                    "the new one, so build new ones and never write to those."
                )
                t.equal(getattr(now, name), getattr(was, name), f"the OLD state's {name}", likely)


def refusal(t: Trial, otherwise: str, given: Any, *arguments: object) -> str:
    """The message of the ValueError that the answer must raise."""
    try:
        purely(t, t.answer, given, *arguments)
        t.fail(f"Expected ValueError. {otherwise}")
    except ValueError as error:
        return str(error)


update_task = lab.exercise(
    "update_task",
    points=2,
    hints=[
        "You need a new task as well as a new state. Look for bad names before anything else.",
        "Make a new dict from the old task, put the cleaned values in that, and hand it to "
        "`replace`.",
        "Start with `task = dict(state.task)`. For each name and value, raise if the name is not "
        "in FIELDS, and set `task[name]` if `value.strip()` is not empty. Then `replace`.",
    ],
)


def expect_update(t: Trial, state: Any, changes: Any, task: Any, likely: str = "") -> None:
    t.about(f"task {state.task}, changes {changes}")
    expected = replace(deepcopy(state), task=task)
    expect_state(t, purely(t, t.answer, state, changes), expected, likely)


@update_task.case("adds to the task, and leaves the old state alone")
def _(t: Trial) -> None:
    app = TodoApp(t.seed)
    both = {"item": app.item, "quantity": app.quantity}
    expect_update(t, state_of(t, app), dict(both), both)
    likely = "Keep what the changes do not mention."
    expect_update(t, state_of(t, app, "item"), {"quantity": app.quantity}, both, likely)


@update_task.case("replaces an old value")
def _(t: Trial) -> None:
    app = TodoApp(t.seed)
    state, task = state_of(t, app, "item", "quantity"), {"item": app.item, "quantity": "1 jar"}
    expect_update(t, state, {"quantity": "1 jar"}, task, "The new value wins.")


@update_task.case("carries over the rest of the state")
def _(t: Trial) -> None:
    app = TodoApp(t.seed)
    state = state_of(t, app, "item", "quantity", done=True)
    likely = "Only the task differs. `replace` carries the other fields over."
    expect_update(t, state, {"item": app.item}, dict(state.task), likely)


@update_task.case("strips values, and ignores blank ones")
def _(t: Trial) -> None:
    app, likely = TodoApp(t.seed), "Strip each value. A blank one neither adds nor erases a field."
    task = {"item": app.item}
    expect_update(t, state_of(t, app), {"quantity": "", "item": f" {app.item}\n"}, task, likely)
    expect_update(t, state_of(t, app, "item"), {"item": "  "}, task, likely)
    task, likely = {"item": "Earl Grey,  loose", "quantity": "0"}, "Change only a value's ends."
    expect_update(t, state_of(t, app), dict(task), task, likely)


@update_task.case("refuses a field that a task does not have")
def _(t: Trial) -> None:
    app, name = TodoApp(t.seed), t.random.choice(["colour", "price", "brand"])
    for changes in ({"item": "tea", name: "x"}, {name: "", "item": "tea"}):
        t.about(f"changes {changes}")
        otherwise = f"{name} is not in FIELDS, whatever its value."
        message = refusal(t, otherwise, state_of(t, app), changes)
        t.expect(name in message, f"The message should name {name}, but it was {message!r}.")


finalize_task = lab.exercise(
    "finalize_task",
    points=2,
    hints=[
        "There are two reasons to refuse, and one way to succeed.",
        "List the names in FIELDS that the task lacks. That list is both the test and the message.",
        "Raise if `state.done`. Raise if `[n for n in FIELDS if n not in state.task]` is not "
        "empty, with those names joined in the message. Otherwise use `replace`.",
    ],
)


@finalize_task.case("finalises a complete task, and leaves the old state alone")
def _(t: Trial) -> None:
    state = state_of(t, TodoApp(t.seed), "item", "quantity")
    expect_state(t, purely(t, t.answer, state), replace(state, done=True))


@finalize_task.case("refuses an incomplete task, and says what is missing")
def _(t: Trial) -> None:
    for known in (["item"], ["quantity"], []):
        state = state_of(t, TodoApp(t.seed), *known)
        t.about(f"task {state.task}")
        message = refusal(t, "An incomplete task must be refused.", state)
        fields = ("item", "quantity")
        named = [name for name in fields if name in message.lower()]
        missing = [name for name in fields if name not in known]
        t.equal(named, missing, "the fields that your message names", f"It says {message!r}.")


@finalize_task.case("refuses to finalise twice")
def _(t: Trial) -> None:
    state = state_of(t, TodoApp(t.seed), "item", "quantity", done=True)
    refusal(t, "This state was done already.", state)


advance = lab.exercise(
    "advance",
    points=3,
    needs=[update_task, finalize_task],
    hints=[
        "Each branch settles two things, a state and a result. One last line then records the "
        "event, whichever branch ran.",
        "Keep what `update_task` and `finalize_task` return. Put the branches in a `try`: a "
        "refusal is a ValueError, and a missing question is a KeyError.",
        "Save only after `finalize_task` has returned. End with `replace(state, log=...)`, where "
        "the log is a new list: the old events, then `Event(action, result)`.",
    ],
)


def advanced(t: Trial, state: Any, move: Any, app: TodoApp) -> Any:
    given = deepcopy(move)
    after = purely(t, t.answer, state, given, app)
    likely = "The log must show the action as it was. Read its arguments without changing them."
    t.equal(given.arguments, move.arguments, "the action's arguments afterwards", likely)
    return after


def expect_advance(
    t: Trial, app: TodoApp, state: Any, move: Any, result: str, **changes: object
) -> None:
    expected = replace(deepcopy(state), log=[*state.log, t.get("Event")(move, result)], **changes)
    likely = "The state was not updated as it should be. Keep what each function returns."
    after = advanced(t, state, move, app)
    for logged in getattr(after, "log", [])[-1:]:
        said = getattr(logged, "result", "")
        t.expect(
            not str(said).startswith("Error"),
            f"This {move.name} should succeed, but you logged {said!r}. If that is an exception "
            "from your own code, take the `try` away for a moment to see its line.",
        )
    expect_state(t, after, expected, likely)


def expect_error(t: Trial, state: Any, move: Any, shows: str) -> None:
    app = TodoApp(t.seed)
    t.about(f"{move}, task {state.task}")
    after = advanced(t, state, move, app)
    t.equal(app.saved, [], "the saved tasks", "Save only once `finalize_task` has agreed.")
    t.equal(app.questions, [], "the questions asked")
    t.equal(type(after).__name__, "State", "the type of what you return")
    t.equal(len(after.log), len(state.log) + 1, "the length of the log", "Record failures too.")
    result = after.log[-1].result
    t.expect(
        isinstance(result, str) and result.startswith("Error") and shows in result.lower(),
        f'Expected a result that starts with "Error"{shows and f" and includes {shows!r}"}, '
        f"but it was {result!r}.",
    )
    expect_state(t, after, replace(state, log=[*state.log, t.get("Event")(move, result)]))


@advance.case("asks the user, and logs the answer in a new list")
def _(t: Trial) -> None:
    app = TodoApp(t.seed)
    question = f"How much {app.item}?"
    move = action(t, "ask_user", question=question)
    expect_advance(t, app, state_of(t, app, "item"), move, app.quantity)
    t.equal(app.questions, [question], "the questions asked")
    t.equal(app.saved, [], "the saved tasks")


@advance.case("asks again, even if the log holds the same question")
def _(t: Trial) -> None:
    app, state = TodoApp(t.seed, vague=["Hm."]), state_of(t, TodoApp(t.seed))
    asked = event(t, "ask_user", "Hm.", question="How much?")
    after = advanced(t, replace(state, log=[asked]), asked.action, app)
    likely = "A repeat is carried out and logged like any other action."
    t.equal(app.questions, ["How much?"], "the questions asked", likely)
    expect_state(t, after, replace(state, log=[asked, asked]), likely)


@advance.case("updates the task")
def _(t: Trial) -> None:
    app = TodoApp(t.seed)
    move = action(t, "update_task", quantity=app.quantity)
    task = {"item": app.item, "quantity": app.quantity}
    expect_advance(t, app, state_of(t, app, "item"), move, "Updated.", task=task)
    t.equal(app.saved, [], "the saved tasks", "Only finalize_task saves.")


@advance.case("finalises and saves")
def _(t: Trial) -> None:
    app = TodoApp(t.seed)
    state = state_of(t, app, "item", "quantity")
    expect_advance(t, app, state, action(t, "finalize_task"), "Saved.", done=True)
    t.equal(app.saved, [state.task], "the saved tasks", "Call `app.save` once, with the task.")


@advance.case("logs a refusal, and saves nothing")
def _(t: Trial) -> None:
    app, finalize = TodoApp(t.seed), action(t, "finalize_task")
    expect_error(t, state_of(t, app, "item"), finalize, "quantity")
    expect_error(t, state_of(t, app, "item", "quantity", done=True), finalize, "")
    expect_error(t, state_of(t, app), action(t, "update_task", colour="red"), "colour")


@advance.case("survives an action that makes no sense")
def _(t: Trial) -> None:
    state, name = state_of(t, TodoApp(t.seed), "item", "quantity"), f"buy_{t.seed % 100}"
    expect_error(t, state, action(t, name), name)
    expect_error(t, state, action(t, "ask_user"), "")


drive = lab.exercise(
    "drive",
    points=3,
    needs=[advance],
    hints=[
        "Follow the diagram, starting at Check. The current state is always the last in a list.",
        "Make your own list with `list(timeline)`. `advance` changes nothing, so what it returns "
        "is lost unless you keep it.",
        "In `while True`: get `stop.reason(states[-1])`, and return `Run(reason, states)` unless "
        "it is None. Otherwise get the planner's action, and append what `advance` returns.",
    ],
)


def expect_drive(
    t: Trial, app: TodoApp, start: list[Any], stop: Any, reason: str, iterations: int
) -> Any:
    """Drive the rule planner, and watch what it and the stop condition are shown."""
    rules = t.get("RulePlanner")()
    planned: list[Any] = []
    checked: list[Any] = []

    def next_action(state: Any) -> Any:
        t.expect(
            not planned or len(state.log) > len(planned[-1].log),
            "The planner was shown the same state twice. Either the state is never updated (keep "
            "what `advance` returns), or you ask for two actions in one iteration.",
        )
        t.expect(checked and same(checked[-1], state), "Ask `stop` about a state before planning.")
        t.expect(len(planned) < iterations, f"`stop` said {reason!r}, but the run went on.")
        planned.append(state)
        return rules.next_action(state)

    def why(state: Any) -> Any:
        if not checked or not same(checked[-1], state):
            checked.append(state)
        return stop.reason(state)

    planner, watched = SimpleNamespace(next_action=next_action), SimpleNamespace(reason=why)
    run = purely(t, t.answer, start, planner, watched, app)
    t.equal(type(run).__name__, "Run", "the type of what you return")
    t.equal(len(planned), iterations, "the number of iterations", "Only `stop` ends the run.")
    t.equal(run.reason, reason, "the reason", "Return the one that `stop` gave.")
    t.equal(len(checked), iterations + 1, "the number of states that `stop` was asked about")
    likely = "Keep every state, old and new, oldest first."
    t.equal(len(run.timeline), len(start) + iterations, "the length of the timeline", likely)
    t.equal(run.timeline, [*start, *checked[1:]], "the timeline", likely)
    return run


@drive.case("completes the task, on the last allowed iteration")
def _(t: Trial) -> None:
    app = TodoApp(t.seed)
    expect_drive(t, app, [t.get("State")(app.request)], t.get("DoneOrCap")(5), "done", 5)
    t.equal(app.saved, [{"item": app.item, "quantity": app.quantity}], "the saved tasks")
    t.equal(len(app.questions), 2, "the number of questions", "Use `advance` once an iteration.")


@drive.case("stops at the cap, and can carry on from there")
def _(t: Trial) -> None:
    app, cap = TodoApp(t.seed), t.random.randint(1, 4)
    t.about(f"DoneOrCap({cap}), then DoneOrCap(5)")
    start, stop = [t.get("State")(app.request)], t.get("DoneOrCap")
    paused = expect_drive(t, app, start, stop(cap), "iteration_cap", cap)
    expect_drive(t, app, list(paused.timeline), stop(5), "done", 5 - cap)


@drive.case("does nothing to a run that has finished")
def _(t: Trial) -> None:
    app = TodoApp(t.seed)
    finished = state_of(t, app, "item", "quantity", done=True)
    expect_drive(t, app, [finished], t.get("DoneOrCap")(), "done", 0)


@drive.case("obeys any stop condition")
def _(t: Trial) -> None:
    app, length = TodoApp(t.seed), t.random.randint(12, 20)
    t.about(f"a stop condition that ignores `done`, and waits for {length} events")
    stop = SimpleNamespace(reason=lambda state: "bedtime" if len(state.log) >= length else None)
    expect_drive(t, app, [t.get("State")(app.request)], stop, "bedtime", length)


model_planner = lab.exercise(
    "ModelPlanner",
    points=3,
    needs=[drive],
    hints=[
        "There is no loop here and nothing to remember: one state in, one request, one action out.",
        "Build two messages afresh on every call. One is SYSTEM. The other is the whole state, "
        "turned into text.",
        "`json.dumps(asdict(state))` makes the text. Call `self.client.chat.completions.create` "
        "with `tools=SCHEMAS`, and give `response.choices[0].message` to `read_action`.",
    ],
)


def last_request(t: Trial, model: MockModel, expected: int) -> Conversation:
    t.equal(len(model.exchanges), expected, "the number of requests", "Make one for each action.")
    sent = model.exchanges[-1].conversation
    if sent is None:
        t.fail("The API could not read your request.")
    return sent


def choosing(t: Trial, call: Call) -> MockModel:
    """Not a script, which counts assistant messages: a planner may send the log as such."""
    return t.model(lambda conversation: Reply(calls=[call]))


def expect_in_prompt(t: Trial, sent: Conversation, parts: Iterable[tuple[str, str]]) -> None:
    for what, part in parts:
        t.expect(
            part in everything_in(sent),
            f"The prompt lacks {what}, {part!r}. State that is missing from the prompt does not "
            "exist for the model.",
        )


@model_planner.case("returns the action that the model chose")
def _(t: Trial) -> None:
    app = TodoApp(t.seed)
    model = choosing(t, Call.of("update_task", quantity=app.quantity))
    chosen = t.answer(model.client()).next_action(state_of(t, app))
    sent = last_request(t, model, 1)
    offered = sorted(tool.name for tool in sent.tools)
    t.equal(offered, ["ask_user", "finalize_task", "update_task"], "the tools offered")
    t.expect(t.get("SYSTEM") in sent.text, "The prompt lacks SYSTEM.")
    t.equal(chosen, action(t, "update_task", quantity=app.quantity), "the action")


@model_planner.case("puts the whole state in the prompt")
def _(t: Trial) -> None:
    app, model = TodoApp(t.seed), choosing(t, Call.of("finalize_task"))
    log = [event(t, "ask_user", "The corner one", question="Which shop?"), event(t, "nap", "Woke")]
    state = t.get("State")(app.request, {"item": "oat flour", "quantity": "9 jars"}, log)
    purely(t, t.answer(model.client()).next_action, state)
    sent = last_request(t, model, 1)
    expect_in_prompt(
        t,
        sent,
        [
            ("the user's request", app.request),
            ("the task's item", "oat flour"),
            ("the task's quantity", "9 jars"),
            ("an event's action", "nap"),
            ("the latest event's result", "Woke"),
            ("an earlier event's arguments", "Which shop?"),
            ("an earlier event's result", "The corner one"),
        ],
    )
    text = everything_in(sent)
    for name, value in state.task.items():
        labelled = re.search(rf"{name}(\W|\bis\b){{1,12}}{value}", text, re.IGNORECASE)
        t.expect(labelled, f"Put the name {name} just before {value!r}, as in {name}: {value}.")


@model_planner.case("leaves out no event of a long log")
def _(t: Trial) -> None:
    model, shops = choosing(t, Call.of("finalize_task")), [f"Shop{n}" for n in range(10, 35)]
    log = [
        *(event(t, "ask_user", shop, question="Where?") for shop in shops),
        event(t, "update_task", "Updated.", item="rye", quantity="dozens"),
        event(t, "update_task", "Error: no colour.", tint="mauve"),
        event(t, "ask_user", "", question="Anything?"),
        event(t, "ask_user", "Let me think. " * 40 + "Tuesday.", question="When?"),
    ]
    t.about(f"a log of {len(log)} events, of which {len(shops)} ask the same question")
    t.answer(model.client()).next_action(replace(state_of(t, TodoApp(t.seed)), log=log))
    expect_in_prompt(
        t,
        last_request(t, model, 1),
        [
            *((f"the result of event {n}", shop) for n, shop in enumerate(shops, 1)),
            *(("an argument of an update", value) for value in ("rye", "dozens")),
            ("the result of an action that failed", "colour"),
            ("the argument of an action that failed", "mauve"),
            ("a question that got an empty answer", "Anything?"),
            ("the end of a long result", "Tuesday."),
        ],
    )


@model_planner.case("keeps nothing from an earlier call")
def _(t: Trial) -> None:
    app, model = TodoApp(t.seed), t.model(policy)
    planner = t.answer(model.client())
    planner.next_action(t.get("State")("I need to buy sealing wax."))
    planner.next_action(t.get("State")(app.request))
    sent = last_request(t, model, 2)
    t.expect(
        "sealing wax" not in everything_in(sent),
        "The second request holds the first call's state. After a rewind, the model would remember "
        "a future that never happened. Build the messages afresh each time.",
    )
    expect_in_prompt(t, sent, [("the user's request", app.request)])


@model_planner.case("asks, updates and finalises within 5 iterations")
def _(t: Trial) -> None:
    app, model = TodoApp(t.seed), t.model(policy)
    t.about(f"{app.request} The user wants {app.quantity}")
    start, planner = [t.get("State")(app.request)], t.answer(model.client())
    run = t.get("drive")(start, planner, t.get("DoneOrCap")(5), app)
    taken = [each.action.name for each in run.timeline[-1].log]
    likely = "Does each prompt show every question with its answer, and the task as it stands?"
    t.equal(taken, ["ask_user", "update_task", "finalize_task"], "the actions", likely)
    t.equal(app.saved, [{"item": app.item, "quantity": app.quantity}], "the saved tasks")


fork = lab.exercise(
    "fork",
    points=3,
    hints=[
        "Work from the inside out: a new event, in a new log, in a new state, in a new list.",
        "Check the range before you index, since Python takes -1 happily. The states before "
        "`timeline[iteration]` can be used as they are.",
        "With `state = timeline[iteration]`, the new log is `state.log[:-1]` and then "
        "`replace(state.log[-1], result=answer)`. Put the new state after `timeline[:iteration]`.",
    ],
)


def timeline_of(t: Trial) -> list[Any]:
    """Five iterations, of which the first, third and last are the same question."""
    app = TodoApp(t.seed)
    asked = event(t, "ask_user", app.quantity, question="How much?")
    states = [t.get("State")(app.request)]
    for name in (None, "item", None, "quantity", None):
        changes = {name: getattr(app, name)} if name else {}
        latest = event(t, "update_task", "Updated.", **changes) if name else asked
        last = states[-1]
        states.append(replace(last, task={**last.task, **changes}, log=[*last.log, latest]))
    return states


def expect_fork(t: Trial, timeline: list[Any], iteration: int, answer: str) -> None:
    begun = f", in a timeline that starts with {len(timeline[0].log)} events in its log"
    where = f"iteration {iteration} of {len(timeline) - 1}{begun if timeline[0].log else ''}"
    t.about(f"{where}, answer {answer!r}")
    forked = purely(t, t.answer, timeline, iteration, answer)
    t.expect(isinstance(forked, list), f"Expected a list, but you returned {type(forked)}.")
    likely = "It ends with that iteration's state. The later ones rest on the old answer."
    t.equal(len(forked), iteration + 1, "the length of the fork", likely)
    t.equal(forked[:-1], timeline[:iteration], "the earlier states", "They stay as they were.")
    log = [*timeline[iteration - 1].log, event(t, "ask_user", answer, question="How much?")]
    likely = "Only the result of the last event differs."
    expect_state(t, forked[-1], replace(timeline[iteration], log=log), likely)


@fork.case("changes one answer, and leaves the original alone")
def _(t: Trial) -> None:
    expect_fork(t, timeline_of(t), 3, f"{t.random.randint(2, 9)} jars")


@fork.case("forks at the first iteration and at the last")
def _(t: Trial) -> None:
    expect_fork(t, timeline_of(t), 1, "No idea.")
    expect_fork(t, timeline_of(t), 5, "")


@fork.case("takes an iteration's event from the end of its log")
def _(t: Trial) -> None:
    expect_fork(t, timeline_of(t)[2:], 1, "1 jar")


@fork.case("refuses an iteration that asked nothing")
def _(t: Trial) -> None:
    refusal(t, "Iteration 2 was an update, not a question.", timeline_of(t), 2, "1 jar")


@fork.case("refuses an iteration that the timeline does not have")
def _(t: Trial) -> None:
    for iteration in (0, -1, -3, -5, 6, 9):
        t.about(f"iteration {iteration} of 5, which should raise ValueError")
        refusal(t, "Iterations run from 1 to 5 here.", timeline_of(t), iteration, "1 jar")
