import pytest

from course.worlds.todo.policy import TOOLS, hasty_policy, policy
from course.worlds.todo.world import TodoApp
from mock_llm import Call, Conversation, Message, Tool

MILK = "I need to buy milk."
ASK = Call.of("ask_user", question="How much milk do you need?")
FINALIZE = Call.of("finalize_task")


def choice(state, decide=policy):
    tools = tuple(Tool(name, "", {}) for name in TOOLS)
    (call,) = decide(Conversation((Message("user", state),), tools)).calls
    return call


def update(quantity, item="milk"):
    return Call.of("update_task", item=item, quantity=quantity)


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        (MILK, ASK),
        (f"{MILK} An amount looks like 7 boxes.", ASK),
        (f"{MILK} How much do you need? No idea.", ASK),
        (f"{MILK} How much do you need? Half a pint", update("Half a pint")),
        (f"{MILK} I heard 2 gallons after asking: How much do you need?", update("2 gallons")),
        (f"{MILK} quantity: 2 gallons", update("2 gallons")),
        (f"{MILK}\nItem: milk\nQuantity: 2 gallons", FINALIZE),
        ("I need to buy 3 lemons.", update("3", "lemons")),
        ("I need to buy 2 bags of brown rice.", update("2 bags", "brown rice")),
    ],
)
def test_the_model_acts_on_what_the_request_holds(state, expected):
    assert choice(state) == expected


def test_the_model_reads_a_state_that_is_sent_in_its_own_turns():
    tools = tuple(Tool(name, "", {}) for name in TOOLS)
    asked = (Message("assistant", MILK, (ASK,)), Message("tool", "2 gallons"))
    updated = (*asked, Message("assistant", "", (update("2 gallons"),)), Message("tool", "Done."))
    assert policy(Conversation(asked, tools)).calls == (update("2 gallons"),)
    assert policy(Conversation(updated, tools)).calls == (FINALIZE,)


def test_a_hasty_model_learns_from_a_refusal():
    assert choice(MILK, hasty_policy) == FINALIZE
    assert choice(f"{MILK} Error: the task lacks a quantity.", hasty_policy) == ASK


def test_a_vague_user_comes_to_the_point():
    app = TodoApp(vague=["Some."])
    answers = [app.ask(question) for question in ["What?", "How much?", "How many?", "Amount?"]]
    assert answers == ["milk", "Some.", "2 gallons", "2 gallons"]
