"""Serve a built site on loopback as a plain host would, and drive it in a browser.

with serving({"course": folder}) as host:
    notebook = open_notebook(page, f"{host.url}/course/", "03-the-loop/03-the-loop.ipynb")
"""

import shutil
import threading
import time
import zipfile
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, unquote, urlsplit

from browser import EXPOSE_APP, NO_OPTIMISING, TIMEOUT, Notebook, chromium, find_chromium
from playwright.sync_api import sync_playwright

from course.site.build import build_course_site

IN_SMALL_BOOK = ("00", "03", "08", "17")
# Firefox asks several hosts for updates and settings unless it is told not to.
_FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "dom.push.connection.enabled": False,
    "browser.region.update.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


def build_small_site(folder):
    """The whole application, but a book of only a few labs. Returns what the build said."""
    said = []
    build_course_site(folder, said.append, only=IN_SMALL_BOOK)
    return "\n".join(said)


def find(name):
    if name == "chromium":
        return find_chromium()
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextmanager
def launched(name, theme="light"):
    """A running "chromium" or "firefox". Playwright drives a stock Firefox over WebDriver BiDi."""
    if name == "chromium":
        with chromium(find(name), NO_OPTIMISING) as running:
            yield running
        return
    # Playwright cannot set the theme of one of Firefox's pages, as it does Chromium's.
    settings = _FIREFOX_OFFLINE | {"ui.systemUsesDarkTheme": int(theme == "dark")}
    settings["javascript.options.wasm_optimizingjit"] = False  # as NO_OPTIMISING
    with (
        TemporaryDirectory() as downloads,
        sync_playwright() as driver,
        driver.firefox.launch(
            channel="moz-firefox",
            executable_path=find(name),
            firefox_user_prefs=settings,
            downloads_path=downloads,
        ) as running,
    ):
        running.downloads = Path(downloads)
        yield running


class _Handler(SimpleHTTPRequestHandler):
    """No special headers, and no name that begins with a dot, as on GitHub Pages."""

    def do_GET(self):
        if "/pyodide/" in self.path:
            self.server.python.wait()
        if not self.server.is_down:
            super().do_GET()  # Otherwise the connection closes with no reply.

    def translate_path(self, path):
        name, *parts = unquote(urlsplit(path).path).strip("/").split("/")
        hidden = name not in self.server.sites or any(part.startswith(".") for part in parts)
        return "" if hidden else str(self.server.sites[name].joinpath(*parts))

    def copyfile(self, source, destination):
        content = source.read()
        self.server.sent.append((self.path, content))
        destination.write(content)

    def log_message(self, *_):
        pass


class _Host(ThreadingHTTPServer):
    request_queue_size = 128
    is_down = False

    def handle_error(self, *_):
        """A tab that closes hangs up."""


@contextmanager
def serving(sites):
    """Each folder under its own sub-path. `sent` lists the path and content of each file.

    After `python.clear()` Python does not arrive, so no kernel spends seconds on starting.
    """
    with _Host(("127.0.0.1", 0), _Handler) as host:
        host.sites, host.sent, host.url = dict(sites), [], f"http://127.0.0.1:{host.server_port}"
        host.python = threading.Event()
        host.python.set()
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            yield host
        finally:
            host.python.set()
            host.shutdown()


def new_visitor(browser, viewport=None):
    """A browser profile that has seen nothing. `requests` lists what its tabs and workers ask."""
    context = browser.new_context(viewport=viewport or {"width": 1280, "height": 900})
    context.set_default_timeout(TIMEOUT * 1000)
    context.add_init_script(EXPOSE_APP)
    context.requests = []
    context.on("request", lambda request: context.requests.append(request.url))
    return context


def elsewhere(visitor, host):
    """The requests that went to any other host."""
    ours = (f"{host.url}/", f"blob:{host.url}/", "data:")
    return [url for url in visitor.requests if not url.startswith(ours)]


def open_notebook(page, site, path, with_kernel=True):
    page.goto(f"{site}lab/index.html?path={quote(path)}")
    return SiteNotebook(page, path, with_kernel)


def start_opening(page, path):
    page.evaluate("path => { jupyterapp.commands.execute('docmanager:open', {path}) }", path)


def open_in_tab(page, path, with_kernel=True):
    """Open a notebook in a JupyterLab that is loaded already."""
    start_opening(page, path)
    return SiteNotebook(page, path, with_kernel)


def download(page, into):
    """Press Download my work, and return the zip."""
    if folder := getattr(page.context.browser, "downloads", None):
        # Firefox saves a file that a script made without telling Playwright.
        page.locator("#looplab-download").click()
        deadline = time.monotonic() + TIMEOUT
        while not (whole := [*filter(zipfile.is_zipfile, folder.glob("*.zip"))]):
            assert time.monotonic() < deadline, "nothing was downloaded"
            page.wait_for_timeout(100)
        return Path(shutil.move(whole[0], into / whole[0].name))
    with page.expect_download() as waiting:
        page.locator("#looplab-download").click()
    waiting.value.save_as(into / waiting.value.suggested_filename)
    return into / waiting.value.suggested_filename


class SiteNotebook(Notebook):
    """The notebook that a tab of the site has in front, or is about to."""

    def __init__(self, page, path, with_kernel=True):
        self.page = page
        self._wait_for(path, with_kernel)

    def close(self):
        self.saved()
        self._panel.evaluate("panel => panel.dispose()")

    def answer(self, answers):
        for name, source in answers.items():
            self.set_source(f"answer-{name}", source)

    def add(self, source):
        """Add a code cell at the end, and return its id."""
        return self._panel.evaluate(
            """({model}, source) => model.sharedModel.addCell(
                {cell_type: "code", source, metadata: {trusted: true}}).id""",
            source,
        )

    def start(self, cell):
        """Run a cell without waiting for it."""
        self._panel.evaluate(
            """(panel, index) => {
                panel.content.activeCellIndex = index;
                panel.content.deselectAll();
                jupyterapp.commands.execute("notebook:run-cell");
            }""",
            self._index(cell),
        )

    def run_all(self, to=None):
        """Run > Run All Cells, or those up to and including the cell `to`."""
        if to is not None:
            index = self._index(to) + 1
            self._panel.evaluate("(panel, i) => panel.content.activeCellIndex = i", index)
        command = "notebook:run-all-cells" if to is None else "notebook:run-all-above"
        # The command ends at the first error, while the cells after it are still to run.
        done = self._panel.evaluate_handle(
            """({content}, command) => {
                const state = {done: false};
                const replies = () => content.widgets.map(cell => cell.outputArea?.future?.done);
                jupyterapp.commands.execute(command)
                    .finally(() => Promise.allSettled(replies()))
                    .finally(() => state.done = true);
                return state;
            }""",
            command,
        )
        self.page.wait_for_function("state => state.done", arg=done, polling=50)

    def restarted(self):
        """Wait for a restart that has been confirmed, while a cell was running."""
        status = self.page.wait_for_function(
            """({sessionContext}) => {
                const status = sessionContext.session?.kernel?.status ?? "dead";
                return ["idle", "dead"].includes(status) && status;
            }""",
            arg=self._panel,
            polling=100,
        )
        assert status.json_value() == "idle"

    def saved(self):
        """The notebook's JSON, once autosave has stored it."""
        self.page.wait_for_function("panel => !panel.model.dirty", arg=self._panel, polling=100)
        return self._panel.evaluate("panel => panel.model.toJSON()")
