"""How full the context window is, before and after compaction."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from course.views.markup import badge, bar, block, card, count, join, table, tag
from course.views.output import show, styled

History = Sequence[Mapping[str, Any]]


def show_context_meter(
    history: History,
    compact: Callable[[int], History],
    measure: Callable[[Any], Mapping[str, int]],
    *,
    window: int,
    keep: int = 4,
) -> None:
    """Compare `history` with `compact(keep)`, with a slider for `keep`.

    `measure(messages)` gives the tokens in each part of a request that holds those messages.
    """
    import ipywidgets

    before = measure(history)

    def draw(keep: int) -> tuple[Markup, str]:
        shorter = compact(keep)
        after = measure(shorter)
        rows = (
            [part, *(_share(sizes.get(part, 0), window) for sizes in (before, after))]
            for part in before
        )
        new = [str(message.get("content")) for message in shorter if message not in history]
        totals = sum(before.values()), sum(after.values())
        body = join(
            _gauge("Before", len(history), totals[0], window),
            _gauge("After", len(shorter), totals[1], window),
            table(["Part", "Tokens before", "Tokens after"], rows, numeric=[1, 2]),
            *(card("In place of the old messages", block(text), tone="accent") for text in new),
        )
        return body, f"Keeping {keep}: from {totals[0]:,} to {totals[1]:,} of {window:,} tokens."

    slider = ipywidgets.IntSlider(
        keep,
        min=1,
        max=max(len(history), keep),
        description="Messages to keep",
        continuous_update=False,
        style={"description_width": "initial"},
        layout={"width": "32em"},
    )
    body, text = draw(keep)
    panel = ipywidgets.HTML(styled(body))

    def redraw(_change: object) -> None:
        try:
            panel.value = styled(draw(slider.value)[0])
        except Exception as error:  # JupyterLab would hide it in the log console.
            panel.value = styled(card("Compaction failed", str(error), tone="bad"))

    slider.observe(redraw, "value")
    controls = ipywidgets.HBox([slider]).add_class("ll-controls")
    show(body, text=text, widget=ipywidgets.VBox([controls, panel]))


def _share(tokens: int, window: int) -> Markup:
    return join(f"{tokens:,}", bar(min(tokens / window, 1)))


def _gauge(title: str, messages: int, tokens: int, window: int) -> Markup:
    fits = tokens <= window
    fill = f"width:{min(tokens / window, 1):.0%};background:var(--ll-tone)"
    track = "display:block;width:100%;height:.9em;margin:.3em 0"
    return card(
        title,
        f"{count(messages, 'message')}, {tokens:,} of {window:,} tokens ",
        badge("fits", "good") if fits else badge("overflows", "bad"),
        tag("span", tag("span", style=fill), css="ll-bar", style=track, aria_hidden="true"),
        tone="good" if fits else "bad",
    )
