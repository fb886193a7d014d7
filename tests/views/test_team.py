from course.views.runs import NO_REQUESTS
from course.views.team import show_team
from mock_llm import Call, MockModel, script

HOSTILE = "<script>alert(1)</script>"


def run_team(briefs, task, stuck=()):
    """Each agent delegates its briefs in turn, then answers. A stuck one stops at once."""

    def policy(conversation):
        (mine,) = conversation.said("user")
        calls = [Call.of("delegate", task=brief) for brief in briefs.get(mine, ())]
        return script(*calls, f"Did {mine}")(conversation)

    model = MockModel(policy)
    client = model.client()

    def agent(task):
        messages = [{"role": "user", "content": task}]
        while True:
            turn = client.chat.completions.create(model="any", messages=messages).choices[0].message
            if not turn.tool_calls or task in stuck:
                return turn.content or "Error"
            (call,) = model.exchanges[-1].reply.calls
            result = {"role": "tool", "tool_call_id": call.id, "content": agent(call.args["task"])}
            messages += [turn, result]

    agent(task)
    return model


def test_each_request_goes_to_its_own_agent_at_its_own_depth(shown):
    model = run_team({"all": ["a", "b", "a"], "a": ["leaf"], "b": ["never"]}, "all", stuck=["b"])
    caption, *lines = shown(show_team, model).text.splitlines()
    assert caption.startswith("6 agents, 11 requests")
    assert [line.partition(",")[0] for line in lines] == [
        "all [4 turns",
        "  a [2 turns",
        "    leaf [1 turn",
        "  b [1 turn",
        "  a [2 turns",
        "    leaf [1 turn",
    ]
    assert lines[0].endswith("Did all")
    assert lines[3].endswith("no answer")


def test_a_brief_stays_text(shown):
    html = shown(show_team, run_team({"all": [HOSTILE]}, "all")).html
    assert not html.select("script")
    assert HOSTILE in html.text


def test_a_large_team_and_an_empty_one(shown):
    model = run_team({"all": [f"job {number}" for number in range(20)]}, "all")
    assert "3 more agents" in shown(show_team, model).html.text
    assert shown(show_team, []).text == NO_REQUESTS
