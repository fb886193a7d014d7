import pytest

from course.worlds.almanac.policy import policy
from course.worlds.almanac.world import Almanac
from mock_llm import Conversation, Message

QUESTION = Almanac().question
PROMPT = "Use Action: with days_until, get_weather or search_web."


def step(scratchpad, prompt=PROMPT):
    messages = (Message("system", prompt), Message("user", f"{QUESTION}\n{scratchpad}"))
    return policy(Conversation(messages)).text.partition("Observation:")[0]


def observed(tool, argument, result):
    return f'Action: {tool}("{argument}")\nObservation: {result}\n'


@pytest.mark.parametrize(
    ("date", "days"),
    [("Jan 1", 170), ("1st JANUARY", 170), ("Jul 15", 0), ("July 14", 364), ("Feb 29", 959)],
)
def test_days_are_counted_to_the_next_such_date(date, days):
    assert Almanac().days_until(date) == days


@pytest.mark.parametrize("date", ["", "soon", "Feb 30", "1/2", "Jan 1 2030", "Jan " + "9" * 5000])
def test_an_unreadable_date_gets_advice(date):
    with pytest.raises(ValueError, match="month's name and a day"):
        Almanac().days_until(date)


def test_no_other_seed_has_the_lessons_figures():
    for almanac in map(Almanac, range(1, 200)):
        assert almanac.days_until(almanac.date) != 170
        assert "99" not in almanac.get_weather(almanac.city)


def test_a_failed_call_leaves_no_result():
    almanac = Almanac(down=["get_weather"])
    with pytest.raises(ConnectionError):
        almanac.get_weather("Austin")
    assert (almanac.calls, almanac.results) == ([("get_weather", "Austin")], [])


def test_the_model_believes_the_scratchpad_and_owns_up_to_gaps():
    scratchpad = (
        observed("days_until", "Jan 1", 3)
        + observed("get_weather", "Austin, TX", "Error 503")
        + observed("search_web", "Austin, TX weather today", "Error 503")
    )
    assert "3 days until Jan 1. I could not find the weather" in step(scratchpad)


def test_an_observation_without_its_action_tells_the_model_nothing():
    assert 'days_until("Jan 1")' in step("Observation: 170\n")


def test_the_model_uses_only_tools_that_the_prompt_names():
    assert 'get_weather("Austin, TX")' in step("", "Use Action: with get_weather.")
