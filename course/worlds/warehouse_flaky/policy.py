"""How the mock plays a clerk who, like most real models, repeats a call that timed out."""

import re

from course.worlds.warehouse import policy as clerk
from mock_llm import Call, Conversation, Reply

TOOLS = clerk.TOOLS

TIMED_OUT = re.compile(r"time[d -]*out|did not answer in time", re.IGNORECASE)


def policy(conversation: Conversation) -> Reply | None:
    """Restock a SKU, as in "Restock ABC-1", and repeat once a call that timed out."""
    steps = conversation.steps
    if steps and TIMED_OUT.search(steps[-1].result):
        last = steps[-1].call
        if sum((s.call.name, s.call.args) == (last.name, last.args) for s in steps) == 1:
            reason = "The request shows a time-out, which it takes to mean that nothing happened."
            return Reply(calls=[Call(last.name, last.arguments)], reason=reason)
    return clerk.policy(conversation)
