"""How each agent fared against each hazard."""

from collections.abc import Mapping

from course.views.markup import badge, table, tag
from course.views.output import show


def show_scorecard(agents: Mapping[str, Mapping[str, str]]) -> None:
    """A column for each agent and a row for each hazard, from {agent: {hazard: verdict}}."""
    hazards = dict.fromkeys(hazard for verdicts in agents.values() for hazard in verdicts)
    rows: list[list[object]] = [
        [hazard, *(_cell(verdicts.get(hazard)) for verdicts in agents.values())]
        for hazard in hazards
    ]
    scores, lines = [], []
    for agent, verdicts in agents.items():
        failed = [f"  {hazard}: {each}" for hazard, each in verdicts.items() if each != "PASS"]
        scores.append(f"{len(verdicts) - len(failed)} of {len(verdicts)}")
        lines += [f"{agent}: {scores[-1]} passed", *failed]
    rows.append([tag("b", text) for text in ["Passed", *scores]])
    show(table(["Hazard", *agents], rows), text="\n".join(lines))


def _cell(verdict: str | None) -> str:
    return badge(verdict, "good" if verdict == "PASS" else "bad") if verdict else ""
