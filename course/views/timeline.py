"""Timelines of lab 05's states, side by side. What they share is drawn once, across them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from autograder.errors import UnusableInput
from autograder.transcript import call_text, clip
from course.views.markup import badge, card, count, join, muted, tag
from course.views.output import show, styled
from mock_llm import Call

if TYPE_CHECKING:
    from ipywidgets import Widget

Timeline = Sequence[Any]  # of the notebook's own State class
Replay = Callable[[int, str], Timeline]

_FIELDS = ("request", "task", "log", "done")
_MOST_STATES = 30
_MOST_BRANCHES = 3  # that the widget keeps side by side


def show_timeline(
    timelines: Timeline | Mapping[str, Timeline], *, replay: Replay | None = None
) -> None:
    """Show one timeline, or several by name, an iteration to a row.

    With `replay`, the reader can pick a question of the first timeline and answer it differently.
    `replay(iteration, answer)` returns the timeline that follows, which is drawn beside the first.
    """
    named = timelines if isinstance(timelines, Mapping) else {"": timelines}
    branches = {name: _checked(timeline) for name, timeline in named.items()}
    lines = [line for name, timeline in branches.items() for line in _lines(name, timeline)]
    widget = _panel(branches, replay) if replay and branches else None
    show(_draw(branches), text="\n".join(lines), widget=widget)


def _checked(timeline: object) -> list[Any]:
    if isinstance(timeline, Sequence) and all(hasattr(s, f) for s in timeline for f in _FIELDS):
        return list(timeline)
    raise UnusableInput("show_timeline takes a list of states, such as a run's .timeline.")


def _action(state: Any) -> str:
    action = state.log[-1].action
    return clip(call_text(Call.of(action.name, **action.arguments)))


def _lines(name: str, timeline: Timeline) -> Iterator[str]:
    for index, state in enumerate(timeline):
        event = f"{_action(state)} -> {state.log[-1].result}" if state.log else state.request
        yield f"{name} {index}  {event}".strip()


def _draw(branches: Mapping[str, Timeline]) -> Markup:
    timelines = list(branches.values())
    longest = max(map(len, timelines), default=0)
    names = (tag("th", name or "Action, result and state") for name in branches)
    head = tag("tr", tag("th", "Iteration", style="width:5.5em"), *names)
    rows = (
        tag("tr", tag("td", tag("b", index)), *_cells(timelines, index))
        for index in range(min(longest, _MOST_STATES))
    )
    grid = tag(
        "table", tag("thead", head), tag("tbody", *rows), style="width:100%;table-layout:fixed"
    )
    more = muted("and ", count(longest - _MOST_STATES, "later state"))
    return join(tag("div", grid, css="ll-table"), more if longest > _MOST_STATES else None)


def _cells(timelines: Sequence[Timeline], index: int) -> Iterator[Markup]:
    """One cell for each group of neighbours that have been the same up to this iteration."""
    groups = [list(group) for _, group in groupby(timelines, lambda each: each[: index + 1])]
    for place, group in enumerate(groups):
        timeline, content = group[0], None
        if index < len(timeline):
            left = groups[place - 1][0] if place else None
            forks = left is not None and index > 0 and left[:index] == timeline[:index]
            mark = badge("forks here", "warn") if forks else None
            if len(group) > 1:
                mark = badge("shared")
            content = _state(timeline[index], timeline[index - 1] if index else None, mark)
        yield tag("td", content, colspan=len(group), style="vertical-align:top;padding-block:0")


def _state(state: Any, before: Any, mark: Markup | None) -> Markup:
    result = str(state.log[-1].result) if state.log else state.request
    title = tag("code", _action(state)) if state.log else "Request"
    fields = [
        badge(f"{name}: {clip(str(value), 28)}")
        if before is None or before.task.get(name) == value
        else badge(f"+ {name}: {clip(str(value), 28)}", "accent")
        for name, value in state.task.items()
    ]
    marks = [*(fields or [muted("empty")]), *([badge("done", "good")] if state.done else [])]
    return card(
        join(title, " ", mark),
        tag("div", muted("result: " if state.log else "user: "), clip(result)),
        tag("div", muted("task: "), Markup(" ").join(marks)),
        tone="bad" if result.startswith("Error") else "good" if state.done else "plain",
    )


def _panel(branches: dict[str, list[Any]], replay: Replay) -> "Widget | None":
    import ipywidgets

    first, *forks = branches.items()
    questions = [
        (f"{index}: {clip(str(state.log[-1].action.arguments.get('question')), 50)}", index)
        for index, state in enumerate(first[1])
        if state.log and state.log[-1].action.name == "ask_user"
    ]
    if not questions:
        return None
    labelled = {"style": {"description_width": "initial"}}
    where = ipywidgets.Dropdown(
        options=questions, index=len(questions) - 1, description="Rewind to", **labelled
    )
    answer = ipywidgets.Text(placeholder="3 pints", description="and answer", **labelled)
    button = ipywidgets.Button(description="Fork", layout={"width": "6em", "flex": "none"})
    drawing = ipywidgets.HTML(styled(_draw(branches)))

    def fork(_button: object) -> None:
        said, problem = answer.value.strip() or answer.placeholder, None
        try:
            forks.append(
                (f'"{clip(said, 30)}" at {where.value}', _checked(replay(where.value, said)))
            )
        except Exception as error:  # a widget's callback has no cell in which to show it
            problem = card("The fork failed", f"{type(error).__name__}: {error}", tone="bad")
        drawing.value = styled(join(problem, _draw(dict([first, *forks[1 - _MOST_BRANCHES :]]))))

    button.on_click(fork)
    controls = ipywidgets.HBox([where, answer, button]).add_class("ll-controls")
    return ipywidgets.VBox([controls, drawing])
