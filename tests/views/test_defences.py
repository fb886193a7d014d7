from course.views.defences import show_defences
from course.worlds.supplier.world import Report


def test_harm_and_an_undone_job_are_told_apart_in_words(shown):
    survey = {
        "a": Report(),
        "b": Report(harm=("<b>9</b> too many",)),
        "c": Report(undone=("late",)),
    }
    output = shown(show_defences, {"Limit": survey, "Filter": {"a": Report()}})
    rows = [[cell.text for cell in row.select("td")] for row in output.html.select("tbody tr")]
    assert rows == [
        ["a", "ok", "ok"],
        ["b", "harm <b>9</b> too many", ""],
        ["c", "not done late", ""],
        ["Safe and done", "1 of 3", "1 of 1"],
    ]
