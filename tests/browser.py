"""Drive a real JupyterLab in Chromium.

    with chromium(path) as browser, jupyterlab(folder) as server:
        notebook = Notebook(browser.new_page(), server, "03-the-loop.ipynb")
        notebook.set_source("answer-run_agent", "...")
        assert "PASS" in notebook.run("check-run_agent")

For a JupyterLab that another command started, use `Server.at(url)` with the address it printed.
Nothing here waits for a fixed time, so a busy machine only makes it slower.
"""

import copy
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

import psutil
from playwright.sync_api import expect, sync_playwright

TIMEOUT = 180  # seconds
CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser"]  # the lightest first
LOOPBACK = {"127.0.0.1", "localhost", "::1"}
# A test's page closes before optimised code has paid back the time that compiling it takes.
NO_OPTIMISING = "--js-flags=--liftoff-only --max-opt=1"
# JupyterLab offers its application object to scripts if the page's settings say so. Saying
# so here, not on the command line, lets this work with a server that others started.
EXPOSE_APP = """
    new MutationObserver((_, observer) => {
        const data = document.getElementById("jupyter-config-data");
        if (!data?.nextSibling) return;
        const config = JSON.parse(data.textContent);
        if (!config.baseUrl) return;  // JupyterLite fills it in later
        data.textContent = JSON.stringify({...config, exposeAppInBrowser: true});
        observer.disconnect();
    }).observe(document, {childList: true, subtree: true});
"""
expect.set_options(timeout=TIMEOUT * 1000)


def find_chromium():
    """The program that LOOPLAB_CHROMIUM names, or else Chromium on PATH; None if there is none."""
    chosen = os.environ.get("LOOPLAB_CHROMIUM")
    names = [chosen] if chosen else CHROMIUMS
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium(path, *options):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", *options], timeout=TIMEOUT * 1000
        )
        try:
            yield browser
        finally:
            browser.close()


@dataclass(frozen=True)
class Server:
    url: str
    token: str

    @classmethod
    def at(cls, address):
        """From an address such as http://127.0.0.1:8888/lab?token=abc."""
        parts = urlsplit(address)
        return cls(f"{parts.scheme}://{parts.netloc}", parse_qs(parts.query).get("token", [""])[0])


def private_environment(home, settings=None):
    """An environment in which Jupyter keeps to the folder `home`, with news and updates off."""
    settings = {
        "@jupyterlab/apputils-extension:notification": {
            "fetchNews": "false",
            "checkForUpdates": False,
        },
        # Cells that are off screen must be in the page too, or their output cannot be read.
        "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
        **(settings or {}),
    }
    for plugin, values in settings.items():
        path = home / "settings" / f"{plugin.replace(':', '/')}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values), encoding="utf-8")
    folders = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    return os.environ | {name: str(home / folder) for name, folder in folders.items()}


def wait_for_server(process, home, log):
    """The server that `process`, started in `private_environment(home)`, brings up."""
    deadline = time.monotonic() + TIMEOUT
    while process.poll() is None and time.monotonic() < deadline:
        for path in (home / "runtime").glob("jpserver-*.json"):
            with suppress(json.JSONDecodeError, ConnectionRefusedError):  # not ready yet
                info = json.loads(path.read_text(encoding="utf-8"))
                socket.create_connection(("127.0.0.1", info["port"])).close()
                return Server(f"http://127.0.0.1:{info['port']}", info["token"])
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text(encoding='utf-8')}")


def stop(process):
    """End a process that a test started, with its kernels."""
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
    process.kill()
    process.wait()


