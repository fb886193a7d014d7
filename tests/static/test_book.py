"""What the book has, and what it must never have."""

import json
import random
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from grading.kit import save
from static_book import broken_links, given_away, search_terms, texts_of_book
from static_site import IN_SMALL_BOOK

from autograder.catalog import LabSource, pick
from course import catalog
from course.site import start, tools
from course.site.book.answers import SolvedLab, without_answers
from course.site.book.contents import class_book
from course.site.book.lab_page import lab_page
from course.site.book.render import render
from course.views.start import map_of
from course.workspace.folder import handouts
from course.workspace.progress import course_progress


def page_of(site, name):
    return BeautifulSoup((site / "book" / f"{name}.html").read_bytes(), "html.parser")


def test_every_link_and_picture_leads_somewhere(root):
    assert broken_links(root / "course") == []
    assert broken_links(root / "class" / "site") == []
    manual = {path.stem for path in (root / "course" / "book" / "manual").iterdir()}
    assert manual == {path.stem for path in catalog.DOCS.glob("*.md")}


def test_a_lab_has_its_pictures_predictions_and_traces_and_blank_exercises(root):
    for site in (root / "course", root / "class" / "site"):
        page = page_of(site, "03-the-loop")
        assert len(page.select(".book-picture img")) == 2
        assert "The order alone" in [fold.text for fold in page.select("summary")]
        assert "Verdict: PASS" in page.text
        assert page.select(".book-output .ll-stepper")
        exercises = page.select(".book-exercise pre")
        assert ["YOUR CODE HERE" in each.text for each in exercises] == [True] * 4
    assert page_of(root / "course", "08-stopping").select("img.book-plot")
    assert page_of(root / "course", "17-coding-agent").select('.book-open a[href="install.html"]')


def test_no_answer_hint_or_rubric_is_shown_or_can_be_searched_for(root):
    texts = texts_of_book(root / "course")
    for number in IN_SMALL_BOOK:
        source, handout = pick(catalog.labs(), number), pick(handouts(), number)
        assert given_away(texts, source, handout) == []
    leaky = source.lesson.read_text(encoding="utf-8") + source.checks.read_text(encoding="utf-8")
    kinds = {secret.split()[0] for secret in given_away([leaky], source, handout)}
    assert kinds == {"answer", "hint", "rubric"}, "each kind would be noticed"
    terms = search_terms(root / "class" / "site")
    assert "perceiv" in terms
    assert "firmer" not in terms, "a word of the rubric"


def test_a_class_book_has_only_what_was_released_to_it(root):
    book = root / "class" / "site" / "book"
    pages = {path.stem for path in book.rglob("*.html")}
    assert pages == {"index", "search", "03-the-loop", "glossary", "install"}


def course_lab(number):
    return SolvedLab(pick(handouts(), number), pick(catalog.labs(), number))


def test_the_manual_loses_a_listing_that_is_an_answer():
    lab = course_lab("05")
    other = "```python\nstate = record(state, event)\n```"
    text = without_answers(f"```python\n{lab.answers_to_run['run']}\n```\n\n{other}", [lab])
    assert "agent.think" not in text
    assert "you write it in [lab 05]" in text
    assert other in text


def test_a_project_is_shown_with_the_baseline_agent():
    assert "plain_loop" in course_lab("30").answers_to_run["solve"]
    assert not course_lab("16").is_project


def teachers_lab(folder, answer):
    cells = [
        nbformat.v4.new_markdown_cell(
            "% of jobs: [next](../41-later/41-later.ipynb) ![far](https://example.com/a.png)\n"
            "![lost](data/lost.png) ![answers](../../source/key.png) ![pasted](attachment:a.png)",
            attachments={"a.png": {"image/png": "AAAA"}},
        ),
        nbformat.v4.new_code_cell("print(task)", id="demo-before"),
        nbformat.v4.new_code_cell("show(source)", id="demo-quotes"),
        nbformat.v4.new_code_cell(answer, id="answer-limit"),
        nbformat.v4.new_code_cell("print(limit)", id="demo-after"),
    ]
    lab = LabSource(folder / "40-ours")
    save(lab.notebook, nbformat.writes(nbformat.v4.new_notebook(cells=cells)).encode())
    save(lab.checks, b"")
    return lab


def test_a_teachers_own_lab_gives_nothing_away_and_fetches_nothing(tmp_path):
    answer = "limit = sum(range(1000))"
    handout = teachers_lab(tmp_path / "release", "limit = ...")
    lab = SolvedLab(handout, teachers_lab(tmp_path / "source", answer))
    printed = {"demo-before": "<b>```Our task", "demo-quotes": answer, "demo-after": "499500"}
    outputs = {cell: [{"name": "stdout", "text": text}] for cell, text in printed.items()}
    said = []
    files = render(class_book({lab: lab_page(lab, outputs, "")}), said.append)
    page = BeautifulSoup(files["40-ours.html"], "html.parser").article
    assert [each.text for each in page.select(".book-output")] == ["<b>```Our task"]
    assert not any(b"499500" in data or b"range(1000)" in data for data in files.values())
    assert "% of jobs: next far" in page.text
    assert [image["src"] for image in page.select("img")] == ["data:image/png;base64,AAAA"]
    assert not page.select('a[href*="41-later"]')
    assert [line.split()[2] for line in said] == ["data/lost.png,", "../../source/key.png,"]


@pytest.mark.skipif(not shutil.which("node"), reason=tools.NO_NODE)
def test_the_browser_reads_progress_as_python_does(tmp_path):
    blank, rng, cases, expected = course_progress(tmp_path), random.Random(1), [], []

    def begun(lab):
        passed = rng.choice([lab.exercises, [x for x in lab.exercises if rng.random() < 0.5]])
        return replace(lab, passed=passed, share=0.4 if lab.after and not passed else 0)

    finished = [replace(lab, passed=lab.exercises) for lab in blank]
    some = ([begun(x) if rng.random() < n / 200 else x for x in blank] for n in range(60))
    for labs in (finished, *some):
        cases.append([{"passed": lab.passed, "share": lab.share} for lab in labs])
        page = BeautifulSoup(map_of(labs)[0], "html.parser")
        link = page.select_one(".ll-card a")
        onward = link and [link.text, link["href"].partition("#cell-id=")[2]]
        expected.append([onward, map_of(labs)[1], [lab.standing for lab in labs]])
    shutil.copy(Path(start.__file__).parent / "extension/progress.js", tmp_path / "progress.mjs")
    program = f"""
        import {{onward, summary, withProgress}} from "./progress.mjs";
        const outline = {start.outline(blank).decode()};
        console.log(JSON.stringify({json.dumps(cases)}.map(records => {{
            const labs = outline.map((lab, n) => withProgress(lab, records[n]));
            const next = onward(labs);
            return [next && [next.label, next.cell], summary(labs), labs.map(x => x.standing)];
        }})));"""
    command = ["node", save(tmp_path / "compare.mjs", program.encode())]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout) == expected
