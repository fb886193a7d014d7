"""The result of one check, and the wording that checks and class grading share."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["passed", "failed", "not_attempted"]

SECRET_VARIABLE = "LOOPLAB_CLASS_SECRET"  # set while a class is graded; picks the private seeds
PRIVATE_FAILURE = (
    "failed on your class's own numbers\n\nYour answer passes the cases that you can see, but not "
    "the same cases on other numbers. Look for a value that was copied from one of them."
)
BUILDS_ON = "This exercise builds on"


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
