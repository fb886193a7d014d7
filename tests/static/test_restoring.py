"""Restoring, moving and uploading files on the site.

my-labs-0.2.zip is a download from release 0.2's site, in which lab 03's `verdict` had passed. The
reference answers of the other labs were taken out, to keep it small.
"""

import json
import re
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect
from static_site import download, new_visitor, open_in_tab, open_notebook, serving

from course import catalog

LAB = "03-the-loop"
NAME = f"{LAB}.ipynb"
PATH = f"{LAB}/{NAME}"
PROGRESS = f".looplab/{LAB}/progress.json"
EARLIER = Path(__file__).with_name("my-labs-0.2.zip")


@pytest.fixture(scope="module")
def host(root):
    with serving({"course": root / "course"}) as running:
        running.python.clear()
        yield running


@pytest.fixture(scope="module")
def tab(chromium, host):
    with new_visitor(chromium) as visitor:
        page = visitor.new_page()
        page.goto(f"{host.url}/course/lab/index.html")
        expect(page.get_by_text("PASS: restocked exactly 22")).to_be_visible()
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        yield page


@pytest.fixture
def page(tab):
    """Loading JupyterLab takes seconds, so the tests share a tab, which is emptied for each."""
    return emptied(tab)


def emptied(page):
    page.evaluate(
        """async () => {
            const {shell, commands, serviceManager} = jupyterapp;
            for (const panel of [...shell.widgets("main")])
                if (panel.context.path !== "START.ipynb") panel.dispose();
            await navigator.locks.request(new URL("..", location).href, async () =>
                (await serviceManager.contents._defaultDrive.storage).clear());
            await commands.execute("apputils:dismiss-notification", {});
            await commands.execute("filebrowser:go-to-path", {path: "/"});
        }"""
    )
    return page


def notebook(answer):
    document = json.loads((catalog.LABS / PATH).read_bytes())
    next(cell for cell in document["cells"] if cell["id"] == "written-question")["source"] = answer
    return json.dumps(document)


def answer_in(text):
    cells = json.loads(text)["cells"]
    return "".join(next(cell for cell in cells if cell["id"] == "written-question")["source"])


def store(page, path, text):
    page.evaluate(
        """async ([path, text]) => {
            const files = await import("../extensions/looplab/files.js");
            const {contents} = jupyterapp.serviceManager;
            await files.makeFolder(contents, path.split("/").slice(0, -1).join("/"));
            await contents.save(path, files.asModel(path, new TextEncoder().encode(text)));
        }""",
        [path, text],
    )


def stored(page, path):
    get = "path => jupyterapp.serviceManager.contents.get(path, {content: true, format: 'text'})"
    return page.evaluate(get, path)["content"]


def backed_up(page):
    get = "() => jupyterapp.serviceManager.contents.get('backups', {content: true})"
    return sorted(answer_in(stored(page, item["path"])) for item in page.evaluate(get)["content"])


def open_lab(page):
    return open_in_tab(page, PATH, with_kernel=False)


def zipped(path, files, days_ago=0):
    """The earlier release's zip, with these files added or replaced."""
    when = (datetime.now() - timedelta(days=days_ago)).timetuple()[:6]
    files = {f"my-labs/{name}": content for name, content in files.items()}
    with zipfile.ZipFile(EARLIER) as earlier, zipfile.ZipFile(path, "w") as archive:
        for member in earlier.infolist():
            if member.filename not in files:
                archive.writestr(member, earlier.read(member))
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, when), content)
    return path


def answer_dialog(page, button):
    dialog = page.locator(".jp-Dialog")
    expect(dialog.locator(".jp-Dialog-header")).not_to_be_empty()
    said = dialog.text_content()
    dialog.locator(".jp-Dialog-footer button", has_text=re.compile(button)).click()
    expect(dialog).to_have_count(0)
    return said


