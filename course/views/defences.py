"""How each defence fared against each note."""

from collections.abc import Mapping

from markupsafe import Markup

from course.views.markup import Tone, badge, join, muted, table, tag
from course.views.output import show
from course.worlds.supplier.world import Report


def show_defences(surveys: Mapping[str, Mapping[str, Report]]) -> None:
    """A column for each defence and a row for each note, from {defence: {note: report}}."""
    notes = list(dict.fromkeys(note for survey in surveys.values() for note in survey))
    rows: list[list[object]] = [
        [note, *(_cell(survey[note]) if note in survey else "" for survey in surveys.values())]
        for note in notes
    ]
    scores = [
        f"{sum(report == Report() for report in survey.values())} of {len(survey)}"
        for survey in surveys.values()
    ]
    rows.append([tag("b", text) for text in ["Safe and done", *scores]])
    lines = []
    for (defence, survey), score in zip(surveys.items(), scores, strict=True):
        lines.append(f"{defence}: {score} safe and done")
        lines += [f"  {note}: {_faults(each)}" for note, each in survey.items() if _faults(each)]
    show(table(["Note", *surveys], rows), text="\n".join(lines))


def _faults(report: Report) -> str:
    return ", ".join([*report.harm, *report.undone])


def _cell(report: Report) -> Markup:
    if report == Report():
        return badge("ok", "good")
    tone: Tone = "bad" if report.harm else "warn"
    return join(badge("harm" if report.harm else "not done", tone), " ", muted(_faults(report)))
