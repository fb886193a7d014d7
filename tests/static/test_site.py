"""The built site in Chromium, under sub-paths of a host that sends no special headers.

A kernel takes seconds to start, so the tests share one build and few tabs.
"""

import io
import os
import re
import shutil
import zipfile
from types import SimpleNamespace

import pytest
from grading.kit import looplab, report, save
from playwright.sync_api import expect
from static_site import (
    SiteNotebook,
    download,
    elsewhere,
    new_visitor,
    open_in_tab,
    open_notebook,
    serving,
)

from autograder.catalog import LabSource
from autograder.notebook.saved import read_notebook
from autograder.notebook.starter import reference_answers
from course import catalog
from course.workspace.folder import handouts
from course.workspace.lab_folder import LabFolder

LAB = "03-the-loop"
PATH = f"{LAB}/{LAB}.ipynb"
MODULE = "site/extensions/looplab/buttons.js"
SOURCE = LabSource(catalog.SOLUTIONS / LAB)
ANSWERS = reference_answers(SOURCE)


@pytest.fixture(scope="module")
def web(chromium, root):
    with serving({"course": root / "course"}) as host, new_visitor(chromium) as visitor:
        yield SimpleNamespace(host=host, visitor=visitor, course=f"{host.url}/course/")
        assert any("libraries-" in url for url in visitor.requests), "workers are recorded too"
        assert elsewhere(visitor, host) == []


@pytest.fixture(scope="module")
def lab(web):
    """Lab 03, reached from the site's link, run blank and then solved."""
    page = web.visitor.new_page()
    page.goto(web.course)
    page.get_by_role("link", name="Open the labs").click()
    expect(page.get_by_text("PASS: restocked exactly 22")).to_be_visible()
    page.get_by_role("link", name="03  The loop").click()
    notebook = SiteNotebook(page, PATH)
    notebook.run_all()
    notebook.when_blank = notebook.output("demo-standing").inner_text()
    notebook.answer(ANSWERS)
    notebook.run_all()
    return notebook


def try_out(lab, code):
    return lab.run(lab.add(code))


def stop(lab):
    lab.page.locator("[data-command='notebook:interrupt-kernel']:visible").click()


def test_lab_03_is_solved_and_exactly_22_pass(lab):
    assert "0 of 4 exercises pass" in lab.when_blank
    assert lab.when_blank.count("TO DO") == 4, "Run All goes on past a check that fails"
    assert "Finished: 4 of 4" in lab.output("demo-standing").inner_text()
    expect(lab.output('print("Verdict:"')).to_contain_text("Verdict: PASS")
    ordered = "w = Warehouse(); run_agent(MockModel(clerk).client(), w.tools, TASK)"
    facts = "[o.quantity for o in w.orders], verdict(w.item('ABC-1'), w.orders), sys.platform"
    said = try_out(lab, f"import sys; {ordered}; print({facts}, type(model.client()))")
    assert "[22] PASS emscripten <class 'openai.OpenAI'>" in said
    assert [
        cell["id"] for cell in lab.cells() if cell["type"] == "code" and lab.error(cell["id"])
    ] == []
    expect(lab.output("live_model()")).to_contain_text("This site calls none")
    pictures = lab.page.locator(".jp-NotebookPanel:visible img")
    widths = "all => Promise.all(all.map(each => each.decode().then(() => each.naturalWidth)))"
    assert min(pictures.evaluate_all(widths)) > 0


def test_hints_end_in_the_answer_and_widgets_reach_the_kernel(lab):
    said = try_out(lab, 'for _ in range(5): hint("verdict")')
    assert "Hint 1 of" in said
    assert "Show the reference answer" in said
    playground = lab.add("""
from course.views.stopping import Played, show_playground
show_playground(lambda trouble, *_: Played(trouble.upper(), "", True, 1, []), ["ab", "cd"], [], {})
""")
    lab.run(playground)
    lab.output(playground).locator("select").select_option("cd")
    expect(lab.output(playground).locator(".ll-live")).to_contain_text("CD")


def test_an_approved_review_is_saved_as_approved(lab):
    cell = lab.add("""
from types import SimpleNamespace
from course.views.review import show_review
def review(status): return SimpleNamespace(requirements={}, draft="", previous="", status=status)
show_review(review("waiting"), lambda *_: review("approved"), lambda *_: {})
""")
    lab.run(cell)
    lab.output(cell).get_by_role("button", name="Approve").click()
    expect(lab.output(cell).locator(".ll-still")).to_contain_text("Approved")
    assert "Approved" in str(lab.saved()["cells"][-1]["outputs"])


def test_a_library_that_comes_on_demand_brings_what_it_imports(lab):
    said = try_out(
        lab,
        """
import anthropic
from mock_llm import script
other = MockModel(script("Three are left.")).anthropic_client()
asked = [{"role": "user", "content": "How many?"}]
print(other.messages.create(model="any", max_tokens=50, messages=asked).content[0].text)
""",
    )
    assert "Three are left." in said


