"""The checks and hints of lab 07."""

import copy
import inspect
import json
from collections.abc import Callable, Sequence
from typing import Any

from autograder import Lab, Trial
from course.worlds.audit.policy import policy
from course.worlds.audit.world import Audit
from mock_llm import Call, Conversation, MockModel, Quirk, Reply, count_tokens, script

lab = Lab("07-harness")
check, hint = lab.check, lab.hint

READ, FILE = "read_count_sheet", "file_audit_report"
History = list[dict[str, Any]]


def say(role: str, text: str | None) -> dict[str, Any]:
    return {"role": role, "content": text}


def turn(aisles: Sequence[int], read: Callable[[int], str] = str) -> History:
    """An assistant message that asks for these count sheets, and a result for each."""
    calls = [
        {
            "id": f"call_{aisle}",
            "type": "function",
            "function": {"name": READ, "arguments": json.dumps({"aisle": aisle})},
        }
        for aisle in aisles
    ]
    results = [{**say("tool", read(aisle)), "tool_call_id": f"call_{aisle}"} for aisle in aisles]
    return [{**say("assistant", None), "tool_calls": calls}, *results]


def roles(messages: History) -> str:
    return " ".join(message["role"] for message in messages)


measure = lab.exercise(
    "measure",
    points=2,
    hints=[
        "Start from a dict with all five keys, then go through the messages once.",
        '`message.get("content") or ""` copes with both a missing key and None. The same trick '
        'works for "tool_calls", with an empty list.',
        'Add `3 + estimate_tokens(content)` to `sizes[message["role"]]`. Then, for each call, add '
        'the estimates for `call["function"]["name"]` and `call["function"]["arguments"]`.',
    ],
)


def expect_sizes(t: Trial, messages: History, tools: list[Any], why: str, **sizes: int) -> None:
    empty = {"schemas": 1, "system": 0, "user": 0, "assistant": 0, "tool": 0}
    measured = t.answer(messages, tools)
    if not tools and isinstance(measured, dict) and measured.get("schemas") == 0:
        why = 'With no schemas, `json.dumps(schemas)` is still "[]", which is 1 token.'
    t.equal(measured, empty | sizes, "the sizes", why)


@measure.case("adds up the messages of each role")
def _(t: Trial) -> None:
    n = t.random.randint(5, 50)
    messages = [say("system", "Hi"), say("user", "word" * n), say("user", "Hello")]
    why = "Give all five keys, add messages of one role together, and count 3 for each message."
    expect_sizes(t, messages, [], why, system=4, user=n + 8)


@measure.case("counts the schemas")
def _(t: Trial) -> None:
    schemas = [t.get("schema_for")(tool) for tool in Audit(aisles=1).tools.values()]
    schemas = t.random.sample(schemas, 3)
    schemas[0]["function"]["description"] = 'Give "in", "out" or "both".'
    why = "The schemas are sent with every request. Estimate `json.dumps` of the whole list."
    expect_sizes(t, [], schemas, why, schemas=count_tokens(json.dumps(schemas)))


@measure.case("counts every tool call, with or without content")
def _(t: Trial) -> None:
    asking, *results = turn([1, 2, t.random.randint(3, 9)])
    why = "Each call costs its name and its arguments, and the message's content counts too."
    expect_sizes(t, [asking, *results], [], why, assistant=24, tool=12)
    expect_sizes(t, [asking | {"content": "On it."}], [], why, assistant=26)
    del asking["content"]
    answer = say("assistant", "Done") | {"tool_calls": None}
    expect_sizes(t, [asking, answer], [], why, assistant=28)


@measure.case("estimates each text by itself")
def _(t: Trial) -> None:
    calls = [{"id": "call_1", "type": "function", "function": {"name": "count", "arguments": "{}"}}]
    asking = say("assistant", "Right") | {"tool_calls": calls}
    why = "An estimate rounds up, so take one each for the content, the name and the arguments."
    expect_sizes(t, [asking, asking, say("tool", "")], [], why, assistant=16, tool=3)


