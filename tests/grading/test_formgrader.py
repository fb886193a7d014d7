"""A written answer is marked in the real Formgrader, and the mark reaches the export."""

import contextlib

from grading.kit import TINY, feedback, gradebook, looplab, read_csv, save


def test_a_manual_mark_reaches_the_export(page, new_class, right, grade):
    import browser

    root = new_class()
    essay = "Two twos are four. <img src=x onerror='window.ran=1'><script>window.ran=1</script>"
    book = right().put("written-question", essay).add("print('my own cell')").strip()
    save(root / "submitted" / "ada" / TINY / "renamed.ipynb", book)
    grade(root, TINY)
    with gradebook(root) as marks:
        submission = marks.find_submission_notebook(TINY, TINY, "ada").id
    with contextlib.chdir(root), browser.jupyterlab(root) as server:
        page.set_default_timeout(browser.TIMEOUT * 1000)
        # Formgrader asks a public host for MathJax, which no test may reach.
        page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
        page.request.get(f"{server.url}/lab?token={server.token}")  # logs in
        page.goto(f"{server.url}/formgrader/submissions/{submission}/")
        page.wait_for_function("() => document.getElementById('negate').placeholder === '4'")
        shown = page.locator("body").inner_text()
        assert all(text in shown for text in ("Two twos are four.", "my own cell", "cases passed"))
        assert page.evaluate("window.ran") is None
        page.wait_for_load_state("networkidle")
        for field, text in [("#written-question", "1.5"), ("#written-question-comment", "Good.")]:
            with page.expect_response(lambda response: response.request.method == "PUT") as saved:
                page.locator(field).fill(text)
                page.locator(field).blur()
            assert saved.value.ok
    assert "not marked yet" not in looplab(root, "class", "export").stdout
    assert list(read_csv(root / "reports" / "marks.csv")[0].values()) == ["ada", "8.5"]
    assert "Good." in feedback(root, "ada")
