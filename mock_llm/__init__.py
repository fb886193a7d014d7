"""A deterministic model behind the real `openai` client. See docs/mock-model.md."""

from mock_llm.conversation import Call, Conversation, Message, Policy, Quirk, Reply, Step, Tool
from mock_llm.exchange import Exchange, StreamProgress, Usage
from mock_llm.tokens import count_tokens

__all__ = [
    "Call",
    "Conversation",
    "Exchange",
    "Message",
    "Policy",
    "Quirk",
    "Reply",
    "Step",
    "StreamProgress",
    "Tool",
    "Usage",
    "count_tokens",
]