def test_code_that_wants_a_thread_runs_without_one(lab):
    said = try_out(
        lab,
        """
import asyncio, sqlite3
from concurrent.futures import ThreadPoolExecutor
async def both():
    return await asyncio.gather(asyncio.sleep(0.01, "slow"), asyncio.to_thread(str, 2))
with ThreadPoolExecutor(1) as thread:
    print(thread.submit(asyncio.run, both()).result(), await asyncio.sleep(0, "then"))
""",
    )
    assert "['slow', '2'] then" in said


def test_a_check_stops_a_loop_that_swallows_everything(lab):
    said = try_out(
        lab,
        """
from autograder import Lab
spin = Lab("spin")
spin.exercise("spinner", points=1, hints=[], seconds=0.1).case("ends")(lambda t: t.answer())
def spinner():
    while True:
        try:
            while True:
                try: print("again")
                except: pass
        except: pass
try: spin.check("spinner")
except Exception: went_on = "The cell goes on"
""",
    )
    assert "ran without end" in said
    assert "The cell goes on" in try_out(lab, "print(went_on)")  # a card hides the next output


@pytest.mark.parametrize(
    ("loop", "running"),
    [
        ("while True: print('again')", "the rest is left out"),
        ("import time; print('asleep'); time.sleep(1e6)", "asleep"),
    ],
)
def test_stop_ends_a_cell_that_runs_away(lab, loop, running):
    cell = lab.add(loop)
    lab.start(cell)
    expect(lab.output(cell)).to_contain_text(running)
    stop(lab)
    expect(lab.output(cell)).to_contain_text("KeyboardInterrupt")
    assert "Restock" in try_out(lab, "print(TASK)")


def test_a_cell_that_will_not_stop_ends_in_a_restart_that_works(lab):
    cell = lab.add("import itertools; print('counting'); sum(itertools.count())")
    lab.start(cell)
    expect(lab.output(cell)).to_contain_text("counting")
    stop(lab)
    lab.page.get_by_role("tab", name="START.ipynb").click()  # The offer is not for this one.
    offer = lab.page.get_by_role("alert").filter(has_text=f"A cell in {LAB}.ipynb")
    offer.get_by_role("button", name="Restart").click()
    lab.restarted()
    assert "False" in try_out(lab, "print('TASK' in dir())")


def test_progress_shows_on_the_map_and_the_download_is_a_work_folder(web, lab, tmp_path):
    lab.page.get_by_role("tab", name="START.ipynb").click()
    expect(lab.page.get_by_text(re.compile(r"^4 of \d+ exercises passed"))).to_be_visible()
    assert not any("/22-skills.ipynb" in path for path, _ in web.host.sent), "it reads no lab"
    lab.page.get_by_role("tab", name=f"{LAB}.ipynb").click()
    shutil.unpack_archive(download(lab.page, tmp_path), tmp_path)
    assert reference_answers(LabSource(tmp_path / "my-labs" / LAB)) == ANSWERS
    assert "4 of 4" in re.search("03 .*", looplab(tmp_path, "progress").stdout)[0]
    [published] = [each for each in handouts() if each.name == LAB]
    assert not LabFolder.find(tmp_path / "my-labs", LAB).is_behind(published)


def write_elsewhere(lab, theirs, ours=None):
    """Change the stored notebook as another tab does, and perhaps this tab's at the same time."""
    lab.saved()
    lab._panel.evaluate(
        """({context, model}, [site, theirs, ours]) => navigator.locks.request(site, async () => {
            const question = cells => cells.find(cell => cell.id === "written-question");
            const files = await jupyterapp.serviceManager.contents._defaultDrive.storage;
            const file = await files.getItem(context.path);
            question(file.content.cells).source = theirs;
            await files.setItem(context.path, {...file, last_modified: new Date().toISOString()});
            if (ours) question(model.sharedModel.cells).setSource(ours);
        })""",
        [lab.page.url.partition("lab/index.html")[0], theirs, ours],
    )


def test_a_stale_tab_loses_nothing_that_another_has_written(lab, tmp_path):
    def written(path):
        return next(c.source for c in read_notebook(path).cells if c.id == "written-question")

    write_elsewhere(lab, "Newer")
    lab.start("setup-imports")
    expect(lab.page.locator(".jp-NotebookPanel:visible")).to_contain_text("Newer")

    write_elsewhere(lab, "Theirs", ours="Ours")
    expect(lab.page.get_by_text("was also changed elsewhere")).to_be_visible()

    write_elsewhere(lab, "Newest")
    shutil.unpack_archive(download(lab.page, tmp_path), tmp_path)
    assert written(tmp_path / "my-labs" / PATH) == "Newest"
    assert [written(path) for path in tmp_path.glob("my-labs/backups/*")] == ["Theirs"]


