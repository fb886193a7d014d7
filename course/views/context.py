"""How the prompt grows from turn to turn."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from course.views.figures import INK, figure
from course.views.markup import count, muted
from course.views.output import show
from course.views.runs import NO_REQUESTS, Run, exchanges_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_MARKERS = 20
_MOST_LABELS = 8


def plot_context(runs: Run | Mapping[str, Run], *, window: int | None = None) -> None:
    """Plot the prompt tokens of each turn, for one model or for several by name.

    A refused request is not billed, so it is a cross on the axis. `window` draws the context
    window as a line.
    """
    named = runs if isinstance(runs, Mapping) else {"": runs}
    series = {name: _prompt_tokens(run) for name, run in named.items()}
    if not any(series.values()):
        show(muted(NO_REQUESTS), text=NO_REQUESTS)
        return
    alt = " ".join(["Prompt tokens per turn.", *(_describe(*item) for item in series.items())])
    if window:
        alt += f" The window holds {window:,}."
    with figure(alt) as axes:
        longest = max(map(len, series.values()))
        for name, tokens in series.items():
            heights = [float("nan") if size is None else size for size in tokens]
            turns = range(1, len(tokens) + 1)
            axes.plot(turns, heights, label=name, markevery=1 + longest // _MOST_MARKERS)
            refused = [turn for turn, size in enumerate(tokens, 1) if size is None]
            if refused:
                label = f"{name} refused".strip()
                colour = axes.lines[-1].get_color()
                axes.scatter(
                    refused, [0] * len(refused), marker="x", c=[colour], label=label, clip_on=False
                )
            if len(series) == 1:
                _label_points(axes, tokens)
        tallest = max(size or 1 for tokens in series.values() for size in tokens)
        if window:
            axes.axhline(window, color=INK, linestyle=":", linewidth=1.5, label="context window")
            tallest = max(tallest, window)
        axes.set(xlabel="Turn", ylabel="Prompt tokens", ylim=(0, tallest * 1.15))
        axes.set_xlim(1 - longest * 0.04, longest * 1.04)
        axes.locator_params(integer=True, min_n_ticks=1)
        axes.locator_params(axis="y", nbins=5)
        axes.yaxis.set_major_formatter("{x:,.0f}")
        if axes.get_legend_handles_labels()[1]:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _label_points(axes: "Axes", tokens: list[int | None]) -> None:
    points = [(turn, size) for turn, size in enumerate(tokens, 1) if size is not None]
    if len(tokens) > _MOST_LABELS:  # any more would run into each other
        points = points[:1] + points[1:][-1:]
    for turn, size in points:
        axes.annotate(f"{size:,}", (turn, size), (0, 8), textcoords="offset points", ha="center")


def _prompt_tokens(run: Run) -> list[int | None]:
    return [e.usage.prompt_tokens if e.reply is not None else None for e in exchanges_of(run)]


def _describe(name: str, tokens: list[int | None]) -> str:
    sizes = [size for size in tokens if size is not None]
    facts = [count(len(tokens), "turn")]
    if sizes:
        facts.append(f"from {sizes[0]:,} to {sizes[-1]:,}, at most {max(sizes):,}")
    if len(sizes) < len(tokens):
        facts.append(f"{len(tokens) - len(sizes)} refused")
    summary = ", ".join(facts)
    return f"{name}: {summary}." if name else f"{summary}."
