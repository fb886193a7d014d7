"""A ReAct run line by line, with the author of each line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from course.views.markup import abridge, badge, count, ends, join, muted, table, tag
from course.views.output import show
from course.views.runs import NO_REQUESTS, Run, exchanges_of
from mock_llm import Exchange

_OBSERVATION = "Observation:"
_MOST_LINES = 45


@dataclass(frozen=True)
class _Line:
    turn: int
    text: str
    by_model: bool

    @property
    def invented(self) -> bool:
        return self.by_model and self.text.startswith(_OBSERVATION)

    @property
    def author(self) -> str:
        return "model, invented" if self.invented else "model" if self.by_model else "your code"


def show_scratchpad(run: Run) -> None:
    """Show each reply of a `MockModel`, and the observation that the next request added to it."""
    exchanges = exchanges_of(run)
    if not exchanges:
        show(muted(NO_REQUESTS), text=NO_REQUESTS)
        return
    first, hidden, last = ends(list(_lines(exchanges)), _MOST_LINES)
    gap: list[list[object]] = [["", "", muted(count(len(hidden), "more line"))]] if hidden else []
    rows = [*_rows(first), *gap, *_rows(last)]
    drawn = table(["Turn", "Written by", "Line"], rows, caption=count(len(exchanges), "turn"))
    text = "\n".join(f"turn {line.turn}  {line.author}  {line.text}" for line in (*first, *last))
    show(drawn, text=text)


def _lines(exchanges: Sequence[Exchange]) -> Iterator[_Line]:
    for turn, exchange in enumerate(exchanges, 1):
        said = exchange.reply.text if exchange.reply else f"(no reply: {exchange.error})"
        written = [line.strip() for line in (said or "").splitlines() if line.strip()]
        yield from (_Line(turn, line, by_model=True) for line in written or ["(no text)"])
        following = exchanges[turn].conversation if turn < len(exchanges) else None
        latest = following.messages[-1].text if following else ""
        _, label, observed = latest.rpartition(_OBSERVATION)
        if label:
            yield _Line(turn, f"{label} {observed.strip()}", by_model=False)


def _rows(lines: Sequence[_Line]) -> Iterator[list[object]]:
    for index, line in enumerate(lines):
        opens_turn = index == 0 or lines[index - 1].turn != line.turn
        tone = badge(line.author, "bad" if line.invented else "accent" if line.by_model else "good")
        yield [line.turn if opens_turn else "", tone, _labelled(abridge(line.text, 600))]


def _labelled(text: str) -> Markup:
    label, colon, rest = text.partition(":")
    known = label in ("Thought", "Action", "Observation")
    return tag("code", join(tag("b", label, colon), rest) if known else text)