split_history = lab.exercise(
    "split_history",
    points=3,
    hints=[
        "Find two positions: where the head ends, and where the recent messages begin.",
        "The second starts at `len(messages) - keep`, but never inside the head. Then it may have "
        "to move back more than once.",
        'With `start` just after the first "user", take `cut = max(start, len(messages) - keep)`. '
        'While `cut > start` and `messages[cut]["role"] == "tool"`, take 1 off. Return the slices.',
    ],
)


def expect_split(t: Trial, head: History, turns: Sequence[History], keep: int) -> None:
    messages = head + [message for each in turns for message in each]
    t.about(f"keep={keep}; {roles(messages)}")
    given = copy.deepcopy(messages)
    parts = t.answer(given, keep)
    t.equal(given, messages, "`messages` afterwards", "Do not change the list that you are given.")
    three = isinstance(parts, tuple | list) and len(parts) == 3
    t.expect(three and all(isinstance(p, list) for p in parts), "Return three lists, as a tuple.")
    t.equal(
        roles(parts[0]), roles(head), "the head", "It ends with the goal: the first user message."
    )
    t.expect(
        not roles(parts[2]).startswith("tool"),
        f"`recent` is: {roles(parts[2])}. The cut parts a call from its result.",
    )
    # In whole turns, the shortest ending that is long enough.
    endings = [[message for each in turns[n:] for message in each] for n in range(len(turns) + 1)]
    recent = min((each for each in endings if len(each) >= keep), key=len, default=endings[0])
    likely = "Keep `keep` messages, more only to reach a call, and none of the head."
    t.equal(roles(parts[2]), roles(recent), "`recent`", likely)
    whole = [message for part in parts for message in part]
    t.expect(whole == messages, "The three lists do not add up to `messages`, in order.")


HEAD = [say("system", "Be careful."), say("user", "Audit the aisles.")]


@split_history.case("keeps the goal and the last few messages")
def _(t: Trial) -> None:
    expect_split(t, HEAD, [turn([n]) for n in range(t.random.randint(4, 6))], keep=4)


@split_history.case("never parts a call from its result, wherever the cut falls")
def _(t: Trial) -> None:
    turns = [turn(range(10 * n, 11 * n)) for n in t.random.sample([1, 2, 3, 4], 4)]
    for keep in range(1, 18):
        expect_split(t, HEAD, turns, keep)


@split_history.case("finds the task, whatever comes before and after it")
def _(t: Trial) -> None:
    turns = [turn([1]), [say("assistant", "More?")], [say("user", "Yes.")], turn([2])]
    for head in (HEAD[1:], [say("system", "Notes."), *HEAD]):
        for keep in range(1, 8):
            expect_split(t, head, turns, keep)


@split_history.case("copes with a history that has only just begun")
def _(t: Trial) -> None:
    for keep in (1, 4):
        expect_split(t, HEAD, [], keep)


compact = lab.exercise(
    "compact",
    points=3,
    needs=[split_history],
    hints=[
        "There are two lists to build: the one that you send, and the one that you return.",
        "Send the head, the old messages and the instruction. Look at `finish_reason` and the "
        "content before you trust the reply.",
        'Send `[*head, *old, {"role": "user", "content": instruction}]`. Return `[*head, {"role": '
        '"assistant", "content": summary}, *recent]`, or `messages` in the three special cases.',
    ],
)


def half_done(t: Trial) -> tuple[Audit, History]:
    """An audit, and a history in which all of its six sheets have been read."""
    audit = Audit(t.seed, aisles=6)
    turns = [turn(aisles, audit.read_count_sheet) for aisles in ([1], [2, 3], [4], [5], [6])]
    return audit, [HEAD[0], say("user", audit.task), *(m for each in turns for m in each)]


def compacted(t: Trial, model: MockModel, messages: History, keep: int, **options: str) -> History:
    given = copy.deepcopy(messages)
    shorter = t.answer(model.client(), given, keep, **options)
    t.expect(given == messages, "You changed `messages`. Build a new list.")
    t.expect(
        isinstance(shorter, list) and all(isinstance(each, dict) for each in shorter),
        f"Expected a list of dicts, but you returned {shorter!r:.200}.",
    )
    return list(shorter)


