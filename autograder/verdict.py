"""The result of one check."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["passed", "failed", "not_attempted"]


@dataclass(frozen=True)
class Verdict:
    id: str
    status: Status
    score: int
    max_score: int
    message: str  # a headline, then paragraphs, with blank lines between

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def headline(self) -> str:
        return self.message.partition("\n")[0]
