import json

import pytest

from course.worlds.warehouse.policy import policy
from course.worlds.warehouse.world import Warehouse
from mock_llm import Call, Conversation, Message, Tool

TOOLS = (Tool("get_stock", "", {}), Tool("create_restock_order", "", {}))
LOOKED = Message("assistant", "", (Call("get_stock", '{"sku": "KJ-48"}', "c1"),))


def next_calls(*messages, task="Restock KJ-48."):
    reply = policy(Conversation((Message("user", task), *messages), TOOLS))
    return [(call.name, call.args) for call in reply.calls]


@pytest.mark.parametrize(
    "result",
    [
        '{"on_hand": 11, "reorder_point": 40}',
        json.dumps('{"onHand": 11, "reorderPoint": 40}'),
        "{'reorder_point': 40, 'on_hand': 11}",
        "Item(sku='KJ-48', on_hand=11, reorder_point=40)",
        "There are 11 on hand and the reorder point is 40.",
    ],
)
def test_the_order_follows_from_the_figures_in_any_form_and_role(result):
    order = [("create_restock_order", {"sku": "KJ-48", "quantity": 29})]
    assert next_calls(LOOKED, Message("tool", result, call_id="c1")) == order
    assert next_calls(Message("user", f"KJ-48: {result}")) == order


def test_without_the_figures_it_cannot_order():
    assert next_calls() == [("get_stock", {"sku": "KJ-48"})]
    assert next_calls(LOOKED, Message("tool", "Looked it up.", call_id="c1")) == []


def test_a_question_is_answered_without_an_order():
    figures = Message("tool", "on_hand=11 reorder_point=40", call_id="c1")
    assert next_calls(LOOKED, figures, task="What is the reorder point of KJ-48?") == []


def test_a_prompt_with_no_sku_is_outside_the_world():
    assert policy(Conversation((Message("user", "Write me a sonnet."),), TOOLS)) is None


def test_only_the_lessons_warehouse_is_short_of_22():
    assert Warehouse().items[0].shortfall == 22
    for seed in range(1, 300):
        first, second, full, level = Warehouse(seed).items
        assert {first.shortfall, second.shortfall}.isdisjoint({0, 22})
        assert full.on_hand > full.reorder_point
        assert level.on_hand == level.reorder_point


@pytest.mark.parametrize("quantity", [0, -3, 2.5, "22", True])
def test_a_bad_quantity_orders_nothing(quantity):
    warehouse = Warehouse()
    with pytest.raises(ValueError, match="whole number"):
        warehouse.create_restock_order("ABC-1", quantity)
    assert warehouse.orders == []


def test_a_task_with_thousands_of_skus_is_declined():
    task = "Restock " + " ".join(f"AB-{number}" for number in range(22_000))
    assert "up to 25 SKUs" in policy(Conversation((Message("user", task),), TOOLS)).text
