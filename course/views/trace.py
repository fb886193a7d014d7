"""A run, turn by turn."""

from markupsafe import Markup

from autograder.transcript import Turn, clip, transcript, turns
from course.views.markup import badge, block, card, count, ends, fold, join, muted, table, tag
from course.views.messages import conversation, message_card
from course.views.output import show, stepper
from course.views.overview import Overview, status_badge
from course.views.runs import NO_REQUESTS, Run, exchanges_of
from mock_llm import Exchange, Message, Reply, Tool

_MOST_MESSAGES = 24
_MOST_STATIC_TURNS = 12


def show_trace(run: Run) -> None:
    """Show a `MockModel`'s requests so far, or a list of its exchanges, one turn at a time."""
    exchanges = exchanges_of(run)
    if not exchanges:
        show(muted(NO_REQUESTS), text=NO_REQUESTS)
        return
    story = turns(exchanges)
    overview = Overview(story)
    widget = stepper(
        len(story), lambda index: _detail(story[index], live=True), above=overview.draw, noun="Turn"
    )
    first, _, last = ends(story, _MOST_STATIC_TURNS)
    folds = (
        fold(f"Turn {turn.number} in full", _detail(turn, live=False)) for turn in (*first, *last)
    )
    show(join(overview.draw(), *folds), text=transcript(exchanges), widget=widget)


def _heading(title: str, *facts: str) -> Markup:
    return tag("div", tag("b", title), " ", muted(" · ".join(facts)), css="ll-heading")


def _detail(turn: Turn, *, live: bool) -> Markup:
    reply = turn.exchange.reply
    if reply is None:
        return join(_request(turn, live=live), _failure(turn.exchange))
    return join(_request(turn, live=live), _reply(turn.exchange, reply), _results(turn, reply))


def _request(turn: Turn, *, live: bool) -> Markup:
    """A static page holds many turns at once, so it does not repeat what each one sends again."""
    sent, usage = turn.exchange.conversation, turn.exchange.usage
    if sent is None:
        title = _heading("Sent to the model", "a request that it could not read")
        return join(title, card("Request", block(str(turn.exchange.request), code=True)))
    facts = [count(len(sent.messages), "message")]
    if usage.prompt_tokens:
        facts.append(count(usage.prompt_tokens, "token"))
    if usage.cached_tokens:
        facts.append(f"{usage.cached_tokens:,} cached")
    parts = [_heading("Sent to the model", *facts)]
    if sent.tools and (live or turn.number == 1):
        parts.append(_tools(sent.tools))
    if old := sent.messages[: len(sent.messages) - len(turn.new_messages)]:
        again = f"{count(len(old), 'earlier message')}, sent again"
        parts.append(fold(again, conversation(old, _MOST_MESSAGES)) if live else muted(again))
    return join(*parts, conversation(turn.new_messages, _MOST_MESSAGES, mark=badge("new")))


def _tools(tools: tuple[Tool, ...]) -> Markup:
    names = clip(", ".join(tool.name for tool in tools), 80)
    rows = ([tag("code", _signature(tool)), clip(tool.description, 300)] for tool in tools)
    return fold(
        f"{count(len(tools), 'tool')} on offer: {names}", table(["Tool", "Description"], rows)
    )


def _signature(tool: Tool) -> str:
    return f"{tool.name}({', '.join(tool.parameters.get('properties') or ())})"


def _failure(exchange: Exchange) -> Markup:
    why = card(status_badge(exchange.status), block(exchange.error or ""), tone="bad")
    return join(_heading("The model did not reply"), why)


def _reply(exchange: Exchange, reply: Reply) -> Markup:
    tokens = count(exchange.usage.completion_tokens, "token")
    reason = tag("div", muted("The mock's reason: "), tag("i", reply.reason), css="ll-reason")
    return join(
        _heading("The model replied", tokens, f"finish reason: {exchange.finish_reason}"),
        message_card(Message("assistant", reply.text or "", tuple(reply.calls))),
        reason if reply.reason else None,
    )


def _results(turn: Turn, reply: Reply) -> Markup | None:
    if not reply.calls:
        return None
    results = [
        Message("tool", turn.results[call.id], call_id=call.id)
        for call in reply.calls
        if call.id in turn.results
    ]
    unanswered = ", ".join(f"{c.name} ({c.id})" for c in reply.calls if c.id not in turn.results)
    return join(
        _heading("The tool returned" if len(reply.calls) == 1 else "The tools returned"),
        conversation(results, _MOST_MESSAGES),
        card("No result was sent back", clip(unanswered, 600), tone="warn") if unanswered else None,
    )
