"""Marking in the real Formgrader."""

import base64
import contextlib
import io

import pytest
from grading.kit import TINY, Book, feedback, gradebook, hand_in, looplab, mark_by_hand, save
from grading.platforms import table, write_csv
from PIL import Image

pytestmark = pytest.mark.usefixtures("remembered")

F = f"{TINY}.ipynb"
ESSAY = "Two twos are four. <img src=x onerror='window.ran=1'><script>window.ran=1</script>"
PLAN = b'<svg xmlns="http://www.w3.org/2000/svg" width="44" height="9"/>'


def with_trace(book):
    demo = {"cell_type": "code", "id": "demo-trace", "metadata": {}, "execution_count": None}
    demo |= {"outputs": [], "source": "print('turn 1', 'gave', quadruple(5))"}
    book.cells.insert(book.cells.index(book["Why does doubling"]), demo)
    return book


@pytest.fixture(scope="module")
def root(new_class, right, blank, grade):
    root = new_class()
    source = with_trace(Book(path := root / "source" / TINY / F))
    save(path, source.add("![A plan](data/plan.svg)", kind="markdown"))
    save(path.parent / "data" / "plan.svg", PLAN)
    people = [["username", "name"], ["ada", "Ada Lovelace"], ["absent", "Grace Hopper"]]
    looplab(root, "class", "roster", write_csv(root.parent / "list.csv", people))
    hand_in(root, "ada", right().put("written-question", ESSAY).add("print('my own cell')").strip())
    Image.new("RGB", (33, 20), "red").save(picture := io.BytesIO(), "PNG")
    book = with_trace(right()).put("written-question", "See ![image.png](attachment:image.png)")
    pasted = {"image/png": base64.b64encode(picture.getvalue()).decode()}
    book["written-question"]["attachments"] = {"image.png": pasted}
    shown = {"text/plain": "what bo saw", "text/html": "<script>window.ran=1</script>"}
    book["demo-trace"]["outputs"] = [{"output_type": "display_data", "data": shown, "metadata": {}}]
    hand_in(root, "bo", book.put("answer-negate", "negate = lambda n: -n if n < 9 else 0"))
    hand_in(root, "cy", right())
    hand_in(root, "di", blank())
    hand_in(root, "di", right(), f"{TINY}-Copy1.ipynb")
    grade(root, TINY)
    hand_in(root, "cy", b"%PDF")
    grade(root, TINY)
    return root


@pytest.fixture(scope="module")
def server(chromium, root):
    import browser

    with contextlib.chdir(root), browser.jupyterlab(root) as running:
        yield running


@pytest.fixture
def visit(page, server, root):
    import browser

    page.set_default_timeout(browser.TIMEOUT * 1000)
    # Formgrader asks a public host for MathJax, which no test may reach.
    page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
    page.request.get(f"{server.url}/lab?token={server.token}")  # logs in

    def go(place, student=None):
        with gradebook(root) as marks:
            place += marks.find_submission_notebook(TINY, TINY, student).id if student else ""
        assert page.goto(f"{server.url}/formgrader/{place}").ok
        page.wait_for_load_state("networkidle")
        return page.locator("body").inner_text()

    return go


def marks(root):
    looplab(root, "class", "export")
    return dict(table(root / "reports" / "marks.csv"))


def test_a_manual_mark_reaches_the_export(page, visit, root):
    shown = visit("submissions/", "ada")
    in_order = ["turn 1 gave 20", "Why does", "Two twos are four.", "Rubric: two", "case passed"]
    assert sorted(in_order, key=shown.index) == in_order
    assert "my own cell" in shown
    assert page.evaluate("window.ran") is None
    for field, text in [("#written-question", "1.5"), ("#written-question-comment", "Good.")]:
        with page.expect_response(lambda response: response.request.method == "PUT") as saved:
            page.locator(field).fill(text)
            page.locator(field).blur()
        assert saved.value.ok
    assert marks(root)["ada"] == "8.5"
    assert "Good." in feedback(root, "ada")


def test_the_students_own_trace_and_picture_and_the_doubts_are_shown(page, visit):
    shown = visit("submissions/", "bo")
    assert all(text in shown for text in ("what bo saw", "why it is unconfirmed"))
    assert page.evaluate("[...document.images].map(each => each.naturalWidth)") == [33, 44]
    assert page.evaluate("window.ran") is None


def test_an_ungradable_resubmission_says_why(visit):
    assert "The file is a PDF" in visit("submissions/", "cy")


def test_everyone_has_a_name(visit):
    shown = visit("manage_students")
    assert all(name in shown for name in ("Lovelace, Ada", "Hopper, Grace"))
    assert "None, None" not in shown


def test_the_autograde_button_gives_the_same_mark(page, visit, root):
    visit(f"manage_submissions/{TINY}")
    with page.expect_response(lambda response: response.url.endswith("/di/autograde")) as done:
        row = page.locator("tr", has=page.locator("td.student-id:text-is('di')"))
        row.locator(".autograde a").click()
    assert done.value.json()["success"], done.value.json()
    assert marks(root)["di"] == "7"


def test_the_generate_feedback_button_writes_our_page_with_the_latest_marks(page, visit, root):
    mark_by_hand(root, "bo", 0.5, "Since the last export.")
    visit("manage_assignments")
    with page.expect_response(lambda response: response.url.endswith("generate_feedback")) as done:
        page.locator("tr", has_text=TINY).locator(".generate-feedback a").click()
    assert done.value.json()["success"], done.value.json()
    generated = {student: feedback(root, student) for student in ("ada", "bo", "cy", "di")}
    assert "Since the last export." in generated["bo"]
    assert not any(text in generated["bo"] for text in ("Rubric", "why it is unconfirmed", "<img"))
    looplab(root, "class", "export")
    assert generated == {student: feedback(root, student) for student in generated}


@pytest.mark.parametrize(("report", "shown"), [(TINY, "Feedback for Ada"), ("term", "Feedback in")])
def test_a_name_in_a_report_opens_inside_jupyterlab(page, visit, server, root, report, shown):
    looplab(root, "class", "export")
    page.goto(f"{server.url}/lab/workspaces/{report}/tree/reports/{report}.html")
    viewer = page.frame_locator("iframe")
    viewer.get_by_role("button", name="Ada Lovelace").first.click()
    assert shown in viewer.locator(":popover-open").inner_text()
    assert not viewer.locator("a[href]").count()  # JupyterLab would answer 403
