"""The results of an evaluation: every trial, and reliability against k and against cost."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

from course.views.figures import figure
from course.views.markup import badge, table
from course.views.output import show


class Estimate(NamedTuple):
    """A measured value, and the ends of its interval."""

    value: float
    low: float
    high: float

    def written(self, form: str = ".0%") -> str:
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"


def show_trials(marks: Mapping[str, Sequence[bool]]) -> None:
    """A row for each task and a column for each trial, from {task: [passed, ...]}."""
    width = max(map(len, marks.values()), default=0)
    scores = {name: f"{sum(row)} of {len(row)}" for name, row in marks.items()}
    rows = (
        [name, scores[name], *(badge("pass", "good") if m else badge("FAIL", "bad") for m in row)]
        for name, row in marks.items()
    )
    passes, trials = sum(map(sum, marks.values())), sum(map(len, marks.values()))
    caption = f"{passes} of {trials} trials passed"
    show(
        table(["Task", "Passed", *(f"Trial {n}" for n in range(width))], rows, caption=caption),
        text="\n".join([caption, *(f"{name}: {score}" for name, score in scores.items())]),
    )


def plot_reliability(curves: Mapping[str, Sequence[Estimate]]) -> None:
    """Plot each curve's estimates for k = 1, 2, ..., with their intervals as a band."""
    alt = " ".join(
        f"{name}: {curve[0].written()} at k = 1, {curve[-1].written()} at k = {len(curve)}."
        for name, curve in curves.items()
    )
    with figure(alt) as axes:
        for name, curve in curves.items():
            ks = range(1, len(curve) + 1)
            values, lows, highs = zip(*curve, strict=True)
            (line,) = axes.plot(ks, values, label=name, clip_on=False)
            axes.fill_between(ks, lows, highs, color=line.get_color(), alpha=0.18, linewidth=0)
        axes.set(xlabel="k, the number of tries", ylabel="Chance", ylim=(0, 1.03))
        axes.locator_params(axis="x", integer=True)
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def plot_cost(points: Mapping[str, tuple[Estimate, Estimate]], *, cost: str, score: str) -> None:
    """Plot {harness: (cost, score)}, with intervals both ways. `cost` and `score` name the axes."""
    alt = " ".join(
        f"{name}: {score} {y.written()}, {cost} {x.written('.2f')}."
        for name, (x, y) in points.items()
    )
    with figure(alt) as axes:
        for (name, (x, y)), marker in zip(points.items(), cycle("os^Dv")):
            (dot,) = axes.plot(x.value, y.value, marker, markersize=8, label=name)
            axes.hlines(y.value, x.low, x.high, color=dot.get_color(), linewidth=1.5)
            axes.vlines(x.value, y.low, y.high, color=dot.get_color(), linewidth=1.5)
        axes.set(xlabel=cost, ylabel=score, ylim=(0, 1.03))
        axes.set_xlim(left=0)
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