@compact.case("puts one summary between the head and the recent messages")
def _(t: Trial) -> None:
    summary = f"There were {t.random.randint(100, 999)} of them."
    messages, keep = half_done(t)[1], 4 if t.is_lesson else 2
    shorter = compacted(t, t.model(lambda conversation: Reply(summary)), messages, keep)
    t.expect(shorter[:2] == messages[:2], "The goal is gone. The result must begin with the head.")
    t.expect(shorter[-keep:] == messages[-keep:], f"It must end with the {keep} recent messages.")
    t.equal(len(shorter), keep + 3, "the number of messages", "One summary replaces all the old.")
    t.expect(
        summary in str(shorter[2].get("content")), "The new message lacks the model's summary."
    )


@compact.case("asks once, with the task, the old messages and the instruction")
def _(t: Trial) -> None:
    (audit, messages), model = half_done(t), t.model(policy)
    instruction = f"Summarise this in {t.random.randint(50, 90)} words."
    compacted(t, model, messages, 2, instruction=instruction)
    t.equal(len(model.exchanges), 1, "the number of requests")
    sent = model.exchanges[0].conversation
    assert sent is not None
    t.expect(not sent.tools, "Offer no tools, or the model may carry on working.")
    t.expect(audit.task in sent.text, "The request lacks the task, which says what matters.")
    last = sent.messages[-1]
    ends_well = last.role == "user" and instruction in last.text
    t.expect(ends_well, "End with a user message that holds the `instruction` passed in.")
    held = [n for n in range(1, 7) if audit.read_count_sheet(n).splitlines()[-1] in sent.text]
    t.equal(held, [1, 2, 3, 4, 5], "the sheets in the request", "Send all the old, and no recent.")


@compact.case("keeps the facts through two compactions")
def _(t: Trial) -> None:
    (audit, messages), model = half_done(t), t.model(policy)
    shorter: Any = compacted(t, model, compacted(t, model, messages, 5), 1)
    t.equal(len(shorter), 5, "the number of messages", "The first summary is old by now.")
    tools = [t.get("schema_for")(audit.file_audit_report)]
    reply = model.client().chat.completions.create(model="any", messages=shorter, tools=tools)
    for sku in audit.mismatched:
        t.expect(sku in reply.to_json(), f"{sku} was lost, so the model's report leaves it out.")


@compact.case("leaves nothing of the head or the old messages out of the request")
def _(t: Trial) -> None:
    asking, result = turn([7041], lambda aisle: "Flooded")
    old = [asking | {"content": "Looking"}, result, say("assistant", "Onward?"), say("user", "Yep")]
    model = t.model(lambda conversation: Reply("Nothing yet."))
    compacted(t, model, [*HEAD, *old, *turn([1])], 2)
    t.equal(len(model.exchanges), 1, "the number of requests")
    sent = json.dumps(model.exchanges[0].request["messages"]).replace("call_7041", "")
    for what, part in [
        ("the system message", "Be careful."),
        ("the name of an old tool call", READ),
        ("the argument of an old tool call", "7041"),
        ("the text beside an old tool call", "Looking"),
        ("an old result", "Flooded"),
        ("an old reply", "Onward?"),
        ("an old user message", "Yep"),
    ]:
        t.expect(part in sent, f"The request lacks {what}, {part!r}, so no summary can hold it.")


@compact.case("makes no request when nothing is old")
def _(t: Trial) -> None:
    messages, model = half_done(t)[1], t.model(policy)
    shorter = compacted(t, model, messages, 20)
    t.equal(len(model.exchanges), 0, "the number of requests", "There is nothing to summarise.")
    t.expect(shorter == messages, "With nothing old, return the history as it was.")


@compact.case("does not trust a summary that is cut off or empty")
def _(t: Trial) -> None:
    messages = half_done(t)[1]
    cut_off = t.model(lambda conversation: Reply("Aisles fini", truncated=True))
    empty = t.model(lambda conversation: Reply(""))
    no_text = t.model(lambda conversation: Reply("", refused=True))
    for fault, model in [("cut off", cut_off), ("empty", empty), ("None", no_text)]:
        t.about(f"the reply's content is {fault}")
        kept = compacted(t, model, messages, 2) == messages
        t.expect(kept, f"The summary was {fault}, so facts would be lost. Keep the history.")


