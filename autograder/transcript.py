"""A recorded run, told turn by turn."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from mock_llm import Call, Exchange, Message

LOOK_AHEAD = 20  # requests of a subagent or a summariser may come before a result is sent back
SHOWN_TURNS = 8
SHOWN_CHARACTERS = 160


@dataclass(frozen=True)
class Turn:
    """One request and what came of it."""

    number: int
    exchange: Exchange
    new_messages: tuple[Message, ...]
    results: dict[str, str]  # by call id, as a later request sent them back


def turns(exchanges: Sequence[Exchange]) -> list[Turn]:
    sent = [each.conversation.messages if each.conversation else () for each in exchanges]
    told = []
    for index, exchange in enumerate(exchanges):
        before = sent[index - 1] if index else ()
        asked = {call.id for call in exchange.reply.calls} if exchange.reply else set()
        results = _results(asked, sent[index + 1 : index + 1 + LOOK_AHEAD])
        told.append(Turn(index + 1, exchange, _added(before, sent[index]), results))
    return told


def call_text(call: Call) -> str:
    """A call as one would write it in Python, or with its raw arguments if they are broken."""
    if not call.args:
        return f"{call.name}({'' if call.arguments.strip() == '{}' else call.arguments})"
    pairs = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in call.args.items())
    return f"{call.name}({', '.join(pairs)})"


def transcript(exchanges: Sequence[Exchange]) -> str:
    """The run as plain text. A long one keeps its first and last turns."""
    blocks = [_turn_text(turn) for turn in turns(exchanges)]
    if len(blocks) > SHOWN_TURNS:
        blocks[SHOWN_TURNS - 3 : -2] = [f"... {len(blocks) - SHOWN_TURNS + 1} more turns ..."]
    return "\n".join(blocks)


def clip(text: str, limit: int = SHOWN_CHARACTERS) -> str:
    """The text on one line, cut to the limit."""
    line = " ".join(text[: limit * 4].splitlines())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def _results(asked: set[str], later: Sequence[tuple[Message, ...]]) -> dict[str, str]:
    for messages in later if asked else ():
        if found := {m.call_id: m.text for m in messages if m.call_id and m.call_id in asked}:
            return found
    return {}


def _added(before: tuple[Message, ...], now: tuple[Message, ...]) -> tuple[Message, ...]:
    pairs = enumerate(zip(before, now, strict=False))
    return now[next((i for i, (old, new) in pairs if old != new), len(before)) :]


def _turn_text(turn: Turn) -> str:
    exchange, lines = turn.exchange, []
    if exchange.reply is None:
        lines.append(f"{exchange.status or 'no reply'}: {clip(exchange.error or '')}")
    else:
        if exchange.reply.text or not exchange.reply.calls:
            lines.append(f'"{clip(exchange.reply.text or "")}"')
        for call in exchange.reply.calls:
            result = turn.results.get(call.id)
            lines.append(clip(call_text(call)) + ("" if result is None else f" -> {clip(result)}"))
        if exchange.finish_reason == "length":
            lines[-1] += " (cut off)"
    label = f"turn {turn.number}  "
    return label + ("\n" + " " * len(label)).join(lines)
