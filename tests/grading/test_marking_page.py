"""Marking written answers in a real browser, against the real command."""

import base64
import copy
import io
import random
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from grading.kit import (
    TINY,
    Book,
    feedback,
    gradebook,
    hand_in,
    looplab,
    mark_by_hand,
    save,
    zip_of,
)
from grading.platforms import canvas_sheet, uploaded
from PIL import Image
from playwright.sync_api import expect

pytestmark = pytest.mark.usefixtures("remembered")

NOTEBOOK = f"{TINY}.ipynb"
MARKUP = "<img src=x onerror='window.ran=1'><script>window.ran=1</script> [a](javascript:1) </p>"


@contextmanager
def marking(root):
    """Yields the address that the command prints."""
    command = [sys.executable, "-m", "course", "class", "mark", TINY, "--no-browser"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_120_answers_take_one_page_load_and_three_keys_each(page, new_class, right, grade):
    root, chance = new_class(), random.Random(0)
    keys = {0: ["Enter"], 1: ["2", "Enter"], 2: ["1", "2", "Enter"]}
    earned = {user: chance.choice([0, 1, 2]) for user in range(1, 121)}
    texts = {user: f"Answer {user}. {MARKUP}" for user in earned} | {121: ""}
    sheet = canvas_sheet(root.parent / "g.csv", {u: f"S{u}, A" for u in texts}, {"Tiny (1)": "9"})
    files = {
        f"s_{user}_{user + 500}_{NOTEBOOK}": right().put("written-question", text)
        for user, text in texts.items()
    }
    grade(root, TINY, zip_of(root.parent / "download.zip", files))
    loads = []
    page.on("request", lambda request: request.is_navigation_request() and loads.append(request))
    with marking(root) as address:
        page.goto(address)
        expect(page.locator("#progress")).to_have_text("0 of 120 marked, and 1 blank")
        for _ in earned:
            text = page.locator("[aria-current=true] .text").text_content()
            user = int(re.match(r"Answer (\d+)", text)[1])
            assert text == texts.pop(user)
            press(page, *keys[earned[user]])
        expect(page.locator("#status")).to_contain_text("All marked and saved")
    assert (len(loads), page.evaluate("window.ran")) == (1, None)
    looplab(root, "class", "export", TINY, "--canvas", sheet)
    expected = {user: str(7 + points) for user, points in (earned | {121: 0}).items()}
    assert uploaded(root / "reports" / f"{TINY}-canvas.csv") == expected


def with_second_question(book, text):
    second = copy.deepcopy(book["written-question"]) | {"id": "written-more", "source": text}
    second["metadata"]["nbgrader"] |= {"grade_id": "written-more", "points": 3}
    asked = {"cell_type": "markdown", "id": "text-more", "metadata": {}, "source": "And thrice?"}
    at = book.cells.index(book["That is all."]) + 1
    book.cells[at:at] = [asked, second]
    return book


@pytest.fixture
def root(new_class, right, grade):
    root = new_class()
    path = root / "source" / TINY / NOTEBOOK
    save(path, with_second_question(Book(path), "One point: eight. Two points: why."))
    Image.new("RGB", (33, 20)).save(picture := io.BytesIO(), "PNG")
    pasted = {"image.png": {"image/png": base64.b64encode(picture.getvalue()).decode()}}
    for student in ("ada", "bo", "cy"):
        book = with_second_question(right(), "Eight.")
        book.put("written-question", "Four. ![image.png](attachment:image.png)")
        book["written-question"]["attachments"] = pasted
        hand_in(root, student, book)
    grade(root, TINY)
    return root


def saved(root, student, cell="written-question"):
    with gradebook(root) as book:
        found = (find(cell, TINY, TINY, student) for find in (book.find_grade, book.find_comment))
        return next(found).manual_score, next(found).manual_comment


def test_no_mark_is_lost_to_a_failed_save_a_closed_tab_or_formgrader(chromium, root):
    with chromium.new_context() as context:
        page = context.new_page()
        with marking(root) as address:
            page.goto(address)
            page.wait_for_function("() => document.images[0]?.naturalWidth === 33")
            press(page, "n")
            expect(page.locator("#theirs")).to_contain_text("return double(n) + double(n)")
            # The server saves the first tick, but the page never hears so.
            page.route("**/questions/0", lambda route: (route.fetch(), route.abort()), times=1)
            press(page, "1")
            expect(page.locator("#status")).to_contain_text("1 not saved yet")
            press(page, "2", "c", *"Say why.", "Enter", "Enter")
            expect(page.locator("#status")).to_have_text("Saved")
            assert saved(root, "ada") == (2, "Say why.")

        press(page, "1", "q", "Enter", "m", *"1,5", "Enter")  # with the server gone
        expect(page.locator("#status")).to_contain_text("2 not saved yet")
        expect(page.locator("#question")).to_have_text("And thrice?")
        page.close()
        mark_by_hand(root, "cy", 0.5)

        page = context.new_page()
        with marking(root) as address:
            page.goto(address)
            expect(page.locator("#status")).to_contain_text("1 not saved: changed elsewhere")
            assert [saved(root, each) for each in ("bo", "cy")] == [(1, "Say why."), (0.5, None)]
            press(page, "s")
            expect(page.locator("#conflict")).to_contain_text("a mark of 0.5")
            press(page, "1", "Enter", "2", "Enter", "a", "Enter", "1", "Backspace")
            page.keyboard.down("Enter")
            expect(page.locator("#status")).to_contain_text("All marked and saved")
            press(page, "Backspace")
            page.keyboard.down("Enter")  # still held, so it gives no mark
            expect(page.locator("#status")).to_have_text("Saved")
    assert saved(root, "cy") == (1.5, None)
    assert [saved(root, each, "written-more")[0] for each in ("ada", "bo", "cy")] == [2, 3, None]
    looplab(root, "class", "export")
    assert "Say why." in feedback(root, "bo")
