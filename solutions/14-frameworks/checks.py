"""The checks and hints of lab 14."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from unittest.mock import patch

import openai
from openai.types.responses import (
    ResponseFunctionToolCall,
    ResponseFunctionWebSearch,
    ResponseOutputMessage,
    ResponseReasoningItem,
)
from openai.types.responses.response_function_web_search import ActionSearch

from autograder import Exercise, Lab, Trial
from course.worlds.warehouse.policy import policy
from course.worlds.warehouse.world import Warehouse
from mock_llm import Call, Fault, MockModel, Quirk, Reply, script

lab = Lab("14-frameworks")
check, hint = lab.check, lab.hint

ORDER = "create_restock_order"
FIRST_RUN_SECONDS = 15  # the libraries build their types when they are first used

responses_tool = lab.exercise(
    "responses_tool",
    points=2,
    seconds=FIRST_RUN_SECONDS,
    hints=[
        'Nearly all that you need is in `schema_for(function)["function"]`. Print it.',
        "Return a dict with five keys: `type`, `name`, `description`, `parameters` and `strict`. "
        "Strict mode needs one more key inside `parameters`.",
        'Add `"additionalProperties": False` to the parameters. `strict` is whether their '
        "`required` names as many things as their `properties`.",
    ],
)


def expect_tool(t: Trial, function: Callable[..., object], *, strict: bool) -> None:
    t.about(function.__name__)
    tool, nested = t.answer(function), t.get("schema_for")(function)["function"]
    t.expect(isinstance(tool, dict), f"Expected a dict, but you returned {tool!r}.")
    t.model(script("Fine.")).client().responses.create(model="any", input="Hello.", tools=[tool])
    for key in ("name", "description"):
        t.equal(tool.get(key), nested[key], f"`{key}`", "Keep what `schema_for` gives.")
    for key in ("properties", "required"):
        sent = (tool.get("parameters") or {}).get(key)
        t.equal(sent, nested["parameters"][key], f"`{key}`", "Keep what `schema_for` gives.")
    likely = "A tool is strict exactly when none of its parameters is optional."
    t.equal(tool.get("strict"), strict, "`strict`", likely)


@responses_tool.case("makes flat, strict tools")
def _(t: Trial) -> None:
    for function in Warehouse(t.seed).tools.values():
        expect_tool(t, function, strict=True)


@responses_tool.case("leaves an optional parameter optional")
def _(t: Trial) -> None:
    def count_pallets(aisle: int, include_damaged: bool = False) -> None:
        """Count the pallets in an aisle.

        Damaged ones are left out, unless you ask for them.
        """

    def list_orders(limit: int = 10) -> None:
        """List the latest orders."""

    count_pallets.__name__ += f"_{t.random.randint(1, 99)}"
    expect_tool(t, count_pallets, strict=False)
    expect_tool(t, list_orders, strict=False)


@responses_tool.case("is strict when there are no parameters")
def _(t: Trial) -> None:
    def ring_bell() -> None:
        """Call someone to the loading bay."""

    expect_tool(t, ring_bell, strict=True)


answer_items = lab.exercise(
    "answer_items",
    points=2,
    hints=[
        "This is lab 03's `answer_calls` with other names. But not every item is a call.",
        'Keep the items whose `.type` is "function_call". Of their two ids, the answer needs the '
        "one that has the same name as its own key.",
        'Each answer is `{"type": "function_call_output", "call_id": item.call_id, "output": ...}`'
        ", and the output is `dispatch(tools, item.name, item.arguments)`.",
    ],
)

SAID = ResponseOutputMessage(
    id="msg_1", type="message", role="assistant", status="completed", content=[]
)


def thought(number: int) -> ResponseReasoningItem:
    return ResponseReasoningItem(
        id=f"rs_{number}", type="reasoning", summary=[], encrypted_content=f"sealed-{number}"
    )


def expect_answers(
    t: Trial, warehouse: Warehouse, calls: Sequence[tuple[Call, object]], others: Sequence[Any] = ()
) -> None:
    """Each call comes with something that its result must show."""
    numbers = t.random.sample(range(100, 999), len(calls))
    items = [
        ResponseFunctionToolCall(
            type="function_call",
            id=f"fc_{n}",
            call_id=f"call_{n}",
            name=call.name,
            arguments=call.arguments,
        )
        for n, (call, _) in zip(numbers, calls, strict=True)
    ]
    output = [*others[:1], *items[:1], *others[1:], *items[1:]]
    before = list(output)
    answers = t.answer(warehouse.tools, output)
    t.expect(output == before, "You changed `output`. Return a new list.")
    t.expect(
        isinstance(answers, list) and all(isinstance(each, dict) for each in answers),
        f"Expected a list of dicts, but you returned {answers!r}.",
    )
    t.equal(len(answers), len(calls), "the number of answers", "One for each call, and no more.")
    for answer, item, (_, shown) in zip(answers, items, calls, strict=True):
        t.equal(answer.get("type"), "function_call_output", "`type`")
        likely = "Each answer takes the `call_id` of its own call, which is not the item's `id`."
        t.equal(answer.get("call_id"), item.call_id, "`call_id`", likely)
        text = answer.get("output")
        t.expect(
            isinstance(text, str) and str(shown) in text,
            f"Expected the output for {item.call_id} to be text that shows {shown}, but it was "
            f"{text!r}. Pair each result with the call that asked for it.",
        )
        twice = f"The output {text!r} is encoded twice. `dispatch` gives text already."
        t.expect(not str(text).startswith('"'), twice)
        t.equal(sorted(answer), ["call_id", "output", "type"], "the keys of an answer")


@answer_items.case("pairs each result with its own call")
def _(t: Trial) -> None:
    warehouse = Warehouse(t.seed)
    skus = [warehouse.items[index].sku for index in (0, 1, 2, 1)]
    expect_answers(t, warehouse, [(Call.of(ORDER, sku=sku, quantity=5), sku) for sku in skus])
    likely = "Run each call once, in order, even one that is just like an earlier call."
    t.equal([order.sku for order in warehouse.orders], skus, "the SKUs ordered", likely)


@answer_items.case("passes over text and reasoning")
def _(t: Trial) -> None:
    warehouse = Warehouse(t.seed)
    looks = [(Call.of("get_stock", sku=i.sku), i.reorder_point) for i in warehouse.items[:2]]
    expect_answers(t, warehouse, looks, [thought(1), SAID])
    expect_answers(t, warehouse, [], [thought(1), SAID])


@answer_items.case("passes over a type of item that it does not know")
def _(t: Trial) -> None:
    t.about('a "web_search_call", which the provider has already run')
    warehouse = Warehouse(t.seed)
    item = warehouse.items[0]
    search = ResponseFunctionWebSearch(
        id="ws_1",
        type="web_search_call",
        status="completed",
        action=ActionSearch(type="search", query=item.sku),
    )
    look = (Call.of("get_stock", sku=item.sku), item.reorder_point)
    expect_answers(t, warehouse, [look], [search])


@answer_items.case("goes on after a call that fails")
def _(t: Trial) -> None:
    warehouse = Warehouse(t.seed)
    item = warehouse.items[1]
    calls: list[tuple[Call, object]] = [
        (Call.of("get_price", sku=item.sku), "get_price"),
        (Call("get_stock", '{"sku": '), ""),
        (Call.of("get_stock", sku=item.sku), item.reorder_point),
    ]
    expect_answers(t, warehouse, calls)


def altered_client(model: MockModel, alter: Callable[[list[Any]], list[Any]]) -> openai.OpenAI:
    """A client for output that real models give and the mock does not."""
    client = model.client()
    create = client.responses.create

    def create_altered(**request: Any) -> Any:
        response = create(**request)
        response.output = alter(response.output)
        return response

    vars(client.responses)["create"] = create_altered
    return client


def reasoning_client(model: MockModel) -> openai.OpenAI:
    """A client whose every response opens with a reasoning item, as a reasoning model's does."""
    return altered_client(model, lambda output: [thought(len(model.exchanges)), *output])


