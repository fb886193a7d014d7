"""Boxes and arrows for lessons."""

from collections.abc import Sequence

from markupsafe import Markup

from autograder.errors import UnusableInput
from course.views.markup import tag
from course.views.output import show


def show_loop(
    stages: Sequence[tuple[str, str]],
    *,
    back: str | None = None,
    exit: tuple[str, str] | None = None,
    exit_from: str | None = None,
) -> None:
    """Draw (title, subtitle) stages from left to right. Up to six fit comfortably.

    `back` labels an arrow from the last stage to the first. `exit` is (condition, outcome): a way
    out of the stage whose title is `exit_from`, by default the last.

        show_loop(
            [("Reason", "the model replies"), ("Act", "you run its calls")],
            back="send the results",
            exit=("no tool calls", "Answer"),
            exit_from="Reason",
        )
    """
    titles = [title for title, _ in stages]
    if not titles:
        raise UnusableInput("A diagram needs at least one stage.")
    source = exit_from or titles[-1]
    if source not in titles:
        raise UnusableInput(f"exit_from is {source!r}, but the stages are {', '.join(titles)}.")

    parts = [_stage(index, *stage) for index, stage in enumerate(stages)]
    lines = [" -> ".join(f"{title} ({note})" if note else title for title, note in stages)]
    if back is not None:
        words = f"From {titles[-1]} back to {titles[0]}: "
        # The arrow runs between the middles of the outer boxes; a lone box needs room for both.
        place = "grid-column:2/-2" if len(stages) > 1 else "grid-column:1/-1;margin:0 20%"
        parts.append(tag("div", _unseen(words), tag("span", back), css="ll-back", style=place))
        lines.append(words + back)
    if exit is not None:
        condition, outcome = exit
        words = f"Out of {source}, "
        way = tag("div", tag("span", _unseen(words), condition, _unseen(": ")), css="ll-way")
        place = _columns(titles.index(source))
        parts.append(tag("div", way, tag("b", outcome), css="ll-exit", style=place))
        lines.append(f"{words}{condition}: {outcome}")
    grid = f"grid-template-columns:repeat({2 * len(stages)},minmax(2.4em,4.9em))"
    show(tag("div", *parts, css="ll-loop", style=grid), text="\n".join(lines))


def _columns(index: int) -> str:
    """Each box spans two columns, which puts a grid line through its middle."""
    return f"grid-column:{2 * index + 1}/span 2"


def _unseen(words: str) -> Markup:
    """What an arrow means, for screen readers and for pages that strip the styles."""
    return tag("span", words, css="ll-unseen")


def _stage(index: int, title: str, subtitle: str) -> Markup:
    heading = tag("b", _unseen(f"{index + 1}. "), title)
    note = tag("span", _unseen(": "), subtitle, css="ll-muted") if subtitle else None
    return tag("div", heading, note, css="ll-stage", style=_columns(index))
