"""Predict-then-run questions, as plain HTML that needs no kernel.

An author writes the question, then `- [x] Right option :: why` and `- [ ] Wrong option :: why`.
"""

import hashlib
import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from autograder.errors import UnusableInput


@dataclass(frozen=True)
class Option:
    text: str
    explanation: str
    right: bool


def read_prediction(source: str) -> tuple[str, list[Option]]:
    """The question and its options, in an order that the author's habits cannot shape."""
    question, *pieces = re.split(r"^- \[([ x])\] ", source, flags=re.MULTILINE)
    options = []
    for mark, body in zip(pieces[::2], pieces[1::2], strict=True):
        text, _, explanation = " ".join(body.split()).partition(" :: ")
        options.append(Option(text, explanation, mark == "x"))
    explained = all(option.explanation for option in options)
    if len(options) < 3 or sum(option.right for option in options) != 1 or not explained:
        raise UnusableInput(
            f"The prediction {question[:40]!r} needs three or more options, one marked [x], "
            "each with ` :: ` before its explanation."
        )
    options.sort(key=lambda option: hashlib.sha256((question + option.text).encode()).digest())
    return question.strip(), options


def render_prediction(source: str) -> str:
    question, options = read_prediction(source)
    inline = MarkdownIt().renderInline
    choices = [
        f'<details style="margin: 0.3em 0 0.3em 1em"><summary>{inline(option.text)}</summary>'
        f'<p style="margin: 0.3em 0 0.6em 1.1em"><b>{"Yes." if option.right else "No."}</b> '
        f"{inline(option.explanation)}</p></details>"
        for option in options
    ]
    return f"**Predict.** {question}\n\n" + "\n".join(choices)