def history_of(model: MockModel, requests: int) -> list[str]:
    """What the first few requests add to the history, in the words of `describe`."""
    history = []
    for number, exchange in enumerate(model.exchanges[:requests], 1):
        reply = exchange.reply or Reply()
        history += [f"reasoning sealed-{number}", *(["assistant message"] if reply.text else [])]
        history += [f"function_call {call.id}" for call in reply.calls]
        history += [f"function_call_output {call.id}" for call in reply.calls]
    return history


def describe(item: dict[str, Any]) -> str:
    if item.get("role"):
        return f"{item['role']} message"
    return f"{item.get('type')} {item.get('call_id') or item.get('encrypted_content')}"


def expect_own_history(t: Trial, model: MockModel) -> None:
    for earlier, exchange in enumerate(model.exchanges):
        request = exchange.request
        t.expect("input" in request, "Use `client.responses.create`, with the history as `input`.")
        t.equal(request.get("store"), False, "`store`", "The history is yours alone to keep.")
        items = request["input"]
        t.expect(
            isinstance(items, str) or all(isinstance(item, dict) for item in items),
            f"The input of request {earlier + 1} holds something that is not an item. "
            "`response.output` and the answers are lists: add them with `extend`, not `append`.",
        )
        sent = ["user message"] if isinstance(items, str) else list(map(describe, items))
        expected = ["user message", *history_of(model, earlier)]
        if missing := [each for each in expected if each not in sent]:
            t.fail(
                f"Request {earlier + 1} lacks: {'; '.join(missing)}.\nEvery item of "
                "`response.output` goes back whole, followed by the answers to its calls."
            )
        likely = "Add each response's items once, and its answers after them."
        t.equal(sent, expected, f"the input of request {earlier + 1}", likely)


