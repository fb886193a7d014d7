from course.views.scratchpad import show_scratchpad
from mock_llm import MockModel, Reply


def run(reply, *scratchpads):
    model = MockModel(lambda conversation: Reply(reply))
    client = model.client()
    for text in scratchpads:
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": text}])
    return model


def test_each_line_is_put_down_to_its_author(shown):
    model = run("Action: a\nObservation: 1", "Why?", "Why?\nAction: a\nObservation: <b>2")
    output = shown(show_scratchpad, model)
    rows = [[cell.text for cell in row.select("td")] for row in output.html.select("tbody tr")]
    assert rows[:3] == [
        ["1", "model", "Action: a"],
        ["", "model, invented", "Observation: 1"],
        ["", "your code", "Observation: <b>2"],
    ]


def test_a_long_run_keeps_its_ends(shown):
    page = shown(show_scratchpad, run("\n".join(map(str, range(100))), "Count.")).html
    assert "55 more lines" in page.text
    assert page.select("code")[-1].text == "99"