def test_a_later_lab_runs_the_learners_own_loop_and_shows_a_plot_from_the_build(lab):
    answers = reference_answers(LabSource(catalog.SOLUTIONS / "05-state"))
    answers["run"] = answers["run"].replace("    try:", '    print("My own loop.")\n    try:')
    lab.close()
    first = open_in_tab(lab.page, "05-state/05-state.ipynb")
    first.answer(answers)
    first.run_all(to="check-run")
    expect(first.output("check-run")).to_contain_text("Saved in my_agent/loop.py")
    first.close()
    later = open_in_tab(lab.page, "08-stopping/08-stopping.ipynb")
    later.run_all(to="answer-turn_cap")
    expect(later.output("given-my_agent")).to_contain_text("Yours: record, request_for, run.")
    shown = later.page.locator(".jp-OutputArea-output").get_by_text("My own loop.")
    expect(shown.first).to_be_attached()

    [plot] = [cell["id"] for cell in later.cells() if cell["id"].endswith("-plot")]
    assert "when the site was built" in later.run(plot)
    picture = later.output(plot).locator("img")
    assert picture.evaluate("img => img.decode().then(() => img.naturalWidth)") > 500


def test_work_outlasts_a_new_edition_and_gets_the_same_marks_in_class(web, lab, root, tmp_path):
    teacher, page = shutil.copytree(root / "class", tmp_path / "class"), web.visitor.new_page()
    web.host.sites["class"] = teacher / "site"
    web.host.python.clear()
    os.utime(teacher / MODULE, (0, 0))  # so old that a browser will trust its cached copy
    notebook = open_notebook(page, f"{web.host.url}/class/", PATH, with_kernel=False)
    assert ANSWERS["verdict"] not in [cell["source"] for cell in notebook.cells()], "another site"
    notebook.answer(ANSWERS | {"verdict": 'def verdict(item, orders):\n    return "PASS"'})
    notebook.set_source("written-question", "My own words, 在庫")
    notebook.saved()

    source = teacher / "source" / PATH
    source.write_bytes(source.read_bytes().replace(b"# Lab 03:", b"# Our lab 03:"))
    looplab(teacher, "class", "release", "03", "--site")
    with (teacher / MODULE).open("a") as module:
        module.write("window.isRebuilt = true;")
    web.host.python.set()
    page.reload()
    expect(page.get_by_text("has a new edition")).to_be_visible()
    assert page.evaluate("window.isRebuilt"), "the browser's cached code is not used"
    notebook = SiteNotebook(page, PATH)
    assert "My own words, 在庫" in [cell["source"] for cell in notebook.cells()]
    assert notebook.cells()[0]["source"].startswith("# Our lab 03:")
    notebook.run_all()
    cards = {name: notebook.output(f"check-{name}").inner_text() for name in ANSWERS}
    shown = [float(re.search(r"(\d+) of \d+ point", card)[1]) for card in cards.values()]
    assert [points > 0 for points in shown] == [True, True, True, False]
    assert "reference answer" not in try_out(notebook, 'for _ in range(5): hint("verdict")')

    notebook.saved()
    save(tmp_path / "in" / "ada.zip", download(page, tmp_path).read_bytes())
    with page.expect_download() as waiting:
        page.evaluate("jupyterapp.commands.execute('docmanager:download')")
    waiting.value.save_as(tmp_path / "in" / "bo.ipynb")
    looplab(teacher, "class", "grade", "03", tmp_path / "in", "--unconfined")
    marks = report(teacher, LAB)
    assert {name: [float(row[x]) for x in ANSWERS] for name, row in marks.items()} == {
        "ada": shown,
        "bo": shown,
    }


def everything_in(files):
    """The text of each file, however it is zipped or quoted."""
    for name, content in files:
        if name.endswith((".zip", ".whl")):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                yield from everything_in((x, archive.read(x)) for x in archive.namelist())
        else:
            yield name.encode() + b"\n" + content.replace(b'\\"', b'"')


def test_a_class_site_holds_no_answer_attempt_rubric_or_secret(root):
    def found(site, needles):
        files = ((str(x), x.read_bytes()) for x in site.rglob("*") if x.is_file())
        whole = b"\0".join(everything_in(files))
        return {name for name, needle in needles.items() if needle.encode() in whole}

    handout = (catalog.LABS / PATH).read_text(encoding="utf-8").replace('\\"', '"')
    handout += SOURCE.checks.read_text(encoding="utf-8")

    def own_line(text):
        lines = (line.strip() for line in text.splitlines() if line.isascii() and "\\" not in line)
        return max((line for line in lines if line not in handout), key=len)

    [question] = [c for c in read_notebook(SOURCE.notebook).cells if c.id.startswith("written-")]
    needles = {name: own_line(answer) for name, answer in ANSWERS.items()} | {
        "rubric": own_line(question.source),
        "attempts": own_line(SOURCE.attempts.read_text(encoding="utf-8")),
        "secret": (root / "class" / "class-secret.txt").read_text(encoding="utf-8").split()[-1],
    }
    assert found(root / "class" / "site", needles) == set()
    assert found(root / "course", needles) == set(ANSWERS), "the last hint shows these"
    assert found(root / "class" / "source", needles) >= {"rubric", *ANSWERS}


def test_a_class_site_is_not_rebuilt_with_answers(root):
    said = looplab(root, "site", "class/site", status=2).stderr
    assert "is a class's site" in said
