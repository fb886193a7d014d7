"""Fixtures that all tests share: a clean environment, and JupyterLab in a browser."""

import gc
import os
import sys
from functools import lru_cache
from unittest.mock import patch

import pytest

MOST_CORES = 8  # more would only wait for the longest file
LONGEST = ("test_labs.py", "test_site.py", "test_nbgrader.py")


@pytest.fixture(scope="module", autouse=True)
def _own_environment():
    """Loading a class's nbgrader_config.py sets variables. No test reaches a real model unasked."""
    with patch.dict(os.environ, LOOPLAB_LIVE="off"):
        os.environ.pop("LOOPLAB_GRADING", None)  # a session's fixture may have loaded one already
        yield


@pytest.fixture(scope="session", autouse=True)
def _quick_starts():
    """Costs that a command pays once, and that the tests would pay hundreds of times."""
    from nbgrader import api

    from autograder.classroom.grading import workers

    def can_fork():
        """The command has one thread, so it forks on Linux. Only pytest's would prevent that."""
        return sys.platform == "linux" and hasattr(os, "fork")

    gc.freeze()  # or every full collection would walk through all the imported libraries
    gc.set_threshold(50_000)  # as the command does
    # A closed gradebook's engine has no connections left, but keeps its compiled queries.
    engines = lru_cache(maxsize=8)(api.create_engine)
    with patch.object(workers, "_can_fork", can_fork), patch.object(api, "create_engine", engines):
        yield


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """A temporary folder that all of this run's worker processes see."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def solved_runs(shared_folder):
    """Where test_labs.py leaves each lab's outputs, so that other tests need not run it again."""
    return shared_folder / "solved-runs"


@pytest.fixture(scope="module")
def chromium():
    """A running Chromium. Playwright holds this thread's event loop, so it ends with the module."""
    import browser

    path = browser.find_chromium()
    if path is None:
        reason = "No Chromium: put chromium on PATH, or name the program in LOOPLAB_CHROMIUM"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    with browser.chromium(path, browser.NO_OPTIMISING) as running:
        yield running


@pytest.fixture
def page(chromium):
    """A new tab, for `browser.Notebook(page, server, path)`."""
    tab = chromium.new_page(viewport={"width": 1280, "height": 900})
    yield tab
    tab.close()


@pytest.fixture
def jupyterlab(chromium, tmp_path):
    """A JupyterLab that serves `tmp_path`. It is not started where there is no browser."""
    import browser

    with browser.jupyterlab(tmp_path) as server:
        yield server


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests often wait for a browser or a time limit."""
    return min(os.cpu_count() or 1, MOST_CORES) + 1


def pytest_collection_modifyitems(items):
    """Start the longest files first, or one core ends the run alone."""
    order = {name: place for place, name in enumerate(LONGEST)}
    items.sort(key=lambda item: order.get(item.path.name, len(order)))