async def run(
    t: Trial, own: bool, model: MockModel, warehouse: Warehouse, task: str, **options: object
) -> Any:
    """Run the learner's `own` loop or their framework, and check what every request must hold."""
    system = f"You work the shift from {t.random.randint(1, 9)}."
    # A framework that is not handed `client` makes its own, and would spend any key that it found.
    keyless = {k: v for k, v in os.environ.items() if "OPENAI" not in k or "TRACING" in k}
    unreached = "No request reached the model. Use the `client` that is passed in."
    with patch.dict(os.environ, keyless, clear=True):
        client = reasoning_client(model) if own else model.async_client()
        try:
            outcome = t.answer(client, warehouse.tools, task, system=system, **options)
            outcome = outcome if own else await outcome
        except Exception as error:
            if own and isinstance(error, openai.BadRequestError):
                expect_own_history(t, model)
            if not model.exchanges and "api_key" in str(error).lower():
                t.fail(f"{unreached} Without it, the framework looks for a key of its own.")
            raise
    t.expect(model.exchanges, unreached)
    if own:
        expect_own_history(t, model)
    for number, exchange in enumerate(model.exchanges, 1):
        t.expect("input" in exchange.request, f"Request {number} did not use the Responses API.")
        likely = "Send the `system` that is passed in, every time."
        t.equal(exchange.request.get("instructions"), system, "the instructions", likely)
        if sent := exchange.conversation:
            t.expect(task in sent.text, f"Request {number} lacks the task.")
            offered = sorted(tool.name for tool in sent.tools)
            t.equal(offered, sorted(warehouse.tools), f"the tools offered in request {number}")
    return outcome


def expect_outcome(t: Trial, outcome: Any, model: MockModel, reason: str, likely: str = "") -> None:
    t.equal(type(outcome).__name__, "Outcome", "the type of what you return")
    t.equal(outcome.reason, reason, "the reason", likely)
    t.equal(outcome.turns, len(model.exchanges), "`turns`", "Count the requests that were made.")
    last = model.exchanges[-1].reply
    answer = last.text if last and reason == "answered" else None
    t.equal(outcome.answer, answer, "`answer`", "Only a finished run has one: its last reply.")


def expect_restocked(t: Trial, warehouse: Warehouse, items: int, likely: str) -> None:
    expected = sorted((item.sku, item.shortfall) for item in warehouse.items[:items])
    t.equal(sorted((o.sku, o.quantity) for o in warehouse.orders), expected, "the orders", likely)


