"""Checks, and the building and grading of notebooks. Knows no lab and no world.

A lab's `checks.py` uses `Lab`, `Exercise`, `Trial` and `same`. Its `attempts.py` uses `Right`
and `Wrong`.
"""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autograder.authoring.attempts import Right, Wrong
    from autograder.checking.exercise import Exercise
    from autograder.checking.lab import Lab
    from autograder.trial import Trial, same

__all__ = ["Exercise", "Lab", "Right", "Trial", "Wrong", "same"]


def _defer_iri_validator() -> None:
    """Put off jsonschema's import of rfc3987_syntax until it has an IRI to validate.

    That package builds its parsers on import, which would add seconds to every command that reads
    a notebook. The placeholder is used only once, so other code imports the real one.
    """
    slow = "rfc3987_syntax"
    if slow in sys.modules or not (spec := find_spec(slow)):
        return

    def take(name: str) -> Any:
        if name.startswith("_"):  # tools that go through all modules ask for such names
            raise AttributeError(name)
        if sys.modules.get(slow) is placeholder:
            del sys.modules[slow]
        if name == "is_valid_syntax":
            return lambda *args: import_module(slow).is_valid_syntax(*args)
        return getattr(import_module(slow), name)

    sys.modules[slow] = placeholder = module_from_spec(spec)
    vars(placeholder)["__getattr__"] = take


_defer_iri_validator()

# Loaded on first use: they bring in `openai`, which would make `looplab --help` slow.
_HOMES = {
    "Exercise": "checking.exercise",
    "Lab": "checking.lab",
    "Right": "authoring.attempts",
    "Trial": "trial",
    "Wrong": "authoring.attempts",
    "same": "trial",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'autograder' has no attribute {name!r}")
    return getattr(import_module(f"autograder.{_HOMES[name]}"), name)
