from course.views.meter import show_context_meter

HISTORY = [{"role": "user", "content": str(number)} for number in range(10)]


def compact(keep):
    if keep == 1:
        raise ValueError("too few")
    return [{"role": "assistant", "content": "<i>notes</i>"}, *HISTORY[-keep:]]


def measure(messages):
    return {"schemas": 50, "user": 10 * len(messages)}


def test_the_static_form_shows_the_totals_and_the_summary(shown):
    output = shown(show_context_meter, HISTORY, compact, measure, window=100)
    assert output.text == "Keeping 4: from 150 to 100 of 100 tokens."
    assert [badge.text for badge in output.html.select(".ll-badge")] == ["overflows", "fits"]
    assert "<i>notes</i>" in output.html.text


def test_the_slider_compacts_again(shown):
    controls, panel = shown(
        show_context_meter, HISTORY, compact, measure, window=100
    ).widget.children
    (slider,) = controls.children
    slider.value = 5
    assert "6 messages, 110 of 100 tokens" in panel.value
    assert ">fits<" not in panel.value
    slider.value = 1
    assert "too few" in panel.value