def add_harness_cases(
    harness: Exercise,
    *,
    own: bool = False,
    extra_requests: int = 0,
    failures: tuple[int, int] = (1, 1),
) -> None:
    """The cases that all three harnesses must pass."""

    @harness.case("restocks two items, and answers on the last allowed turn")
    async def _(t: Trial) -> None:
        warehouse = Warehouse(t.seed)
        first, second = warehouse.items[:2]
        t.about(f"{first}; {second}; max_turns=3")
        model = t.model(policy, quirks=[Quirk.SEVERAL_CALLS, Quirk.TEXT_BESIDE_CALLS])
        task = f"Restock {first.sku} and {second.sku}."
        outcome = await run(t, own, model, warehouse, task, max_turns=3)
        expect_restocked(t, warehouse, 2, "Text beside a call is not the answer. Run every call.")
        expect_outcome(t, outcome, model, "answered", "An answer on turn 3 of 3 is within the cap.")

    @harness.case("lets the model read its errors and go on")
    async def _(t: Trial) -> None:
        warehouse, unknown = Warehouse(t.seed), f"ZZZ-{t.random.randint(100, 999)}"
        repeats = failures[0 if t.is_lesson else 1]
        slips = [Call.of("get_price"), *[Call.of("get_stock", sku=unknown)] * repeats]
        model, turns = t.model(script(*slips, "I cannot find it.")), len(slips) + 1
        t.about(f"{len(slips)} failed calls in a row, max_turns={turns}")
        try:
            outcome = await run(t, own, model, warehouse, "Price the new line.", max_turns=turns)
        except Exception as error:
            if "get_price" in str(error):
                t.fail(f"An invented tool ended the run, and the model was never told: {error}")
            raise
        t.expect(
            all(exchange.request.get("tool_choice") != "none" for exchange in model.exchanges),
            "Tools were forbidden after some failed calls. Only `max_turns` may do that.",
        )
        sent = model.exchanges[-1].conversation
        result = sent.steps[-1].result if sent and sent.steps else None
        t.expect(
            result and f"No such SKU: {unknown}" in result,
            f"The tool raised 'No such SKU: {unknown}.', but the model was sent {result!r}. "
            "It cannot mend an error that is hidden from it.",
        )
        expect_outcome(t, outcome, model, "answered")

    @harness.case("stops at the cap, and says so")
    async def _(t: Trial) -> None:
        warehouse, cap = Warehouse(t.seed), 1 if t.is_lesson else 2
        t.about(f"a model that needs {cap + 2} turns, max_turns={cap}")
        again = Reply("Let me look again.", [Call.of("get_stock", sku=warehouse.items[0].sku)])
        model = t.model(script(*[again] * (cap + 1), "I have counted it."))
        outcome = await run(t, own, model, warehouse, "Count the shelf.", max_turns=cap)
        likely = (
            "The limit comes from `max_turns`. Look at where you pass it on, and under what name."
        )
        t.equal(len(model.exchanges), cap + extra_requests, "the number of requests", likely)
        expect_outcome(t, outcome, model, "turn_cap", "A run that hit the cap is not a success.")


run_responses = lab.exercise(
    "run_responses",
    points=3,
    needs=[responses_tool, answer_items],
    seconds=FIRST_RUN_SECONDS,
    hints=[
        "Unfold `run_agent` and translate it a line at a time, with the table of names beside you.",
        "The list starts with the task alone, since `system` goes in `instructions=`. Look at "
        "`response.status` before you run anything. The model has finished when there is nothing "
        "to answer.",
        "Take `answers = answer_items(tools, response.output)`. If it is empty, the answer is "
        "`response.output_text`. Otherwise extend the list with `response.output`, then `answers`.",
    ],
)
add_harness_cases(run_responses, own=True)
CUT_OFF = "A reply that was cut off is no answer."


@run_responses.case("does not trust a response that was cut off")
async def _(t: Trial) -> None:
    warehouse = Warehouse(t.seed)
    look = Call.of("get_stock", sku=warehouse.items[0].sku)
    order = Call.of(ORDER, sku=warehouse.items[0].sku, quantity=2)
    cut_text = script(Reply("I have ordered", truncated=True), "Done.")
    cut_call = script(look, Reply(calls=[order], truncated=True), "Done.")
    for model in (t.model(cut_text), t.model(cut_call)):
        outcome = await run(t, True, model, warehouse, "Restock the first shelf.")
        t.expect(not warehouse.orders, "You ran a call from a response that was cut off.")
        expect_outcome(t, outcome, model, "cut_off", CUT_OFF)


def scattered(output: list[Any]) -> list[Any]:
    """The same text as two messages, one on each side of the calls."""
    message, *calls = output
    [part] = message.content
    first, last = (
        message.model_copy(
            update={"id": f"{message.id}_{n}", "content": [part.model_copy(update={"text": text})]}
        )
        for n, text in enumerate([part.text[:9], part.text[9:]])
    )
    return [first, *calls, last]


