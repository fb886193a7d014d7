"""The checks and hints of lab 09."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import openai

from autograder import Lab, Trial
from course.worlds.specification.policy import policy as writer
from course.worlds.specification.world import project
from course.worlds.warehouse.policy import policy as clerk
from course.worlds.warehouse.world import Warehouse
from mock_llm import Call, Fault, MockModel, Reply, script

lab = Lab("09-human-review")
check, hint = lab.check, lab.hint


def drafted(ids: Sequence[str]) -> str:
    return "\n".join(f"FS-{n:03} [{key}]: The system shall." for n, key in enumerate(ids, 1))


trace_matrix = lab.exercise(
    "trace_matrix",
    points=2,
    hints=[
        "Find the items first, and what each one cites. Then make a row for each requirement.",
        "For each line that starts in the right way, take the text up to the first `]`, split it "
        "at the commas and strip the pieces.",
        r'`re.match(r"(FS-\d+) \[(.*?)\]", line)` gives the id and the citations. Test a '
        "requirement against the list of pieces, not against the text.",
    ],
)


def expect_matrix(t: Trial, draft: str, rows: Mapping[str, list[str]], likely: str) -> None:
    matrix = t.answer(dict.fromkeys(rows, "A need."), draft)
    t.equal(matrix, rows, "the matrix", f"{likely}\n\nThe draft:\n{draft}")


@trace_matrix.case("has a row for every requirement")
def _(t: Trial) -> None:
    a, b, c, *_ = project(t.seed)
    rows = {a: ["FS-002"], b: [], c: ["FS-001"]}
    expect_matrix(t, drafted([c, a]), rows, "A requirement with no item gets an empty list.")
    expect_matrix(t, "", {a: []}, "An empty draft covers nothing.")


@trace_matrix.case("reads several citations, and several items")
def _(t: Trial) -> None:
    a, b, c, d, *_ = project(t.seed)
    rows = {a: ["FS-001"], b: ["FS-001"], c: ["FS-002"], d: ["FS-002"]}
    likely = "Split at the commas, and strip each id."
    expect_matrix(t, drafted([f"{a}, {b}", f" {c},{d} "]), rows, likely)
    items = ["FS-002", "FS-003", "FS-001"]
    draft = "\n\n".join(f"{item} [{a}]: The system shall." for item in items)
    expect_matrix(t, draft, {a: items}, "List every item that cites it, in the draft's order.")
    likely = "An item's id may have any number of digits. Keep it as it is written."
    draft = f"FS-7 [{a}]: One.\nFS-0012 [{b}]: Two."
    expect_matrix(t, draft, {a: ["FS-7"], b: ["FS-0012"]}, likely)


@trace_matrix.case("does not trust the model's claim, or any other mention")
def _(t: Trial) -> None:
    a, b, *_ = project(t.seed)
    for mention in (f"\nCoverage is complete: {a}, {b}.", f" See [{b}].", f"\nCut: FS-002 [{b}]"):
        likely = "Only the first brackets of a line that starts with an item's id count."
        expect_matrix(t, drafted([a]) + mention, {a: ["FS-001"], b: []}, likely)
    for line in (f"FS-TBD [{b}]: To follow.", f"FS-002 [{b}"):
        likely = "An item's id ends in digits, and its brackets close."
        expect_matrix(t, f"{drafted([a])}\n{line}", {a: ["FS-001"], b: []}, likely)


@trace_matrix.case("matches whole ids only")
def _(t: Trial) -> None:
    key = list(project(t.seed))[3]
    likely = f"{key}1 is not {key}, and an id that is not a requirement gets no row."
    expect_matrix(t, drafted([f"{key}1", f"N{key}", f"{key}.1"]), {key: []}, likely)
    rows = {"4.2": ["FS-001"], "Login_b": ["FS-002"], key: []}
    likely = "An id may have any form. It must match exactly, capitals and all."
    expect_matrix(t, drafted(["4.2", "Login_b", key.lower(), "4-2"]), rows, likely)


cover = lab.exercise(
    "cover",
    points=3,
    needs=[trace_matrix],
    hints=[
        "A gap is a row of the matrix with no items. When do you need to know the gaps?",
        "Look for gaps before each request, and once more after the last.",
        "In `for _ in range(max_requests)`: find the gaps, leave if there are none, and otherwise "
        "replace `draft` with what `ask_writer` returns. Find them again for what you return.",
    ],
)


def writing(t: Trial, *drafts: str) -> MockModel:
    """A model that gives these drafts in turn, and then the last for ever."""
    model: MockModel = t.model(lambda _: Reply(drafts[min(len(model.exchanges), len(drafts) - 1)]))
    return model


def briefs(model: MockModel) -> list[Any]:
    return [json.loads(each.request["messages"][-1]["content"]) for each in model.exchanges]


def last_draft(model: MockModel) -> str:
    reply = model.exchanges[-1].reply if model.exchanges else None
    return reply.text or "" if reply else ""


@cover.case("finds the gap behind a claim of coverage, and has it filled")
def _(t: Trial) -> None:
    model = t.model(writer)
    result = t.answer(model.client(), project(t.seed))
    likely = "The first draft has a gap, whatever it claims. The second has none."
    t.equal(len(model.exchanges), 2, "the number of requests", likely)
    t.equal(result, (last_draft(model), []), "what you return")


@cover.case("checks everything again after a revision")
def _(t: Trial) -> None:
    requirements = project(t.seed)
    ids = list(requirements)
    drafts = ["", drafted(ids[:-2]), drafted(ids[1:]), drafted(ids)]
    model = writing(t, *drafts[1:])
    result = t.answer(model.client(), requirements)
    likely = f"The second draft filled the gaps but lost {ids[0]}. Trace every draft in full."
    t.equal(
        [b["missing"] for b in briefs(model)], [ids, ids[-2:], ids[:1]], "each `missing`", likely
    )
    t.equal([b["draft"] for b in briefs(model)], drafts[:3], "each `draft`", "Send the latest.")
    t.equal([b["requirements"] for b in briefs(model)], [requirements] * 3, "each `requirements`")
    t.equal(result, (drafts[-1], []), "what you return")


@cover.case("starts from the draft that it is given")
def _(t: Trial) -> None:
    requirements = project(t.seed)
    ids, model = list(requirements), t.model(writer)
    t.equal(t.answer(model.client(), requirements, drafted(ids)), (drafted(ids), []), "the result")
    t.expect(not model.exchanges, "That draft had no gap, so it needed no request.")
    t.answer(model.client(), requirements, drafted(ids[1:]))
    t.equal([b["missing"] for b in briefs(model)], [ids[:1]], "each `missing`")


@cover.case("stops at the cap, and reports the gaps of the last draft")
def _(t: Trial) -> None:
    requirements = dict(reversed(project(t.seed).items()))
    cap = 2 if t.is_lesson else t.random.choice([1, 3, 5])
    ids = list(requirements)
    for last, missing in ((ids[2:], ids[:2]), (ids, [])):
        model = writing(t, *[drafted(ids[:1])] * (cap - 1), drafted(last))
        result = t.answer(model.client(), requirements, max_requests=cap)
        t.equal(len(model.exchanges), cap, "the number of requests", f"max_requests was {cap}.")
        likely = "Trace the last draft too, and keep the order of `requirements`."
        t.equal(result, (drafted(last), missing), "what you return", likely)
    for cap, likely in (
        (3, "A draft that comes back unchanged still has its gap, so ask again."),
        (0, "Look at the cap before each request, even the first."),
    ):
        t.about(f"max_requests={cap}, and a model that changes nothing")
        model = writing(t, drafted(ids[1:]))
        result = t.answer(model.client(), requirements, drafted(ids[1:]), max_requests=cap)
        t.equal(len(model.exchanges), cap, "the number of requests", likely)
        t.equal(result, (drafted(ids[1:]), ids[:1]), "what you return")


resume_review = lab.exercise(
    "resume_review",
    points=3,
    needs=[trace_matrix, cover],
    hints=[
        "Deal first with the cases that need no request. What is left is a decision with comments.",
        'Copy the requirements with `dict(...)`. `f"RC-{number:03}"` writes an id: count up from 1 '
        "until you reach one that is not in the copy.",
        "Once the comments are in, `cover(client, requirements, review.draft)` gives the new draft "
        "and its gaps. Build a new Review from those, with the old draft as `previous`.",
    ],
)


def remarks(t: Trial) -> tuple[str, str]:
    minutes, months = (15, 12) if t.is_lesson else t.random.sample(range(20, 90), 2)
    return (
        f"Lock an account for {minutes} minutes after 5 failed log-in attempts.",
        f"Keep audit log entries for at least {months} months.",
    )


def paused(t: Trial, status: str = "waiting", earlier: Mapping[str, str] | None = None) -> Any:
    requirements = {**project(t.seed), **(earlier or {})}
    return t.get("Review")(status, requirements, drafted(list(requirements)), "An older draft.")


def expect_review(t: Trial, actual: Any, expected: Any, likely: str, when: str = "") -> None:
    """Field by field, since a whole review is too long for a message to show the difference."""
    t.equal(type(actual).__name__, "Review", f"the type of what you return{when}")
    for field in ("status", "previous", "draft", "requirements"):
        what = f"the review's `{field}`{when}"
        t.equal(getattr(actual, field), getattr(expected, field), what, likely)


@resume_review.case("approves exactly the draft that was read")
def _(t: Trial) -> None:
    model = t.model(writer)
    after = t.answer(model.client(), paused(t), t.get("Decision")(approved=True))
    expect_review(t, after, paused(t, "approved"), "Only the status changes.")
    t.expect(not model.exchanges, "An approval needs no request.")


@resume_review.case("does not take no answer for a yes")
def _(t: Trial) -> None:
    for decision in (None, t.get("Decision")()):
        model = t.model(writer)
        after = t.answer(model.client(), paused(t), decision)
        expect_review(t, after, paused(t), "Nobody said yes.", f" after {decision}")
        t.expect(not model.exchanges, "With no comments there is nothing to ask the model.")


@resume_review.case("has every comment covered, loses nothing, and waits again")
def _(t: Trial) -> None:
    for approved in (False, True):
        review, model, (one, two) = paused(t), t.model(writer), remarks(t)
        after = t.answer(model.client(), review, t.get("Decision")(approved, (one, two)))
        changed = "You changed the review that was passed in. Copy its requirements."
        t.expect(review == paused(t), changed)
        t.equal(after.status, "waiting", "the status", "Nobody has read the new draft yet.")
        wanted = {**project(t.seed), "RC-001": one, "RC-002": two}
        t.equal(after.requirements, wanted, "the requirements", "Every comment becomes one.")
        lost = [key for key in wanted if f"[{key}]" not in after.draft]
        t.expect(not lost, f"The new draft has no item for {lost}. Use `cover`, which rechecks.")
        t.equal(
            briefs(model)[0]["draft"], review.draft, "the draft sent", "Revise: do not restart."
        )
        t.equal(after.previous, review.draft, "`previous`")


@resume_review.case("keeps the comments of earlier rounds")
def _(t: Trial) -> None:
    earlier, (one, two) = {"RC-001": "Show the date.", "RC-003": "Show the time."}, remarks(t)
    decision = t.get("Decision")(comments=(one, two))
    after = t.answer(t.model(writer).client(), paused(t, earlier=earlier), decision)
    comments = {key: text for key, text in after.requirements.items() if key.startswith("RC-")}
    wanted = {**earlier, "RC-002": one, "RC-004": two}
    t.equal(comments, wanted, "the comments", "Give each the first id that is not in use.")
    review, decision = paused(t, earlier={"RC-001": one}), t.get("Decision")(False, (one, two, two))
    after = t.answer(t.model(writer).client(), review, decision)
    comments = {key: text for key, text in after.requirements.items() if key.startswith("RC-")}
    wanted = {"RC-001": one, "RC-002": one, "RC-003": two, "RC-004": two}
    t.equal(comments, wanted, "the comments", "Add every comment, even one that was made before.")


@resume_review.case("says so when the model will not cover a comment")
def _(t: Trial) -> None:
    model, decision = writing(t, paused(t).draft), t.get("Decision")(comments=remarks(t))
    after = t.answer(model.client(), paused(t), decision)
    t.equal(after.status, "incomplete", "the status", "`cover` reported gaps.")


@resume_review.case("leaves a review that is not waiting alone")
def _(t: Trial) -> None:
    likely, decide = "Only a waiting review can be resumed.", t.get("Decision")
    decisions = {"a yes": decide(True), "comments": decide(False, remarks(t)), "no answer": None}
    for status in ("incomplete", "approved"):
        for what, decision in decisions.items():
            t.about(f"the review is {status}, and gets {what}")
            model = t.model(writer)
            after = t.answer(model.client(), paused(t, status), decision)
            expect_review(t, after, paused(t, status), likely)
            t.equal(len(model.exchanges), 0, "the number of requests", likely)


run_review = lab.exercise(
    "run_review",
    points=2,
    needs=[trace_matrix, cover, resume_review],
    hints=[
        "`start_review` and `resume_review` do the work. This function only decides when to stop.",
        "Look at the status before you ask the reviewer, and put a `try` round the asking.",
        'In `for _ in range(max_rounds)`: leave unless the status is "waiting"; ask; leave on None '
        "or TimeoutError; and otherwise replace the review with the resumed one.",
    ],
)


def reviewed(
    t: Trial, model: MockModel, answers: Sequence[object], status: str, likely: str, **options: int
) -> tuple[Any, list[Any]]:
    """The reviewer must be asked once for each of these answers. Return what they were shown."""
    shown: list[Any] = []

    def reviewer(review: Any) -> object:
        t.expect(len(shown) < len(answers), f"You asked the reviewer once too often. {likely}")
        shown.append(review)
        if isinstance(answer := answers[len(shown) - 1], Exception):
            raise answer
        return answer

    review = t.answer(model.client(), project(t.seed), reviewer, **options)
    t.equal(len(shown), len(answers), "the number of rounds", likely)
    t.equal(review.status, status, "the status", likely)
    t.equal(review.draft, last_draft(model), "the draft", "Return the latest review.")
    return review, shown


@run_review.case("goes through a round of comments to approval")
def _(t: Trial) -> None:
    decision, comments = t.get("Decision"), remarks(t)
    answers = [decision(comments=comments), decision(approved=True)]
    for rounds in (2, 3):
        likely = "They comment, then approve, and that ends it."
        review, shown = reviewed(t, t.model(writer), answers, "approved", likely, max_rounds=rounds)
        t.equal(shown[-1].draft, review.draft, "the last draft shown", "Show the latest review.")
        t.expect(all(text[1:] in review.draft for text in comments), "A comment was dropped.")


@run_review.case("does not take no answer for a yes")
def _(t: Trial) -> None:
    for silence in (None, TimeoutError()):
        reviewed(t, t.model(writer), [silence], "waiting", "With no answer, stop and keep waiting.")


@run_review.case("takes neither an empty decision nor a bug for silence")
def _(t: Trial) -> None:
    answers = [t.get("Decision")(), t.get("Decision")(approved=True)]
    likely = "An empty Decision changes nothing, but it is an answer: go on to the next round."
    reviewed(t, t.model(writer), answers, "approved", likely)

    def broken(review: object) -> None:
        raise kind

    draft = drafted(list(project(t.seed)))
    for kind in (ZeroDivisionError, ValueError, ConnectionError):
        with t.raises(kind, f"You hid the reviewer's {kind.__name__}. Catch only TimeoutError."):
            t.answer(writing(t, draft).client(), project(t.seed), broken)
    model = t.model(script(draft), faults={2: Fault.quota()})
    comment = t.get("Decision")(comments=remarks(t))
    likely = "The request for a revision failed, and you hid its error. Let it through."
    with t.raises(openai.RateLimitError, likely):
        t.answer(model.client(), project(t.seed), lambda review: comment)


@run_review.case("does not approve when the rounds run out")
def _(t: Trial) -> None:
    rounds = 2 if t.is_lesson else t.random.choice([1, 4])
    answers = [t.get("Decision")(comments=(f"Show page {n}.",)) for n in range(rounds)]
    likely = f"max_rounds was {rounds}, and nobody approved."
    review, _ = reviewed(t, t.model(writer), answers, "waiting", likely, max_rounds=rounds)
    t.expect(f"page {rounds - 1}." in review.draft, "The last round's comment was dropped.")
    reviewed(t, t.model(writer), [], "waiting", "max_rounds was 0.", max_rounds=0)


@run_review.case("shows nobody an incomplete draft")
def _(t: Trial) -> None:
    ids, likely = list(project(t.seed)), "A draft with a gap is not for a person to read."
    reviewed(t, writing(t, drafted(ids[1:])), [], "incomplete", likely)
    comment = t.get("Decision")(comments=remarks(t))
    reviewed(t, writing(t, drafted(ids)), [comment], "incomplete", likely)


gate = lab.exercise(
    "gate",
    points=3,
    hints=[
        "Work out `ticket(call)` once, then follow the docstring from top to bottom.",
        "`decisions.get(key)` is True, False or None, and each means something different.",
        "Only True reaches the last step, which assigns to `ledger[key]` twice: UNCERTAIN, and "
        "then what `dispatch(tools, name, arguments)` returns.",
    ],
)
ORDER = "create_restock_order"
COSTLY = frozenset({ORDER})


def as_dict(call_id: str, name: str, **arguments: object) -> dict[str, Any]:
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": call_id, "type": "function", "function": function}


def an_order(t: Trial) -> tuple[Warehouse, dict[str, Any], str]:
    warehouse = Warehouse(t.seed)
    item = warehouse.items[0]
    call = as_dict("call_1", ORDER, sku=item.sku, quantity=item.shortfall)
    return warehouse, call, t.get("ticket")(call)


def expect_orders(t: Trial, warehouse: Warehouse, quantities: list[int], likely: str) -> None:
    t.equal([order.quantity for order in warehouse.orders], quantities, "the orders", likely)


@gate.case("runs a tool that is not costly, without asking")
def _(t: Trial) -> None:
    (warehouse, call, key), ledger = an_order(t), dict[str, str]()
    for number in (1, 2):
        result = t.answer(warehouse.tools, call, {"get_stock"}, {}, ledger)
        t.expect(
            f"RO-{number}" in str(result), f"This tool is not in `costly`, but got {result!r}."
        )
    t.equal(ledger, {}, "the ledger", "Only costly calls are entered.")
    likely = "Look at `costly` first. Decisions and the ledger are for costly calls only."
    for number, (decisions, entries) in enumerate([({key: False}, {}), ({}, {key: "Old."})], 3):
        result = t.answer(warehouse.tools, call, {"get_stock"}, decisions, entries)
        t.expect(
            f"RO-{number}" in str(result),
            f"Expected the tool to run, but got {result!r}.\n{likely}",
        )


@gate.case("waits when there is no answer, and reports a refusal")
def _(t: Trial) -> None:
    (warehouse, call, key), ledger = an_order(t), dict[str, str]()
    for decisions, wanted in (({}, None), ({key: None}, None), ({key: False}, t.get("DECLINED"))):
        t.about(f"the decision is {decisions.get(key, 'missing')}")
        result = t.answer(warehouse.tools, call, COSTLY, decisions, ledger)
        expect_orders(t, warehouse, [], "You acted without approval. Only True is a yes.")
        likely = (
            "False is a refusal. Only a decision that is missing or None has to wait."
            if wanted
            else "No answer is neither a yes nor a no."
        )
        t.equal(result, wanted, "what you return", likely)
        t.equal(ledger, {}, "the ledger", "Nothing has been done, so there is nothing to enter.")


@gate.case("ties an approval to one call and its exact arguments")
def _(t: Trial) -> None:
    warehouse, call, key = an_order(t)
    bigger = as_dict("call_1", ORDER, sku=warehouse.items[0].sku, quantity=9000)
    for other in (bigger, {**call, "id": "call_2"}):
        result = t.answer(warehouse.tools, other, COSTLY, {key: True}, {})
        expect_orders(t, warehouse, [], "The approval was for another call. Look up its ticket.")
        t.equal(result, None, "what you return", "Nobody has decided on this call.")


@gate.case("runs an approved call once, however often it comes")
def _(t: Trial) -> None:
    (warehouse, call, key), ledger = an_order(t), dict[str, str]()
    for decisions in ({key: True}, {key: True}, {key: False}, {}):
        result = t.answer(warehouse.tools, call, COSTLY, decisions, ledger)
        expect_orders(t, warehouse, [warehouse.items[0].shortfall], "One yes is one order.")
        t.expect(
            "RO-1" in str(result),
            f"Expected the order's result, but got {result!r}.\n"
            "Once a call has run, return its entry in the ledger, whatever the decision is now.",
        )
        t.equal(ledger, {key: result}, "the ledger")
    result = t.answer(warehouse.tools, call, COSTLY, {key: True}, {key: ""})
    t.equal(result, "", "what you return for an entry that is empty", "It is still an entry.")


class Crash(BaseException):
    """The process dies."""


@gate.case("does not act twice after a crash or an error")
def _(t: Trial) -> None:
    (warehouse, call, key), ledger = an_order(t), dict[str, str]()

    def order_and_die(sku: str, quantity: int) -> None:
        warehouse.create_restock_order(sku, quantity)
        raise Crash

    with contextlib.suppress(Crash):
        t.answer({ORDER: order_and_die}, call, COSTLY, {key: True}, ledger)
    result = t.answer(warehouse.tools, call, COSTLY, {key: True}, ledger)
    likely = "The process died just after ordering. Write in the ledger before you act."
    expect_orders(t, warehouse, [warehouse.items[0].shortfall], likely)
    t.equal(result, t.get("UNCERTAIN"), "what you return", likely)

    def order_and_fail(sku: str, quantity: int) -> None:
        warehouse.create_restock_order(sku, quantity)
        raise TimeoutError("No receipt came.")

    warehouse, ledger = Warehouse(t.seed), {}
    likely = "The tool failed just after ordering. An error is a result too: keep it in the ledger."
    for _ in range(2):
        result = t.answer({ORDER: order_and_fail}, call, COSTLY, {key: True}, ledger)
        expect_orders(t, warehouse, [warehouse.items[0].shortfall], likely)
        t.expect(
            "No receipt" in str(result), f"Expected the tool's error, but got {result!r}.\n{likely}"
        )


resume_run = lab.exercise(
    "resume_run",
    points=4,
    needs=[gate],
    hints=[
        "Load the messages, and keep nothing else: all that you need to know is in them.",
        "In `while True`: first a `for` over `unanswered(messages)`, then the tests for an answer "
        "and for the cap, and only then a request. Every exit returns `json.dumps(messages)`.",
        "Once all calls are answered, the last message is an assistant's only if it is the answer. "
        'The turns so far are the messages whose role is "assistant".',
    ],
)


class Desk:
    """A warehouse, a model and a ledger, which last from one resumption to the next."""

    def __init__(self, t: Trial, model: MockModel) -> None:
        self.t, self.model, self.warehouse = t, model, Warehouse(t.seed)
        self.item = self.warehouse.items[0]
        self.start: str = t.get("new_run")(f"Restock {self.item.sku} up to its reorder point.")
        self.ledger: dict[str, str] = {}

    def resume(
        self, saved: str, decisions: object, status: str, orders: list[int], **options: int
    ) -> str:
        t, client, tools = self.t, self.model.client(), self.warehouse.tools
        got, after = t.answer(client, tools, saved, COSTLY, decisions, self.ledger, **options)
        likely = "Every call goes through `gate`, with the decisions and the ledger passed in."
        expect_orders(t, self.warehouse, orders, likely)
        likely = "Test for each status in the docstring's order."
        if status == "turn_cap":
            likely += " The cap is reached at `max_turns` replies, old ones included."
        t.equal(got, status, "the status", likely)
        t.expect(isinstance(after, str), f"Return the history as JSON text, not {type(after)}.")
        before = json.loads(saved)
        t.equal(json.loads(after)[: len(before)], before, "the start of the history", "Only add.")
        return str(after)

    def decide(self, saved: str, approved: bool) -> dict[str, bool]:
        waiting = self.t.get("unanswered")(json.loads(saved))
        self.t.expect(waiting, "The saved history should end with the call that is waiting.")
        return {self.t.get("ticket")(waiting[0]): approved}

    def expect_requests(self, number: int, likely: str) -> None:
        self.t.equal(len(self.model.exchanges), number, "the number of requests", likely)


@resume_run.case("pauses before the order, and places it once it is approved")
def _(t: Trial) -> None:
    desk = Desk(t, t.model(clerk))
    saved = desk.resume(desk.start, {}, "waiting", [])
    saved = desk.resume(saved, {}, "waiting", [])
    done = desk.resume(saved, desk.decide(saved, True), "answered", [desk.item.shortfall])
    desk.expect_requests(3, "On resuming, run the saved call. Do not ask the model for it again.")
    t.equal(json.loads(done)[-1].get("content"), last_draft(desk.model), "the last message")
    desk.resume(done, {}, "answered", [desk.item.shortfall])
    desk.expect_requests(3, "A run that has been answered needs no more requests.")


@resume_run.case("does not act twice when one pause is resumed twice")
def _(t: Trial) -> None:
    desk = Desk(t, t.model(clerk))
    saved = desk.resume(desk.start, {}, "waiting", [])
    for _ in range(2):
        desk.resume(saved, desk.decide(saved, True), "answered", [desk.item.shortfall])


@resume_run.case("pauses in the middle of a turn, and tells the model of a refusal")
def _(t: Trial) -> None:
    sku = Warehouse(t.seed).items[0].sku
    look, orders = (
        Call.of("get_stock", sku=sku),
        [Call.of(ORDER, sku=sku, quantity=n) for n in (4, 9)],
    )
    desk = Desk(t, t.model(script(Reply("Ordering.", [look, *orders, look]), "Done.")))
    saved = desk.start
    for results, placed in ((1, []), (2, [4])):
        saved = desk.resume(saved, desk.decide(saved, True) if placed else {}, "waiting", placed)
        held = sum(message["role"] == "tool" for message in json.loads(saved))
        t.equal(held, results, "the number of results", "Keep those so far, and run no later call.")
    done = desk.resume(saved, desk.decide(saved, False), "answered", [4])
    t.equal(json.loads(done)[-3].get("content"), t.get("DECLINED"), "the refused call's result")
    likely = "Add the whole reply to the history: its text as well as its calls."
    t.equal(json.loads(done)[2].get("content"), "Ordering.", "the first reply's text", likely)


@resume_run.case("takes an empty result for a result, and an empty reply for an answer")
def _(t: Trial) -> None:
    def ping() -> str:
        """Return nothing."""
        return ""

    client, saved = t.model(script(Call.of("ping"), "Done.")).client(), t.get("new_run")("Ping.")
    status, _ = t.answer(client, {"ping": ping}, saved, COSTLY, {}, {})
    t.equal(status, "answered", "the status", 'Only None means wait. "" is a result.')
    desk = Desk(t, t.model(script("", "Done.")))
    desk.resume(desk.start, {}, "answered", [])
    desk.expect_requests(1, "A reply with no calls is the answer, even if it has no text.")


@resume_run.case("counts turns across a pause")
def _(t: Trial) -> None:
    for cap, status, requests in ((1, "turn_cap", 2), (2, "turn_cap", 2), (3, "answered", 3)):
        t.about(f"paused on turn 2, and resumed with max_turns={cap}")
        desk = Desk(t, t.model(clerk))
        saved = desk.resume(desk.start, {}, "waiting", [], max_turns=2)
        desk.resume(saved, desk.decide(saved, True), status, [desk.item.shortfall], max_turns=cap)
        desk.expect_requests(requests, "Count the assistant messages in the history.")
    t.about("max_turns=0")
    desk = Desk(t, t.model(clerk))
    desk.resume(desk.start, {}, "turn_cap", [], max_turns=0)
    desk.expect_requests(0, "Look at the cap before each request, even the first.")


@resume_run.case("does not save a reply that was cut off")
def _(t: Trial) -> None:
    desk = Desk(t, t.model(script(Reply("I have ord", truncated=True))))
    saved = desk.resume(desk.start, {}, "cut_off", [])
    t.equal(json.loads(saved), json.loads(desk.start), "the history", "Leave that reply out.")
