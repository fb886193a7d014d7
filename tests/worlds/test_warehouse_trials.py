from course.worlds import any_world
from course.worlds.warehouse_trials.policy import policy
from course.worlds.warehouse_trials.world import SUITE
from mock_llm import Call, Conversation, Message, Tool

TOOLS = (Tool("get_stock", "", {}), Tool("create_restock_order", "", {}))


def quantities(play, refusals=0):
    """What is ordered on each of 100 seeds, once the stock is known. None is no order."""
    steps = [(Call("get_stock", '{"sku": "ABC-1"}', "look"), "on_hand=3, reorder_point=25")]
    order = '{"sku": "ABC-1", "quantity": 9}'
    steps += [(Call("create_restock_order", order, f"c{n}"), "Error") for n in range(refusals)]
    messages = [Message("user", "Restock ABC-1.")]
    for call, result in steps:
        messages += [Message("assistant", "", (call,)), Message("tool", result, call_id=call.id)]
    replies = (play(Conversation(tuple(messages), TOOLS, seed=seed)) for seed in range(100))
    return [reply.calls[0].args["quantity"] if reply.calls else None for reply in replies]


def test_the_seed_decides_the_slips_of_both_kinds():
    ordered = quantities(policy)
    assert ordered == quantities(policy)
    assert 60 < ordered.count(22) < 90
    assert None in ordered
    assert set(ordered) - {22, None}


def test_a_refused_order_is_tried_again_but_not_for_ever():
    assert 22 in quantities(policy, refusals=2)
    assert set(quantities(policy, refusals=3)) == {None}


def test_the_served_model_is_the_reliable_one():
    assert set(quantities(any_world)) == {22}


def test_tasks_have_distinct_names():
    assert len({task.name for task in SUITE}) == len(SUITE)