@run_responses.case("reads the whole of a response")
def _(t: Trial) -> None:
    t.about("each response has two messages, one on each side of its calls")
    warehouse = Warehouse(t.seed)
    item = warehouse.items[0]
    order = Call.of(ORDER, sku=item.sku, quantity=item.shortfall)
    said = f"I ordered {item.shortfall}.\n"
    model = t.model(script(Reply("One moment, please.", [order]), said))
    outcome = t.answer(altered_client(model, scattered), warehouse.tools, "Restock.")
    expect_restocked(t, warehouse, 1, "A call can stand anywhere in `response.output`.")
    sent = [each.get("role") or each.get("type") for each in model.exchanges[-1].request["input"]]
    expected = ["user", "assistant", "function_call", "assistant", "function_call_output"]
    likely = "The items go back in the order in which they came, and the answers after them."
    t.equal(sent, expected, "the input of the last request", likely)
    t.equal(outcome.answer, said, "`answer`", "It is all of `response.output_text`, as it is.")


@run_responses.case("takes a response with no calls and no text for an empty answer")
async def _(t: Trial) -> None:
    model = t.model(script(Reply(), "Hello."))
    outcome = await run(t, True, model, Warehouse(t.seed), "Say nothing.")
    likely = (
        "With no calls the run is over, and the answer is `response.output_text`, even if empty."
    )
    ending = (outcome.reason, outcome.turns, outcome.answer)
    t.equal(ending, ("answered", 1, ""), "the reason, turns and answer", likely)


run_with_sdk = lab.exercise(
    "run_with_sdk",
    points=3,
    seconds=FIRST_RUN_SECONDS,
    hints=[
        "Start from `sdk_defaults`. Each sentence of the docstring is one of the controls listed.",
        "Write a small function of `(context, error)` that returns the error as text, and give it "
        "to every `function_tool`. The cap arrives as an exception, so the run goes in a `try`.",
        "Pass `max_turns=` and `run_config=` to `Runner.run`. Catch `agents.MaxTurnsExceeded` and "
        "nothing else. For an answer, `turns` is `len(result.raw_responses)`.",
    ],
)
add_harness_cases(run_with_sdk)


@run_with_sdk.case("lets other failures through")
async def _(t: Trial) -> None:
    down = t.model(script("Hello."), faults={1: Fault.server_error()})
    cut = t.model(script(Reply("I have ordered", truncated=True)))
    for model, what in ((down, "The API was down"), (cut, "The reply was cut off")):
        with t.raises(Exception, f"{what}, but you returned an outcome. Catch only the cap."):
            await run(t, False, model, Warehouse(t.seed), "Say hello.")


run_with_maf = lab.exercise(
    "run_with_maf",
    points=3,
    seconds=FIRST_RUN_SECONDS,
    hints=[
        "Start from `maf_defaults`. You need all three of the listed settings. Then ask what in "
        "`.messages` tells you how many requests were made.",
        'Each request leaves one message whose role is "assistant". If there are more of them than '
        "`max_turns`, the last was forced. `.text` on the whole result joins all of them.",
        "Set both limits to `max_turns`, and gather the assistant messages as `replies`. Test "
        "`len(replies) > max_turns`, then `finish_reason`; else the answer is `replies[-1].text`.",
    ],
)
# Enough failures to reach its default limit, and then a fixed one as high as ten.
add_harness_cases(run_with_maf, extra_requests=1, failures=(3, 9))


@run_with_maf.case("does not take cut-off text for an answer")
async def _(t: Trial) -> None:
    warehouse = Warehouse(t.seed)
    look = Call.of("get_stock", sku=warehouse.items[0].sku)
    model = t.model(script(look, Reply("I have ordered", truncated=True)))
    outcome = await run(t, False, model, warehouse, "Restock the first shelf.")
    expect_outcome(t, outcome, model, "cut_off", CUT_OFF)
    model = t.model(script(look, Reply("I have ordered", truncated=True)))
    outcome = await run(t, False, model, warehouse, "Restock the first shelf.", max_turns=1)
    likely = "The reply that was cut off was the extra one. Test for the cap first."
    expect_outcome(t, outcome, model, "turn_cap", likely)


@run_with_maf.case("answers with the last reply, even an empty one")
async def _(t: Trial) -> None:
    warehouse = Warehouse(t.seed)
    look = Call.of("get_stock", sku=warehouse.items[0].sku)
    model = t.model(script(Reply("Let me look.", [look]), ""))
    outcome = await run(t, False, model, warehouse, "Count the shelf.")
    expect_outcome(t, outcome, model, "answered")


