"""Two projects' requirements, and a traced specification as a document."""

import random
import re
from collections.abc import Mapping, Sequence

PORTAL = {
    "UR-001": "A customer can log in with an email address and a password.",
    "UR-002": "A customer can see their past orders.",
    "UR-003": "Send an email to confirm each order.",
    "UR-004": "An administrator can deactivate an account.",
    "UR-005": "Record all log-in attempts in an audit log.",
}
SUPPLIER_PORTAL = {
    "SR-001": "A supplier can sign in with a password.",
    "SR-002": "A supplier can upload an invoice.",
    "SR-003": "Record log-in attempts in an audit log.",
}

# Square brackets stay readable: they make a link only before "(", or at the start of a line.
_MARKDOWN = re.compile(r"[\\`*_<>|&~$#]|(?<=\])\(|^\[")


def project(seed: int = 0) -> dict[str, str]:
    """A project's requirements, by id. Seed 0 is the customer portal."""
    if not seed:
        return dict(PORTAL)
    rng = random.Random(f"specification {seed}")
    prefix = rng.choice(["UR", "REQ", "BR"])
    things = ["room", "desk", "locker", "bicycle", "van", "projector", "piano"]
    chosen = rng.sample(things, rng.randint(4, len(things)))
    numbers = sorted(rng.sample(range(10, 999), len(chosen)))
    return {
        f"{prefix}-{number:03}": f"A member can book a {thing}."
        for number, thing in zip(numbers, chosen, strict=True)
    }


def to_markdown(
    requirements: Mapping[str, str], draft: str, matrix: Mapping[str, Sequence[str]]
) -> str:
    """The draft and its traceability matrix. Nothing in either is read as Markdown or HTML."""
    lines = [
        "# Functional specification",
        "",
        *(f"- {_plain(line)}" for line in draft.splitlines() if line.strip()),
        "",
        "## Traceability",
        "",
        "| Requirement | Text | Covered by |",
        "|---|---|---|",
        *(
            f"| {_plain(key)} | {_plain(text)} | {_plain(', '.join(matrix[key])) or 'MISSING'} |"
            for key, text in requirements.items()
        ),
    ]
    return "\n".join(lines) + "\n"


def _plain(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))