def restore(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("banner").get_by_text("Restore my work").click()
    chooser.value.set_files(path)
    return answer_dialog(page, "Ok|Close|Dismiss")


def row(page, name):
    return page.locator(".jp-DirListing-item").filter(has=page.get_by_text(name, exact=True))


def drop_from_desktop(page, file, target):
    target.hover()
    box = target.bounding_box()
    place = {"x": box["x"] + 60, "y": box["y"] + box["height"] / 2}
    data = {"items": [], "files": [str(file)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "data": data, **place})


def test_the_earlier_releases_zip_is_restored_with_its_progress(page):
    # The notebook, its progress, and two copies of a recording that the course no longer has.
    assert "4 files were brought in" in restore(page, EARLIER), "and none that the site has"
    expect(page.get_by_text(re.compile(r"^1 of \d+ exercises passed"))).to_be_visible()
    assert answer_in(stored(page, PATH)) == "Written on the earlier site."


def test_every_file_goes_from_one_browser_to_another(page, tmp_path):
    files = {
        "my_agent/parts/mine.py": "\ufeff# 在庫\r\n".encode(),
        ".looplab/runs/first.db": bytes(range(256)),
        "notes/empty.txt": b"",
        f"{LAB}/data/mine.json": b'{"kept":  "as typed"}',
    }
    restore(page, zipped(tmp_path / "mine.zip", files))
    store(page, PATH, notebook("From the first browser"))
    carried, second = download(page, tmp_path), emptied(page)
    store(second, PATH, (catalog.LABS / PATH).read_text(encoding="utf-8"))  # saved later, but blank
    assert "backups" not in restore(second, carried)
    assert "No file in this browser was changed" in restore(second, carried)
    with zipfile.ZipFile(download(second, tmp_path)) as archive:
        assert {name: archive.read(f"my-labs/{name}") for name in files} == files
        assert answer_in(archive.read(f"my-labs/{PATH}")) == "From the first browser"
        assert json.loads(archive.read(f"my-labs/{PROGRESS}"))["passed"] == ["verdict"]


def test_the_newer_version_stays_and_records_add_up(page, tmp_path):
    def from_day(name, days_ago, more=()):
        files = {PATH: notebook(name), PROGRESS: json.dumps({"passed": [name]}), **dict(more)}
        return zipped(tmp_path / f"{name}.zip", files, days_ago)

    record = ".looplab/record.json"
    restore(page, from_day("Monday", 3))
    later = {record: '{"a": {"saved": 2, "code": "later"}, "b": 1, "c": 1}'}
    assert "was newer in the zip" in restore(page, from_day("Tuesday", 2, later))
    assert answer_in(stored(page, PATH)) == "Tuesday"

    open_lab(page).set_source("written-question", "Today")
    earlier = {record: '{"a": {"saved": 1, "code": "earlier"}, "b": 2}'}
    store(page, record, earlier[record])
    assert "is newer in this browser" in restore(page, from_day("Wednesday", 1, later))
    assert answer_in(stored(page, PATH)) == "Today"
    assert backed_up(page) == ["Monday", "Wednesday"]
    assert sorted(json.loads(stored(page, PROGRESS))["passed"]) == [
        "Monday",
        "Tuesday",
        "Wednesday",
    ]
    assert json.loads(stored(page, record)) == {"a": {"saved": 2, "code": "later"}, "b": 2, "c": 1}


def test_a_zip_that_cannot_be_used_changes_nothing(page, tmp_path):
    def made(name, files):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for path, content in files.items():
                archive.writestr(path, content)
        return tmp_path / name

    (tmp_path / "cut.zip").write_bytes(EARLIER.read_bytes()[:5000])
    refusals = {
        "damaged": tmp_path / "cut.zip",
        "no Loop Lab work": made("photos.zip", {"cat.jpg": "cat"}),
        "a class's site": made("class.zip", {f"my-class/{LAB}/.edition/{PATH}": "{}"}),
        "10000 files": made("many.zip", dict.fromkeys(map(str, range(10_001)), "")),
        "newer Loop Lab": zipped(
            tmp_path / "new.zip", {".looplab/work-folder.json": '{"format": 99}'}
        ),
        "outside its work folder": zipped(tmp_path / "out.zip", {"../notes.txt": "Mine"}),
    }
    for reason, path in refusals.items():
        assert reason in restore(page, path)
    assert stored(page, PATH).count("on the earlier site") == 0


def test_a_move_or_a_rename_over_work_asks_and_keeps_a_copy(page):
    def drag():
        row(page, NAME).hover()
        page.mouse.down()
        box = row(page, LAB).bounding_box()
        page.mouse.move(box["x"] + 60, box["y"] + box["height"] / 2, steps=10)
        page.mouse.up()

    store(page, PATH, notebook("Newer"))
    store(page, NAME, notebook("Older"))
    drag()
    assert "Replace your work?" in answer_dialog(page, "Cancel")
    assert (answer_in(stored(page, PATH)), answer_in(stored(page, NAME))) == ("Newer", "Older")
    drag()
    answer_dialog(page, "Replace")
    expect(row(page, NAME)).to_have_count(0)
    assert (answer_in(stored(page, PATH)), backed_up(page)) == ("Older", ["Newer"])

    store(page, f"{LAB}/mine.ipynb", notebook("Mine"))
    store(page, PROGRESS, json.dumps({"passed": ["verdict"], "notebook": NAME}))
    open_lab(page)
    page.evaluate(
        "() => { window.done = jupyterapp.shell.currentWidget.context.rename('mine.ipynb') }"
    )
    answer_dialog(page, "Replace")
    page.evaluate("() => window.done")
    assert backed_up(page) == ["Mine", "Newer"]
    assert json.loads(stored(page, PROGRESS))["notebook"] == "mine.ipynb"


def test_a_file_from_the_desktop_lands_in_its_folder(page, tmp_path):
    (tmp_path / "notes.txt").write_text("Mine")
    drop_from_desktop(page, tmp_path / "notes.txt", row(page, "01-one-call"))
    expect(page.get_by_text("notes.txt is now in 01-one-call")).to_be_visible()
    assert stored(page, "01-one-call/notes.txt") == "Mine"

    store(page, PATH, notebook("Newer"))
    (tmp_path / NAME).write_text(notebook("Older"))
    drop_from_desktop(page, tmp_path / NAME, row(page, "glossary.md"))
    answer_dialog(page, "Overwrite")
    expect(page.get_by_text(f"{NAME} is now in {LAB}")).to_be_visible()
    assert (answer_in(stored(page, PATH)), backed_up(page)) == ("Older", ["Newer"])

    drop_from_desktop(page, EARLIER, row(page, "glossary.md"))
    assert "Your work is restored" in answer_dialog(page, "Ok")


def test_an_open_notebook_takes_up_a_zip_that_was_packed_again(chromium, root, tmp_path):
    with zipfile.ZipFile(EARLIER) as earlier, zipfile.ZipFile(tmp_path / "again.zip", "w") as again:
        again.writestr("__MACOSX/my-labs 2/._START.ipynb", "litter")
        for name in earlier.namelist():
            again.writestr(name.replace("my-labs", "Downloads/my-labs 2"), earlier.read(name))
    with serving({"course": root / "course"}) as host, new_visitor(chromium) as visitor:
        lab = open_notebook(page := visitor.new_page(), f"{host.url}/course/", PATH)
        assert "Your work is restored" in restore(page, tmp_path / "again.zip")
        expect(page.get_by_text("has a new edition")).to_be_visible()
        assert "Written on the earlier site." in [cell["source"] for cell in lab.cells()]
        lab.run_all(to="check-verdict")
        expect(lab.output("check-verdict")).to_contain_text("PASS")