result_store = lab.exercise(
    "ResultStore",
    points=2,
    hints=[
        "`stash` puts the whole text in `self.results`, and `fetch` reads it from there.",
        "The size of `self.results` tells you the next handle's number. In `fetch`, split the text "
        "into lines, filter them and join them again.",
        '`handle = f"result-{len(self.results) + 1}"`, and return something like `f"{text[:100]}'
        '... Use fetch with {handle}."`. Keep each `line` for which `find in line`.',
    ],
)


@result_store.case("offloads only what is longer than the limit")
def _(t: Trial) -> None:
    longest = 400 if t.is_lesson else t.random.randint(250, 350)
    t.about(f"longest={longest}")
    store, text = t.answer(longest), Audit(t.seed, aisles=1).read_count_sheet(1)
    for short in ("", text[:longest]):
        t.expect(store.stash(short) == short, f"{len(short)} characters fit: return them as is.")
    preview = store.stash(text[: longest + 1])
    t.expect(isinstance(preview, str), f"Expected a string, but stash returned {preview!r}.")
    t.expect(len(preview) <= 200, f"stash returned {len(preview)} characters. The most is 200.")
    t.expect(text[:100] in preview, "The preview lacks the text's first 100 characters.")
    t.expect("result-1" in preview, f"The preview lacks its handle, result-1: {preview!r}")
    t.expect("fetch" in preview.lower(), f"Tell the model to use fetch for the rest: {preview!r}")


@result_store.case("gives back every result whole, as often as asked")
def _(t: Trial) -> None:
    audit, store = Audit(t.seed, aisles=2), t.answer()
    texts = [audit.read_count_sheet(1), audit.read_count_sheet(2), "x" * 5000]
    for number, text in enumerate(texts, 1):
        named = f"result-{number}" in store.stash(text)
        t.expect(named, f"Long result number {number} needs its own handle, result-{number}.")
    for number in (2, 1, 3, 1):
        whole = store.fetch(f"result-{number}") == texts[number - 1]
        t.expect(whole, f"result-{number} did not come back as it went in: offloaded data is lost.")
    text = f"{texts[0]}\n"
    store.stash(text)
    likely = "The text lost its last newline. `splitlines` drops that: return the text whole."
    t.expect(store.fetch("result-4") == text, likely)
    store.stash("Short.")
    likely = "Each long text takes the next handle, even a repeat, and a short one takes none."
    t.expect("result-5" in store.stash(text), f"Expected the handle result-5. {likely}")


@result_store.case("finds lines")
def _(t: Trial) -> None:
    store, text = t.answer(), Audit(t.seed, aisles=1).read_count_sheet(1)
    lines = [f"{t.random.randint(1, 99)} crates (wet)", "(wet) floor"]
    store.stash("\n".join([lines[0], text, "wet paint", "(WET)", lines[1]]))
    likely = "Return each line that contains `find`, exactly as it is written."
    t.equal(store.fetch("result-1", find="(wet)"), "\n".join(lines), "the lines found", likely)
    lines = ["  bay 1 is full ", "bay 10 is full", "  bay 1 is full "]
    store.stash("\n".join([text, *lines]))
    found = store.fetch("result-2", find="bay 1 ")
    likely = "Spaces count, in `find` and in the lines, and so does a line that is repeated."
    t.equal(found, "\n".join(lines[::2]), "the lines that contain 'bay 1 '", likely)
    found = store.fetch("result-2", find="zebra")
    none = isinstance(found, str) and not any(line in found for line in [text[:20], *lines])
    t.expect(none, f"No line contains 'zebra', so return none of them. You gave {found!r:.80}.")
    whole = store.fetch("result-2") == "\n".join([text, *lines])
    t.expect(whole, "After a `find`, the text no longer comes back whole. Leave it as it is.")


