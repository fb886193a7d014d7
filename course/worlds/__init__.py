"""The simulated places that agents act in. Each folder holds a world and the mock's policy."""

from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from mock_llm import Conversation, Reply


def any_world(conversation: Conversation) -> Reply | None:
    """Play the course's world that fits the tools: try get_stock and create_restock_order."""
    for world in _policies():
        if conversation.offers(*world.TOOLS) and (reply := world.policy(conversation)):
            assert isinstance(reply, Reply)
            return reply
    return None


@cache
def _policies() -> list[ModuleType]:
    """The most particular first, since a world may add tools to another's."""
    names = sorted(path.parent.name for path in Path(__file__).parent.glob("*/policy.py"))
    modules = [import_module(f"{__name__}.{name}.policy") for name in names]
    return sorted(modules, key=lambda module: -len(module.TOOLS))
