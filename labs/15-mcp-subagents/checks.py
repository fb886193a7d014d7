"""The checks and hints of lab 15. `mcp` is optional, so it is imported only inside cases."""

import inspect
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import openai

from autograder import Lab, Trial
from course.worlds.aisles.policy import buck_passer
from course.worlds.warehouse.policy import policy as clerk
from course.worlds.warehouse.world import Warehouse
from mock_llm import Call, Conversation, MockModel, Quirk, Reply, script

lab = Lab("15-mcp-subagents")
check, hint = lab.check, lab.hint

ORDER = "create_restock_order"
FIRST_RUN_SECONDS = 15  # the libraries build their types when they are first used

serve = lab.exercise(
    "serve",
    points=3,
    seconds=FIRST_RUN_SECONDS,
    hints=[
        "Write a helper that takes one function and returns a wrapped one. Add the wrapped ones to "
        "the server.",
        "The wrapper takes `**arguments`, calls the function in a `try`, and turns two kinds of "
        "exception into another. The SDK already hides the rest.",
        "Under `@functools.wraps(function)`, write `except (LookupError, ValueError) as error: "
        "raise ToolError(str(error))`. Call `server.add_tool` for each tool, and return `server`.",
    ],
)


def served(t: Trial, tools: dict[str, Callable[..., object]]) -> Any:
    """A session with the learner's server."""
    from mcp import Client
    from mcp.server.mcpserver import MCPServer

    server = t.answer(tools)
    t.expect(isinstance(server, MCPServer), f"Expected an MCPServer, but you returned {server!r}.")
    return Client(server)


def text_of(result: Any) -> str:
    return " ".join(block.text for block in result.content)


@serve.case("lists each tool as it is")
async def _(t: Trial) -> None:
    def count_pallets(aisle: int, include_damaged: bool = False) -> None:
        """Count the pallets in an aisle."""

    tools = Warehouse(t.seed).tools | ({} if t.is_lesson else {"count_pallets": count_pallets})
    async with served(t, tools) as session:
        listed = {tool.name: tool for tool in (await session.list_tools()).tools}
    likely = "Add every tool. A wrapper needs `functools.wraps` to look like its function."
    t.equal(sorted(listed), sorted(tools), "the names listed", likely)
    for name, function in tools.items():
        t.equal(listed[name].description, function.__doc__, f"the description of {name}", likely)
        parameters = list(listed[name].input_schema.get("properties", {}))
        expected = list(inspect.signature(function).parameters)
        t.equal(parameters, expected, f"the parameters of {name}", likely)


@serve.case("runs the tool that was named, once")
async def _(t: Trial) -> None:
    warehouse = Warehouse(t.seed)
    item = warehouse.items[0]
    async with served(t, warehouse.tools) as session:
        looked = await session.call_tool("get_stock", {"sku": item.sku})
        await session.call_tool(ORDER, {"sku": item.sku, "quantity": item.shortfall})
    t.expect(
        not looked.is_error and str(item.reorder_point) in text_of(looked),
        f"Expected get_stock to give the figures for {item}, but it gave {text_of(looked)!r}.\n"
        "Return the function's result. Wrappers made in a loop may all share its last function.",
    )
    placed = [(order.sku, order.quantity) for order in warehouse.orders]
    t.equal(placed, [(item.sku, item.shortfall)], "the orders")


async def failure_texts(t: Trial, *errors: Exception) -> Iterator[str]:
    """What the caller is told when a tool raises each of these in turn."""

    def weigh(pallet: int) -> Any:
        """Weigh a pallet."""
        raise errors[pallet]

    async with served(t, {"weigh": weigh}) as session:
        results = [await session.call_tool("weigh", {"pallet": n}) for n in range(len(errors))]

    def text(error: Exception, result: Any) -> str:
        t.about(f"a tool that raises {error!r}")
        t.equal(result.is_error, True, "`is_error`", "Whatever a tool returns counts as success.")
        return text_of(result)

    return map(text, errors, results)


@serve.case("sends the message of an expected failure")
async def _(t: Trial) -> None:
    message = f"No pallet {t.random.randint(100, 999)}"
    for text in await failure_texts(t, LookupError(message), ValueError(message)):
        t.expect(message in text, f"The message was hidden: the caller got only {text!r}.")
    for text in await failure_texts(t, KeyError(message), UnicodeError(message)):
        likely = "A subclass of LookupError or ValueError counts too."
        t.expect(message in text, f"The caller got only {text!r}. {likely}")