@result_store.case("refuses a handle that it never gave out")
def _(t: Trial) -> None:
    t.answer().stash("x" * 500)
    with t.raises(LookupError, "A new store holds no result-1, so fetch should raise LookupError."):
        t.answer().fetch("result-1")


@result_store.case("has a fetch that can be offered as a tool")
def _(t: Trial) -> None:
    fetch = t.answer().fetch
    t.expect(inspect.getdoc(fetch), "fetch has no docstring to tell the model what it is for.")
    typed = all(p.annotation in (str, "str") for p in inspect.signature(fetch).parameters.values())
    t.expect(typed, "Annotate each parameter of fetch as `str`: its schema needs the type.")


pick_tools = lab.exercise(
    "pick_tools",
    points=2,
    hints=[
        "The demo above has the call that you need. Its vectors come back in the order of `input`.",
        "Embed the task and all the tools' texts in one list. Score each tool against the task's "
        "vector, sort from high to low, and build a dict of the first `most`.",
        "After `wanted, *vectors = [item.embedding for item in response.data]`, pair names with "
        "vectors by `zip(tools, vectors)`, and sort on `-dot(wanted, vector)`.",
    ],
)


def picked(t: Trial, tools: dict[str, Any], task: str, most: int) -> list[str]:
    t.about(f"{len(tools)} tools, most={most}, {task!r}")
    model = t.model(policy)
    given = dict(t.random.sample(list(tools.items()), len(tools)))
    chosen = t.answer(model.client(), given, task, most)
    t.expect(given == tools, "You changed `tools`. Build a new registry.")
    t.expect(isinstance(chosen, dict), f"Expected a dict, but you returned {chosen!r:.200}.")
    wanted = min(most, len(tools))
    likely = "Send only the nearest." if len(chosen) > wanted else "Only `most` leaves a tool out."
    t.equal(len(chosen), wanted, "the number of tools", likely)
    t.expect(chosen.items() <= tools.items(), "Each name must keep its own function.")
    requests = len(model.embedding_requests)
    few = requests <= 2 and (requests or not most)
    t.expect(few, f"You made {requests} embeddings requests. Make one or two.")
    return list(chosen)


@pick_tools.case("finds the few that the task needs among 66")
def _(t: Trial) -> None:
    audit = Audit(t.seed, aisles=1)
    task, needed = audit.task, [FILE, READ]
    if not t.is_lesson:
        kind = t.random.choice(["forklift_booking", "customs_form", "visitor_pass"])
        task = f"See to the {kind.replace('_', ' ')}."
        needed = sorted(name for name in audit.tools if name.endswith(kind))
    likely = "The nearest have the highest dot product with the task."
    t.equal(sorted(picked(t, audit.tools, task, len(needed))), needed, "the tools", likely)


@pick_tools.case("reads names and docstrings, and puts the nearest first")
def _(t: Trial) -> None:
    def weigh_parcel() -> None:
        """Use the scales."""

    def franker() -> None:
        """Print postage labels."""

    def stationery() -> None:
        """Buy parcel tape, postage labels and pens."""

    tools: dict[str, Any] = {tool.__name__: tool for tool in (weigh_parcel, franker, stationery)}
    for task, most, nearest, part in [
        ("Weigh this parcel.", 1, ["weigh_parcel"], "name"),
        ("Print postage labels.", 5, ["franker", "stationery", "weigh_parcel"], "docstring"),
    ]:
        likely = f"Embed each tool's {part} too, and sort from the highest score down."
        t.equal(picked(t, tools, task, most), nearest, "the tools, in order", likely)


@pick_tools.case("reads a docstring to its end")
def _(t: Trial) -> None:
    def porter() -> None:
        """Ring the desk.

        Someone will unlock the loading gate.
        """

    def painter() -> None:
        """Paint the gate."""

    tools = {"porter": porter, "painter": painter}
    likely = "Embed the whole docstring. What this task needs is in its second paragraph."
    t.equal(picked(t, tools, "Unlock the loading gate.", 1), ["porter"], "the tools", likely)