find_stages = lab.exercise(
    "find_stages",
    points=3,
    seconds=FIRST_RUN_SECONDS,
    hints=[
        "Three of the fields come from one exchange. `observe` comes from a later one: what ties "
        "an output there to a call here?",
        "Make two passes. First gather every `function_call_output` of every request in a dict, by "
        "`call_id`. Then build a `Stages` for each exchange that has a reply.",
        'Turn a string `input` into a list of one message first, and use `item.get("type")`. Then '
        "`observe` is `[outputs.get(call.id) for call in exchange.reply.calls]`.",
    ],
)


def expect_stages(
    t: Trial,
    *,
    chained: bool = False,
    backwards: bool = False,
    empty: bool = False,
    turns: int = 3,
    failing: int | None = None,
    hasty: bool = False,
) -> None:
    """Play a harness with these habits, and compare the learner's account with what it did.

    It retries the `failing` request, unless that comes after its last turn. A `hasty` one first
    tries to send one output of two, and is refused.
    """
    skus = [item.sku for item in Warehouse(t.seed).items]
    replies = [
        Reply("Let me look.", [Call.of("get_stock", sku=sku) for sku in skus[:2]]),
        Reply(None, [Call.of(ORDER, sku=skus[0], quantity=5)]),
        Reply(f"I ordered {skus[0]}."),
    ]
    model = t.model(script(*replies), faults={failing: Fault.server_error()} if failing else {})
    client, gives_up = model.client(), failing == turns + 1
    expected: list[tuple[object, ...]] = []
    history: list[Any] = [{"role": "user", "content": "Restock."}]
    request: dict[str, Any] = {"input": "Restock." if chained else history}
    while len(expected) < turns:
        with suppress(openai.InternalServerError):
            response = client.responses.create(model="any", **request)
            calls = [item for item in response.output if item.type == "function_call"]
            results = [json.dumps({"figure": n}) for n in t.random.sample(range(999), len(calls))]
            results = [""] * len(calls) if empty else results
            sent = len(expected) + 1 < turns or gives_up
            seen = results if sent else [None] * len(calls)
            size = 1 if isinstance(request["input"], str) else len(request["input"])
            expected.append((size, response.output_text, [call.name for call in calls], seen))
            outputs = [
                {"type": "function_call_output", "call_id": call.call_id, "output": result}
                for call, result in zip(calls, results, strict=True)
            ][:: -1 if backwards else 1]
            history = [*history, *response.output, *outputs]
            chain = {"input": outputs, "previous_response_id": response.id}
            request = chain if chained else {"input": history}
            if hasty and len(outputs) > 1:
                with suppress(openai.BadRequestError):
                    client.responses.create(model="any", input=history[:-1])
    if gives_up:
        with suppress(openai.InternalServerError):
            client.responses.create(model="any", **request)
    found = t.answer(model.exchanges)
    t.expect(isinstance(found, list), f"Expected a list, but you returned {found!r}.")
    t.equal(len(found), turns, "the number of turns", "One for each request that got a reply.")
    advice = {
        "perceive": "Count the items in the request's own `input`. A string is one item.",
        "reason": 'A reply with no text gives "".',
        "act": "List the name of every call.",
        "observe": "Look each output up by its call id, in every request, even one that failed. "
        "Only one that was never sent is None.",
    }
    for number, (stages, values) in enumerate(zip(found, expected, strict=True), 1):
        for (name, likely), value in zip(advice.items(), values, strict=True):
            t.equal(getattr(stages, name), value, f"`{name}` of turn {number}", likely)


HABITS: dict[str, dict[str, Any]] = {
    "reads a harness that resends its history": {},
    "reads a harness that sends only what is new": {"chained": True},
    "tells an empty output from one that was never sent": {"empty": True, "turns": 2},
    "pairs outputs that come in another order": {"backwards": True, "turns": 2},
    "leaves out a request that failed": {"failing": 2, "turns": 2},
    "finds an output that was sent late": {"hasty": True, "turns": 2},
    "counts an output that only a failed request held": {"failing": 2, "turns": 1},
}
for title, habits in HABITS.items():

    @find_stages.case(title)
    def _(t: Trial, habits: dict[str, Any] = habits) -> None:
        expect_stages(t, **habits)