@serve.case("keeps the message of a crash to itself")
async def _(t: Trial) -> None:
    secret = f"password-{t.random.randint(1000, 9999)}"
    kinds = (ConnectionError, RuntimeError, TypeError, AttributeError, PermissionError, Exception)
    for text in await failure_texts(t, *(kind(secret) for kind in kinds)):
        t.expect(secret not in text, f"A secret left the server: {text!r}. Catch only two kinds.")


def stranger(answer: Callable[[str], Any], pages: Sequence[Sequence[dict[str, Any]]]) -> Any:
    """A session with someone else's server, and the list of calls that the server has had."""
    from mcp import Client, types
    from mcp.server import Server

    calls: list[tuple[str, dict[str, Any]]] = []
    cursors = [None, *["page-2", "page-3", "page-4", ""][: len(pages) - 1], None]

    async def list_tools(context: object, params: Any) -> types.ListToolsResult:
        cursor = params.cursor if params else None
        page = cursors.index(cursor) if cursor or cursor in cursors else 0
        tools = [types.Tool.model_validate(tool) for tool in pages[page]]
        return types.ListToolsResult(tools=tools, next_cursor=cursors[page + 1])

    async def call_tool(context: object, params: Any) -> types.CallToolResult:
        calls.append((params.name, params.arguments))
        return types.CallToolResult.model_validate(answer(params.name))

    return Client(Server("stranger", on_list_tools=list_tools, on_call_tool=call_tool)), calls