@pick_tools.case("returns as many as it is asked for, however far they are")
def _(t: Trial) -> None:
    tools = dict(list(Audit(aisles=1).tools.items())[::3])
    picked(t, tools, "Water the plants.", len(tools))
    picked(t, dict(list(tools.items())[:2]), "Water the plants.", 0)


run_harness = lab.exercise(
    "run_harness",
    points=4,
    needs=[measure, split_history, compact, result_store, pick_tools],
    hints=[
        "Copy `run_agent`. The docstring's three points go before the loop, at the top of the "
        "loop and at the bottom of it.",
        "Make the store, then a registry of the picked tools and `store.fetch`, then the schemas. "
        "Assign what `compact` returns to `messages`. Append `choice.message.to_dict()`.",
        "For the results: `for call, result in zip(calls, answer_calls(tools, calls))`. Unless "
        '`call.function.name` is "fetch", set `result["content"] = store.stash(result["content"])`'
        ". Append the result either way.",
    ],
)


def run(t: Trial, model: MockModel, audit: Audit, *, crowd: bool = False, **settings: Any) -> Any:
    """Run the audit with the two tools that it needs or, in a `crowd`, with all of them."""
    tools = audit.tools if crowd else {name: audit.tools[name] for name in (READ, FILE)}
    t.about(", ".join(f"{name}={value!r}" for name, value in settings.items()))
    outcome = t.answer(model.client(), tools, audit.task, t.get("Settings")(**settings))
    t.expect(model.exchanges, "No request reached the model. Use the `client` that is passed in.")
    t.expect(turns_of(model), "No request offered any tools.")
    t.equal(type(outcome).__name__, "Outcome", "the type of what you return")
    t.equal(outcome.turns, len(turns_of(model)), "`turns`", "Count requests, but not summaries.")
    return outcome


def turns_of(model: MockModel) -> list[Conversation]:
    return [e.conversation for e in model.exchanges if e.conversation and e.conversation.tools]


@run_harness.case("offers the picked tools and fetch, and runs no others")
def _(t: Trial) -> None:
    audit, most = Audit(t.seed, aisles=1), t.random.randint(2, 3)
    few = [READ, FILE, "cancel_customs_form", "create_invoice", "find_invoice"]
    audit.tools = {name: audit.tools[name] for name in few}
    audit.task = "Read the count sheet, file the audit report and cancel the customs form."
    model = t.model(script(Call.of("create_invoice", details="Tea"), "Done."))
    run(t, model, audit, crowd=True, most_tools=most)
    for sent in turns_of(model):
        t.expect(sent.offers("fetch"), "fetch is not on offer, so offloaded data is out of reach.")
        t.equal(len(sent.tools), most + 1, "the number of tools sent", "Pick, then add fetch.")
    ran = audit.tools["find_invoice"](text="Tea")
    t.expect(not ran, "A tool that was not picked ran. Run calls on the picked registry.")
    t.expect(len(model.embedding_requests) <= 2, "Pick the tools once, before the loop.")


@run_harness.case("offloads long results, but not what fetch returns")
def _(t: Trial) -> None:
    audit = Audit(t.seed, aisles=2)
    sheet = audit.read_count_sheet(1)
    both = Reply(calls=[Call.of("fetch", handle="result-1"), Call.of(READ, aisle=2)])
    model = t.model(script(Call.of(READ, aisle=1), both, "Done."))
    run(t, model, audit, budget=5000)
    results = [step.result for step in turns_of(model)[-1].steps]
    t.equal(len(results), 3, "the number of results in the last request")
    t.expect(len(results[0]) <= 200, "A whole sheet went into the context. Pass it through stash.")
    t.expect(results[1] == sheet, "Send what fetch returns whole, and from the same store.")
    t.expect(len(results[2]) <= 200, "Only fetch is exempt from stash: decide call by call.")


