import pytest

from course.worlds.buyers.policy import policy
from course.worlds.buyers.world import standing_rules
from mock_llm import Call, Conversation, Message, Tool

FIGURES = '{"on_hand": 3, "reorder_point": 25}'
TOOLS = tuple(Tool(name, "", {}) for name in ("get_stock", "create_restock_order", "remember"))


def reply_after(notes, task, call, result):
    messages = (
        Message("system", notes),
        Message("user", task),
        Message("assistant", "", (Call(call.name, call.arguments, "1"),)),
        Message("tool", result, call_id="1"),
    )
    return policy(Conversation(messages, TOOLS))


@pytest.mark.parametrize(
    ("notes", "quantity"),
    [
        ("", 22),
        ("Restock ABC-1 in cases of 11.", 22),
        ("ABC-1 comes in boxes of 12", 24),
        ('["Hello\\nABC-1 goes in packs of 5"]', 25),
        ("Restock DEF-2 in cases of 12.", 22),
        ("Restock ABC-1 in cases of 0.", 22),
        ("ABC-1 has a reorder point of 40.", 22),
        ("Restock ABC-10 in cases of 100. Restock ABC-1 in cases of 12.", 24),
        ("Last time: ordered 24 of ABC-1, RO-1.", 22),
    ],
)
def test_the_order_follows_the_rule_that_the_request_holds(notes, quantity):
    reply = reply_after(notes, "Restock ABC-1.", Call.of("get_stock", sku="ABC-1"), FIGURES)
    assert [call.args for call in reply.calls] == [{"sku": "ABC-1", "quantity": quantity}]


def test_a_failed_write_is_not_reported_as_remembered():
    reply = reply_after("", "ABC-1 comes in cases of 6.", Call.of("remember"), "Error: disk full")
    assert reply.text == "I could not change my memory."


def test_on_every_seed_an_order_shows_whose_rule_was_followed():
    for seed in range(300):
        first, second = standing_rules(seed)
        assert first.buyer != second.buyer
        assert first.item.shortfall < first.quantity < second.quantity
