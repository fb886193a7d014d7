"""Answers other than the reference, with which `looplab verify` tests a lab's checks."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from textwrap import dedent

from autograder.errors import UnusableInput


@dataclass(frozen=True)
class Attempt:
    """A whole answer cell (`code`), or the reference with pieces replaced (`edit`)."""

    exercise: str
    title: str
    _: KW_ONLY
    code: str = ""
    edit: Mapping[str, str] = field(default_factory=dict)

    def source(self, reference: str) -> str:
        source = dedent(self.code) or reference
        for old, new in self.edit.items():
            if (found := source.count(old)) != 1:
                raise UnusableInput(
                    f"{self.exercise}, {self.title!r}: {old!r} stands {found} times in the answer "
                    "that it edits, and must stand once."
                )
            source = source.replace(old, new)
        return source


@dataclass(frozen=True)
class Right(Attempt):
    """Must pass its check, and let the exercises that build on it pass theirs."""


@dataclass(frozen=True, kw_only=True)
class Wrong(Attempt):
    """Must fail its check, with a message that holds `says`."""

    says: str
