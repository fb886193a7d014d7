"""Chat messages as a conversation to read."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from autograder.errors import UnusableInput
from autograder.transcript import call_text
from course.views.markup import abridge, block, count, ends, join, muted, tag
from course.views.output import show
from mock_llm import Call, Message

_MOST_MESSAGES = 100


def show_messages(messages: Iterable[object]) -> None:
    """Show Chat Completions messages, as dicts or SDK objects, even ones the API would refuse."""
    read = [_read(message) for message in messages]
    if not read:
        show(muted("No messages."), text="No messages.")
        return
    first, hidden, last = ends(read, _MOST_MESSAGES)
    lines = [*map(_line, first), *([_gap(hidden)] if hidden else []), *map(_line, last)]
    show(conversation(read, _MOST_MESSAGES), text="\n".join(lines))


def conversation(messages: Sequence[Message], most: int, *, mark: Markup | None = None) -> Markup:
    """A card for each message, leaving out the middle if there are more than `most`."""
    first, hidden, last = ends(messages, most)
    return join(
        *(message_card(message, mark) for message in first),
        tag("div", muted(_gap(hidden))) if hidden else None,
        *(message_card(message, mark) for message in last),
    )


def message_card(message: Message, mark: Markup | None = None) -> Markup:
    """One message, with `mark` at its edge. Call ids show which result answers which call."""
    parts = [block(message.text, code=message.role == "tool")] if message.text else []
    parts += [
        tag("div", tag("code", abridge(call_text(call), 1000)), " ", muted(call.id))
        for call in message.calls
    ]
    content = join(*parts) or muted("(empty)")
    answers = muted(" answers ", message.call_id) if message.call_id else None
    return tag(
        "div",
        tag("b", message.role, " "),
        mark,
        tag("div", content, answers, css="ll-content"),
        css="ll-message",
        data_role=message.role,
    )


def _gap(hidden: Sequence[Message]) -> str:
    return f"… {count(len(hidden), 'message')} not shown …"


def _line(message: Message) -> str:
    said = " ".join(filter(None, [message.text, *map(call_text, message.calls)]))
    return f"{message.role}: {abridge(said, 1000)}"


def _field(item: object, name: str) -> Any:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def _read(message: object) -> Message:
    if isinstance(message, Message):
        return message
    role, content = _field(message, "role"), _field(message, "content")
    if role is None:
        raise UnusableInput(
            "show_messages takes a list of messages, each with a role. "
            f"It found a {type(message).__name__} that has none."
        )
    if isinstance(content, list):
        content = "\n".join(str(_field(part, "text") or part) for part in content)
    if content is None:
        content = _field(message, "refusal") or ""
    calls = tuple(map(_read_call, _field(message, "tool_calls") or ()))
    return Message(str(role), str(content), calls, _field(message, "tool_call_id"))


def _read_call(call: object) -> Call:
    function = _field(call, "function")
    name, arguments = _field(function, "name"), _field(function, "arguments")
    return Call(str(name), str(arguments), _field(call, "id") or "")