def said(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


call_remote = lab.exercise(
    "call_remote",
    points=3,
    seconds=FIRST_RUN_SECONDS,
    hints=[
        "There are two kinds of failure: one is raised, and one is a flag on an ordinary result.",
        "Put only the call in the `try`. Then work out the text, from the blocks or failing that "
        "from the structured content, and look at `is_error` last.",
        'A block gives `block.text if block.type == "text" else f"[{block.type}]"`. Join with '
        "a newline. If `result.content` is empty, `json.dumps` any `structured_content`.",
    ],
)


async def remote_text(t: Trial, answer: Callable[[str], Any]) -> Any:
    call = (f"audit_{t.random.randint(1, 99)}", {"bay": t.random.randint(1, 99)})
    # The client logs a warning for a tool that is not listed, which would pass for a print.
    connection, calls = stranger(answer, [[{"name": call[0], "inputSchema": {"type": "object"}}]])
    async with connection as session:
        text = await t.answer(session, *call)
    t.equal(calls, [call], "the calls that the server received")
    t.expect(isinstance(text, str), f"Expected a string, but you returned {text!r}.")
    return text


@call_remote.case("returns every block, in order")
async def _(t: Trial) -> None:
    first, last = (f"Bay {number}: no errors." for number in t.random.sample(range(99), 2))
    kind = "image" if t.is_lesson else "audio"
    other = {"type": kind, "data": "AAAA", "mimeType": f"{kind}/x"}
    result = {"content": [said(first), other, said(last)], "structuredContent": {"bays": 2}}
    likely = "Give each block a line. Structured content is only for when there are no blocks."
    t.equal(
        await remote_text(t, lambda _: result), f"{first}\n[{kind}]\n{last}", "the text", likely
    )


@call_remote.case("leaves each block's text as it is")
async def _(t: Trial) -> None:
    row = f"  bay {t.random.randint(1, 99)}\n"
    result: dict[str, Any] = {"structuredContent": {"bays": 2}}
    for texts in ([row, row], ["", row, ""], [""]):
        t.about(f"text blocks that hold {texts}")
        result["content"] = list(map(said, texts))
        likely = (
            "Every text block gives just its text, even if that is empty, spaced or a repeat. "
            "Structured content is only for a result with no blocks."
        )
        t.equal(await remote_text(t, lambda _: result), "\n".join(texts), "the text", likely)


async def expect_json(t: Trial, data: dict[str, object]) -> None:
    text = await remote_text(t, lambda _: {"content": [], "structuredContent": data})
    try:
        parsed = json.loads(text)
    except ValueError:
        t.fail(f"Expected the structured content, {data}, as JSON, but you returned {text!r}.")
    t.equal(parsed, data, "the JSON that you return")


@call_remote.case("falls back on structured content")
async def _(t: Trial) -> None:
    await expect_json(t, {"pallets": t.random.randint(1, 99), "full": True})
    await expect_json(t, {})
    t.equal(await remote_text(t, lambda _: {"content": []}), "", "the text of an empty result")


@call_remote.case("says so when the tool failed")
async def _(t: Trial) -> None:
    words = f"0 of {t.random.randint(2, 99)} rows changed"
    text = await remote_text(t, lambda _: {"content": [said(words)], "isError": True})
    likely = "The model never sees `is_error`. It needs both the fact and the server's words."
    t.equal(text, f"Error: {words}", "the text", likely)
    bare = {"content": [], "structuredContent": {"bay": 404}, "isError": True}
    text = await remote_text(t, lambda _: bare)
    t.expect(text.startswith("Error: ") and "404" in text, f"You returned {text!r}. {likely}")
    words = f"Error: bay {t.random.randint(1, 99)} is shut"
    text = await remote_text(t, lambda _: {"content": [said(words)], "isError": True})
    t.equal(text, f"Error: {words}", "the text", "Go by `is_error` alone, whatever the text says.")


@call_remote.case("says so when the request failed")
async def _(t: Trial) -> None:
    from mcp import MCPError

    words = f"Closed for {t.random.randint(2, 59)} minutes"

    def refuse(name: str) -> None:
        raise MCPError(code=-32603, message=words)

    t.equal(await remote_text(t, refuse), f"Error: {words}", "the text")


discover = lab.exercise(
    "discover",
    points=3,
    needs=[call_remote],
    seconds=FIRST_RUN_SECONDS,
    hints=[
        "First gather the tools of all the pages. Then turn each into a `Tool(schema, run)`, with "
        "the help of `make_schema`.",
        "Keep asking while `next_cursor` is not None. Each `run` takes only the arguments, so it "
        "must remember its own name, and a `lambda` made in a loop does not.",
        "`functools.partial(call_remote, session, tool.name)` is a `run`. Keep a tool if `allowed "
        "is None or tool.name in allowed`.",
    ],
)


def catalogue(t: Trial) -> list[dict[str, Any]]:
    return [
        {
            "name": f"audit_{number}",
            "description": f"Audit bay {number}.",
            "inputSchema": {"type": "object", "properties": {"shelf": {"enum": [number, 100]}}},
        }
        for number in t.random.sample(range(99), 4)
    ]


async def discovered(t: Trial, pages: Sequence[Sequence[dict[str, Any]]], *allowed: object) -> Any:
    connection, calls = stranger(lambda name: {"content": []}, pages)
    async with connection as session:
        toolbox = await t.answer(session, *allowed)
    t.expect(isinstance(toolbox, dict), f"Expected a dict, but you returned {toolbox!r}.")
    t.equal(calls, [], "the calls made during discovery")
    return toolbox


@discover.case("describes each tool to the model")
async def _(t: Trial) -> None:
    listed = catalogue(t)
    del listed[1]["description"]
    toolbox = await discovered(t, [listed])
    t.equal(sorted(toolbox), sorted(tool["name"] for tool in listed), "the toolbox's names")
    for tool in listed:
        name, description = tool["name"], tool.get("description", "")
        function = {"name": name, "description": description, "parameters": tool["inputSchema"]}
        expected = {"type": "function", "function": function}
        t.equal(toolbox[name].schema, expected, f"the schema of {name}")


ONE_DICT = "A `run` takes one parameter: a dict that holds all the arguments."


def run_of(t: Trial, tool: Any) -> Any:
    try:
        inspect.signature(tool.run).bind({})
    except TypeError:
        t.fail(f"Your `run` cannot be called as `run(arguments)`. {ONE_DICT}")
    return tool.run


@discover.case("gives each tool its own `run`")
async def _(t: Trial) -> None:
    listed = catalogue(t)[:2]
    connection, calls = stranger(lambda name: {"content": [said(name)], "isError": True}, [listed])
    async with connection as session:
        toolbox = await t.answer(session)
        for name in (tool["name"] for tool in listed):
            text = await run_of(t, toolbox[name])({"shelf": 100})
            likely = "Functions made in a loop share its variable, and so all call the last tool."
            t.equal(calls[-1:], [(name, {"shelf": 100})], "the call that was sent", likely)
            t.equal(text, f"Error: {name}", "what `run` returns", "Go through `call_remote`.")


@discover.case("reads every page")
async def _(t: Trial) -> None:
    listed = catalogue(t)
    names = sorted(tool["name"] for tool in listed)
    toolbox = await discovered(t, [listed[:2], [], listed[2:3], listed[3:]])
    likely = "The list ends only when `next_cursor` is None."
    t.equal(sorted(toolbox), names, "the names", likely)
    toolbox = await discovered(t, [listed[:3], [], [], [], listed[3:]])
    t.equal(sorted(toolbox), names, "the names", f'{likely} The cursor of this last page was "".')


@discover.case("keeps only what is allowed")
async def _(t: Trial) -> None:
    listed = catalogue(t)
    wanted = sorted(tool["name"] for tool in listed[1:3])
    toolbox = await discovered(t, [listed[:2], listed[2:]], [*wanted, "not_served"])
    t.equal(sorted(toolbox), wanted, "the names", "Keep the listed tools that `allowed` names.")
    nothing = await discovered(t, [listed], [])
    t.equal(sorted(nothing), [], "the names", "An empty `allowed` grants nothing.")


def toolbox_of(t: Trial, **functions: Callable[..., object]) -> dict[str, Any]:
    """Local functions, plain or async, as the notebook's Tools."""

    def tool(name: str) -> Any:
        async def run(arguments: dict[str, Any]) -> str:
            result = functions[name](**arguments)
            return json.dumps(await result if inspect.isawaitable(result) else result)

        return t.get("Tool")(t.get("make_schema")(name, "", {"type": "object"}), run)

    return {name: tool(name) for name in functions}


def spend(budget: Any, times: int) -> None:
    for _ in range(times):
        budget.spend()


def requests_of(model: MockModel) -> list[Conversation]:
    return [exchange.conversation for exchange in model.exchanges if exchange.conversation]


run_async = lab.exercise(
    "run_async",
    points=3,
    seconds=FIRST_RUN_SECONDS,
    hints=[
        "This is lab 03's loop. What has to replace `for turn in range(...)`, now that a tool can "
        "spend turns?",
        "Loop while `budget.left > 0`. At the top, spend a turn and add one to your own count. "
        "The schemas are the `.schema` of each tool.",
        "After the two early exits, append the assistant's message. Then for each call, await "
        '`dispatch_async` and append `{"role": "tool", "tool_call_id": call.id, "content": ...}`.',
    ],
)


def expect_outcome(
    t: Trial, outcome: Any, reason: str, turns: int, answer: str | None = None
) -> None:
    t.equal(type(outcome).__name__, "Outcome", "the type of what you return")
    t.equal(outcome.reason, reason, "the reason")
    t.equal(outcome.turns, turns, "`turns`", "Count the requests that this run made itself.")
    t.equal(outcome.answer, answer, "`answer`")


@run_async.case("restocks two items, and answers on the last turn of its budget")
async def _(t: Trial) -> None:
    warehouse, budget = Warehouse(t.seed), t.get("Budget")(3)
    items, system = warehouse.items[:2], f"You work the shift from {t.random.randint(1, 9)}."
    t.about("; ".join(map(str, items)))
    model = t.model(clerk, quirks=[Quirk.SEVERAL_CALLS, Quirk.TEXT_BESIDE_CALLS])
    task = f"Restock {items[0].sku} and {items[1].sku}."
    tools = toolbox_of(t, **warehouse.tools)
    outcome = await t.answer(model.async_client(), tools, task, budget, system=system)
    placed = [(order.sku, order.quantity) for order in warehouse.orders]
    likely = "Offer the tools, run every call once, and send back the reply and its results."
    t.equal(placed, [(item.sku, item.shortfall) for item in items], "the orders", likely)
    for sent, steps in zip(requests_of(model), (0, 2, 4), strict=False):
        opening = [(message.role, message.text) for message in sent.messages[:2]]
        t.equal(opening, [("system", system), ("user", task)], "the first two messages")
        t.equal(len(sent.steps), steps, "the number of results in a request", likely)
        t.equal(sorted(tool.name for tool in sent.tools), sorted(tools), "the tools offered")
    t.equal(budget.spent, 3, "`budget.spent`", "Spend one turn for each request.")
    expect_outcome(t, outcome, "answered", 3, (model.exchanges[-1].reply or Reply()).text)


@run_async.case("stops when the budget is gone, whoever spent it")
async def _(t: Trial) -> None:
    turns = 2 if t.is_lesson else 3
    t.about(f"a budget of {2 * turns}, and a tool that spends a turn whenever it runs")
    budget, seen = t.get("Budget")(2 * turns), []

    def think() -> None:
        seen.append(budget.spent)
        budget.spend()

    model = t.model(lambda conversation: Reply(calls=[Call.of("think")]))
    client, tools = model.async_client(), toolbox_of(t, think=think)
    outcome = await t.answer(client, tools, "Think it over.", budget)
    t.equal(seen[:1], [1], "`budget.spent` at the first call", "Spend before running any call.")
    likely = "Look at `budget.left` afresh before every request."
    t.equal(len(model.exchanges), turns, "the number of requests", likely)
    expect_outcome(t, outcome, "turn_cap", turns)
    outcome = await t.answer(client, tools, "Think again.", t.get("Budget")(0))
    t.equal(len(model.exchanges) - turns, 0, "the requests made on an empty budget", likely)
    expect_outcome(t, outcome, "turn_cap", 0)


@run_async.case("stops when a tool has overspent the budget")
async def _(t: Trial) -> None:
    t.about("a budget of 2, and a tool that spends 2 turns")
    budget, model = t.get("Budget")(2), t.model(script(Call.of("think"), "Done."))
    tools = toolbox_of(t, think=lambda: spend(budget, 2))
    outcome = await t.answer(model.async_client(), tools, "Think hard.", budget)
    likely = "`budget.left` was -1. Go on only while it is above 0."
    t.equal(len(model.exchanges), 1, "the number of requests", likely)
    expect_outcome(t, outcome, "turn_cap", 1)


@run_async.case("works with another kind of budget")
async def _(t: Trial) -> None:
    spends: list[None] = []
    methods = {"left": property(lambda _: 1 - len(spends)), "spend": lambda _: spends.append(None)}
    budget = type("Ticket", (t.get("Budget"),), methods)(2)
    t.about("a subclass of Budget whose own `left` and `spend` allow one request")
    model = t.model(script(Call.of("count"), "Done."))
    await t.answer(model.async_client(), toolbox_of(t, count=list), "Count.", budget)
    likely = "Go by `budget.left` and `budget.spend()`, and leave `turns` and `spent` alone."
    t.equal(len(model.exchanges), 1, "the number of requests", likely)


@run_async.case("keeps its history apart from a run inside it")
async def _(t: Trial) -> None:
    outer = script(Call.of("ask"), "Done.")
    model = t.model(lambda sent: outer(sent) if sent.offers("ask") else Reply("Four."))
    client, budget = model.async_client(), t.get("Budget")(9)

    async def ask() -> None:
        await t.answer(client, toolbox_of(t, count=lambda: 4), "Inner task.", budget)

    shared = "A run must not share a history with another. Make the list inside the function."
    try:
        outcome = await t.answer(client, toolbox_of(t, ask=ask), "Outer task.", budget)
    except openai.BadRequestError:
        t.fail(shared)
    tasks = [sent.said("user") for sent in requests_of(model)]
    t.equal(tasks, [["Outer task."], ["Inner task."], ["Outer task."]], "the tasks sent", shared)
    expect_outcome(t, outcome, "answered", 2, "Done.")


@run_async.case("goes on after a bad call, and stops at a cut-off one")
async def _(t: Trial) -> None:
    warehouse = Warehouse(t.seed)
    order = Call.of(ORDER, sku=warehouse.items[0].sku, quantity=2)
    bad = Reply(calls=[Call.of("get_price"), Call("get_stock", '{"sku": ')])
    for replies in ([bad, Reply(calls=[order], truncated=True)], [Reply("I have", truncated=True)]):
        client = t.model(script(*replies, "Done.")).async_client()
        tools, budget = toolbox_of(t, **warehouse.tools), t.get("Budget")(5)
        outcome = await t.answer(client, tools, "Restock.", budget)
        t.expect(not warehouse.orders, "You ran a call from a reply that was cut off.")
        expect_outcome(t, outcome, "cut_off", len(replies))
        t.equal(budget.spent, len(replies), "`budget.spent`", "A cut-off reply costs a turn too.")


share = lab.exercise(
    "Share",
    points=2,
    hints=[
        "A share is a Budget that also remembers its parent. Each method does what Budget's does, "
        "and one thing more.",
        "`super()` reaches Budget's `__init__`, `left` and `spend`. Call the parent's own `left` "
        "and `spend`, and it will see to the budgets above it.",
        "The size is `int(parent.left * fraction)`. `left` is the `min` of `super().left` and the "
        "parent's. `spend` spends here, and then from the parent.",
    ],
)


@share.case("takes a fraction of what is left, rounded down")
def _(t: Trial) -> None:
    left = 7 if t.is_lesson else 4 * t.random.randint(2, 20) + 3
    t.about(f"a parent with {left} of {left + 6} turns left")
    parent = t.get("Budget")(left + 6)
    spend(parent, 6)
    likely = "Take the fraction of what the parent has left, and round down."
    for part, size in ((t.answer(parent), left // 2), (t.answer(parent, 0.25), left // 4)):
        t.equal((part.turns, part.left, part.spent), (size, size, 0), "turns, left, spent", likely)
    t.equal(
        t.answer(parent, 0.0).turns, 0, "`turns` for a fraction of 0", "Use `fraction` as it is."
    )
    t.equal(parent.left, left, "the parent's `left`", "Making a share spends nothing.")
    spend(parent, left - 1)
    t.equal(t.answer(parent).left, 0, "half of one turn", likely)


@share.case("charges every budget above it")
def _(t: Trial) -> None:
    quarter = 5 if t.is_lesson else t.random.randint(6, 20)
    whole = t.get("Budget")(4 * quarter)
    child = t.answer(whole)
    grandchild = t.answer(child)
    spend(grandchild, 3)
    family = [whole, child, grandchild]
    likely = "What a share spends, every budget above it has spent."
    t.equal([each.spent for each in family], [3, 3, 3], "`spent`, from the top down", likely)
    expected = [4 * quarter - 3, 2 * quarter - 3, quarter - 3]
    t.equal([each.left for each in family], expected, "`left`, from the top down")


@share.case("never has more left than its parent")
def _(t: Trial) -> None:
    turns = 20 if t.is_lesson else 4 * t.random.randint(6, 20)
    whole = t.get("Budget")(turns)
    child, sibling = t.answer(whole), t.answer(whole, 1.0)
    grandchild = t.answer(child)
    spend(sibling, turns - 1)
    likely = "Another share has spent all but one of the whole budget's turns."
    t.equal([child.left, grandchild.left], [1, 1], "`left` of a share and of its share", likely)
    likely += " Size a share by its parent's `left`."
    t.equal(
        t.answer(child, 1.0).turns, 1, "`turns` of a share made now, with a fraction of 1", likely
    )


with_delegate = lab.exercise(
    "with_delegate",
    points=4,
    needs=[run_async, share],
    seconds=FIRST_RUN_SECONDS,
    hints=[
        "Define an async function inside `with_delegate`, and make it the `run` of a `Tool`. What "
        "must be made anew each time that it is called?",
        "In it, make a `Share`, then the subagent's toolbox, then await `run_async`. The toolbox "
        "comes from `with_delegate` itself, with two of its arguments changed.",
        "The subagent runs on `share`, with `with_delegate(client, tools, share, depth - 1)`. "
        'Return `tools` at depth 0, and otherwise `{**tools, "delegate": Tool(DELEGATE, ...)}`.',
    ],
)


def team(t: Trial, model: MockModel, turns: int, *depth: int) -> tuple[Any, Any]:
    """The learner's `delegate`, beside one other tool, and the budget that it draws on."""
    budget, tools = t.get("Budget")(turns), toolbox_of(t, count=lambda: "a long listing")
    toolbox = t.answer(model.async_client(), tools, budget, *depth)
    t.equal(list(tools), ["count"], "`tools` afterwards", "Return a new dict.")
    t.equal(sorted(toolbox), ["count", "delegate"], "the names in the toolbox")
    t.equal(toolbox["delegate"].schema, t.get("DELEGATE"), "the schema of delegate")
    return run_of(t, toolbox["delegate"]), budget


@with_delegate.case("gives each subagent only its brief, and returns only its answer")
async def _(t: Trial) -> None:
    report = f"There are {t.random.randint(2, 99)} pallets.\nNone is damaged.\n"
    model = t.model(script(Call.of("count"), report))
    delegate, budget = team(t, model, 20)
    for number, task in enumerate(["Count aisle 1.", "Count aisle 2."]):
        try:
            result = await delegate({"task": task})
        except openai.BadRequestError:
            if model.exchanges[-1].request["messages"][-1].get("content") == {"task": task}:
                t.fail(f"The subagent's task was the whole dict, not its text. {ONE_DICT}")
            raise
        t.expect(len(model.exchanges) > 2 * number, "No subagent ran. Await `run_async`.")
        sent = requests_of(model)[2 * number]
        history = [message.text for message in sent.messages if message.role != "system"]
        likely = "A subagent starts a history of its own, with its brief and nothing else."
        t.equal(history, [task], "the subagent's first request", likely)
        t.expect(report not in sent.text, f"A subagent was shown an earlier report. {likely}")
        offered = [tool.name for tool in sent.tools]
        t.equal(offered, ["count"], "its tools", "The default depth allows one level of subagents.")
        t.equal(result, report, "the result", "Return the answer and nothing else.")
    t.equal(budget.spent, 4, "the parent's `spent`", "A subagent must not escape the budget.")


@with_delegate.case("stops a subagent at half of what is left, and says so")
async def _(t: Trial) -> None:
    left = 5 if t.is_lesson else t.random.randint(6, 7)
    t.about(f"a subagent that never finishes, and a parent with {left} turns left")
    model = t.model(lambda conversation: Reply("Counting.", [Call.of("count")]))
    delegate, budget = team(t, model, left + 10)
    spend(budget, 10)
    for _ in range(2):
        before, size = len(model.exchanges), budget.left // 2
        result = await delegate({"task": "Count for ever."})
        likely = "Each call makes a new share of what the parent has left at that moment."
        t.equal(len(model.exchanges) - before, size, "the subagent's requests", likely)
        expect_failure(t, result, "turn_cap")


def expect_failure(t: Trial, result: object, reason: str) -> None:
    t.expect(
        isinstance(result, str) and result.startswith("Error") and reason in result,
        f'Expected a result that starts with "Error" and includes {reason}, but it was {result!r}. '
        "The parent must learn that the job was not finished.",
    )


@with_delegate.case("reports a subagent that was cut off")
async def _(t: Trial) -> None:
    delegate, _ = team(t, t.model(script(Reply("I counted", truncated=True))), 8)
    expect_failure(t, await delegate({"task": "Count aisle 1."}), "cut_off")


@with_delegate.case("goes as deep as the limit, and no deeper")
async def _(t: Trial) -> None:
    depth = 2 if t.is_lesson else 3
    t.about(f"a model that delegates whenever it can, depth={depth}")
    model = t.model(lambda sent: buck_passer(sent) or Reply("I did it myself."))
    delegate, _ = team(t, model, 200, depth)
    result = await delegate({"task": "Count aisle 1."})
    levels = sum(not sent.steps for sent in requests_of(model))
    t.equal(levels, depth, "the levels of subagents", "Each level has a depth of one less.")
    t.equal(result, "I did it myself.", "the result", "At the bottom, leave the tool out.")
    bottom = t.answer(model.async_client(), toolbox_of(t, count=list), t.get("Budget")(8), 0)
    t.equal(list(bottom), ["count"], "the toolbox at depth 0")


@with_delegate.case("keeps a subagent's own subagents within its share")
async def _(t: Trial) -> None:
    turns = 8 if t.is_lesson else t.random.randint(9, 11)
    t.about(f"subagents that never finish, a budget of {turns}, depth=2")

    def tireless(sent: Conversation) -> Reply:
        again = Call.of("delegate", task="Count.") if sent.offers("delegate") else Call.of("count")
        return Reply(calls=[again])

    model = t.model(tireless)
    delegate, budget = team(t, model, turns, 2)
    await delegate({"task": "Have it all counted."})
    likely = "A subagent delegates from its own share. Otherwise those below escape it."
    t.equal(len(model.exchanges), turns // 2, "the requests of all the subagents", likely)
    t.equal(budget.spent, turns // 2, "the parent's `spent`", likely)
