import math

from course.views.reliability import Estimate, plot_cost, show_trials


def test_each_trial_is_marked_in_words(shown):
    output = shown(show_trials, {"<i>a</i>": [True, False], "b": [True]})
    cells = [cell.text for cell in output.html.select("td")]
    assert cells == ["<i>a</i>", "1 of 2", "pass", "FAIL", "b", "1 of 1", "pass"]
    assert output.html.caption.text == "2 of 3 trials passed"


def test_a_harness_that_never_passes_is_still_described(shown):
    points = {
        "good": (Estimate(2, 1, 3), Estimate(0.9, 0.8, 1)),
        "useless": (Estimate(math.inf, math.inf, math.inf), Estimate(0, 0, 0)),
    }
    output = shown(plot_cost, points, cost="cost", score="pass^3")
    assert "good: pass^3 90% (80% to 100%), cost 2.00 (1.00 to 3.00)." in output.text
    assert "useless: pass^3 0% (0% to 0%), cost inf" in output.text