@contextmanager
def jupyterlab(root, settings=None):
    """Serve the folder `root` on loopback. `settings` maps JupyterLab plugin ids to values."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        log = home / "server.log"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = [
            *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
            *("--ip=127.0.0.1", f"--port={port}", f"--ServerApp.root_dir={root}"),
            f"--IdentityProvider.token=t{secrets.token_hex()}",
            "--LabApp.extension_manager=readonly",  # the default one asks PyPI for a list
        ]
        with log.open("wb") as sink:
            process = subprocess.Popen(
                command, env=private_environment(home, settings), stdout=sink, stderr=sink
            )
        try:
            yield wait_for_server(process, home, log)
        finally:
            stop(process)


class Notebook:
    """A notebook open in JupyterLab. A cell is named by its id, or else by text in its source."""

    def __init__(self, page, server, path):
        self.page = page
        self.outside_requests = []
        page.set_default_timeout(TIMEOUT * 1000)
        page.on("request", lambda request: self._record(request.url))
        page.on("websocket", lambda connection: self._record(connection.url))
        page.add_init_script(EXPOSE_APP)
        workspace = secrets.token_hex(4)
        page.goto(
            f"{server.url}/lab/workspaces/{workspace}/tree/{quote(path)}?token={server.token}"
        )
        self._wait_for(path)

    def in_front(self, path):
        """The notebook that a link has opened in this tab, without loading the page again."""
        other = copy.copy(self)
        other._wait_for(path)
        return other

    def _wait_for(self, path, with_kernel=True):
        self._panel = self.page.wait_for_function(
            """([path, withKernel]) => {
                const panel = window.jupyterapp?.shell.currentWidget;
                const kernel = panel?.sessionContext?.session?.kernel;
                const isIdle = kernel?.connectionStatus === "connected" && kernel.status === "idle";
                return panel?.context?.path === path && panel.context.isReady
                    && (isIdle || !withKernel)
                    && !document.getElementById("jupyterlab-splash") && panel;
            }""",
            arg=[path, with_kernel],
            polling=100,
        )

    def _record(self, url):
        parts = urlsplit(url)
        if parts.scheme in {"http", "https", "ws", "wss"} and parts.hostname not in LOOPBACK:
            self.outside_requests.append(url)

    def cells(self):
        """Every cell's id, type and source, in order."""
        return self._panel.evaluate("""panel => panel.content.widgets.map(({model}) => (
            {id: model.id, type: model.type, source: model.sharedModel.getSource()}))""")

    def _index(self, cell):
        index = self._panel.evaluate(
            """({content}, wanted) => {
                const models = content.widgets.map(({model}) => model);
                const byId = models.findIndex(({id}) => id === wanted);
                return byId >= 0 ? byId : models.findIndex(({type, sharedModel}) =>
                    type === "code" && sharedModel.getSource().includes(wanted));
            }""",
            cell,
        )
        if index < 0:
            raise LookupError(f"No cell has the id or the code {cell!r}")
        return index

    def set_source(self, cell, source):
        self._panel.evaluate(
            "(panel, [i, source]) => panel.content.widgets[i].model.sharedModel.setSource(source)",
            [self._index(cell), source],
        )

    def run(self, cell):
        """Run a code cell with JupyterLab's own command, and return the text of its output."""
        finished = self._panel.evaluate_handle(
            """(panel, index) => {
                const state = {done: false};
                panel.content.activeCellIndex = index;
                panel.content.deselectAll();
                jupyterapp.commands.execute("notebook:run-cell").finally(() => state.done = true);
                return state;
            }""",
            self._index(cell),
        )
        self.page.wait_for_function("state => state.done", arg=finished, polling=50)
        self.page.wait_for_function(
            """([panel, index]) => {
                const cell = panel.content.widgets[index];
                const shown = [...cell.node.querySelectorAll(".jp-OutputArea-output")];
                return shown.length >= cell.model.outputs.length
                    && shown.every(node => !node.textContent.startsWith("Loading widget"));
            }""",
            arg=[self._panel, self._index(cell)],
            polling=50,
        )
        return "\n".join(self.output(cell).all_inner_texts())

    def output(self, cell):
        """A locator for the cell's output area, to read, click in or `expect` things of."""
        cells = self.page.locator(f"[id='{self._panel.evaluate('panel => panel.id')}'] .jp-Cell")
        return cells.nth(self._index(cell)).locator(".jp-Cell-outputArea")

    def error(self, cell):
        """The name and message of the exception that the cell's last run raised, or None."""
        return self._panel.evaluate(
            """(panel, index) => {
                const outputs = panel.content.widgets[index].model.outputs.toJSON();
                const error = outputs.find(output => output.output_type === "error");
                return error ? `${error.ename}: ${error.evalue}` : null;
            }""",
            self._index(cell),
        )
