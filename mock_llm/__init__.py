"""A deterministic model behind the real `openai` client. See docs/mock-model.md."""

from mock_llm.conversation import Call, Conversation, Message, Policy, Quirk, Reply, Step, Tool
from mock_llm.errors import RequestBudgetExceeded
from mock_llm.exchange import Exchange, StreamProgress, Usage
from mock_llm.faults import Fault
from mock_llm.generate import script
from mock_llm.model import MockModel
from mock_llm.schemas import fill_schema
from mock_llm.tokens import count_tokens

__all__ = [
    "Call",
    "Conversation",
    "Exchange",
    "Fault",
    "Message",
    "MockModel",
    "Policy",
    "Quirk",
    "Reply",
    "RequestBudgetExceeded",
    "Step",
    "StreamProgress",
    "Tool",
    "Usage",
    "count_tokens",
    "fill_schema",
    "script",
]