@run_harness.case("offloads a long error too, and the result of any other tool")
def _(t: Trial) -> None:
    def fetch_page() -> str:
        """Read the news."""
        return "No news. " * 60

    def weigh() -> str:
        """Use the scales."""
        raise OSError("The scales are stuck. " * 30)

    audit = Audit(t.seed, aisles=1)
    audit.tools = {"fetch_page": fetch_page, "weigh": weigh}
    model = t.model(script(Reply("One moment.", [*map(Call.of, audit.tools)]), "Done."))
    run(t, model, audit, crowd=True, budget=5000)
    sent = turns_of(model)[-1]
    t.equal(len(sent.steps), 2, "the number of results in the last request")
    for step in sent.steps:
        whole = f"What {step.call.name} gave went into the context whole: {step.result!r:.50}..."
        t.expect(len(step.result) <= 200, f'{whole} Only the tool named "fetch" is exempt.')
    t.expect("One moment." in sent.text, "The text beside the calls is lost. Keep the whole reply.")


@run_harness.case("compacts when over the budget, and not before")
def _(t: Trial) -> None:
    roomy, audit = t.model(policy), Audit(t.seed, aisles=3)
    run(t, roomy, audit, longest=5000, budget=5000, max_turns=3)
    t.equal(len(roomy.exchanges), 3, "the number of requests", "Use `budget` and `max_turns`.")
    sheet = turns_of(roomy)[1].steps[0].result
    t.expect(len(sheet) > 200, "A sheet shorter than `longest` was offloaded. Give the store that.")
    third = roomy.exchanges[2].request
    size = sum(t.get("measure")(third["messages"], third["tools"]).values())
    # One token over the budget with the lesson's numbers, and exactly on it with any others.
    budget, summary, cap = (size - 1, 3, 3) if t.is_lesson else (size, 4, 5)
    model, instruction = t.model(policy), f"Summarise in {t.random.randint(50, 90)} words."
    run(
        t, model, audit, longest=5000, budget=budget, keep=2, instruction=instruction, max_turns=cap
    )
    summaries = [n for n, e in enumerate(model.exchanges, 1) if not e.request.get("tools")]
    likely = f"Turn 3 measures {size} with its schemas. Compact above the budget, by `keep`."
    t.equal(summaries[:1], [summary], "the first summary's request number", likely)
    asked, after = (e.request["messages"] for e in model.exchanges[summary - 1 :][:2])
    t.expect(instruction in str(asked), "Pass `settings.instruction` to compact.")
    t.equal(len(after), 5, "the messages in the next turn", "Send what compact returns.")
    likely = "Go on from the compacted history, or every later turn needs a summary of its own."
    t.equal(summaries, [summary], "the numbers of the requests for a summary", likely)


@run_harness.case("finishes an audit that does not fit the window")
def _(t: Trial) -> None:
    audit = Audit(t.seed, aisles=3)
    model = t.model(policy, context_window=1100, quirks=[Quirk.SEVERAL_CALLS])
    outcome = run(t, model, audit, budget=300, keep=2)
    t.equal(audit.reports, [audit.mismatched], "the reports filed")
    reply = model.exchanges[-1].reply
    t.equal((outcome.reason, outcome.answer), ("answered", reply and reply.text), "the outcome")


@run_harness.case("keeps the system message and the outcomes of run_agent")
def _(t: Trial) -> None:
    audit, cap = Audit(t.seed, aisles=1), t.random.randint(2, 3)
    model = t.model(lambda conversation: Reply("One moment.", [Call.of(READ, aisle=1)]))
    outcome = run(t, model, audit, max_turns=cap)
    t.equal((outcome.reason, outcome.turns), ("turn_cap", cap), "the reason and the turns")
    model = t.model(script(Reply(calls=[Call.of(FILE, skus="")], truncated=True), "Done."))
    t.equal(run(t, model, audit).reason, "cut_off", "the reason", "Look at `finish_reason`.")
    t.expect(not audit.reports, "You ran a call from a reply that was cut off.")
    model, tools = t.model(script("Hello.")), {READ: audit.read_count_sheet}
    outcome = t.answer(model.client(), tools, "Hi.", t.get("Settings")(max_turns=1), "Be brief.")
    t.equal(outcome.reason, "answered", "the reason", "An answer on the last turn is an answer.")
    opening = [(message.role, message.text) for message in turns_of(model)[0].messages]
    t.equal(opening, [("system", "Be brief."), ("user", "Hi.")], "the first messages")
