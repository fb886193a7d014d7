"""Catch what a view displays, without starting a kernel."""

from dataclasses import dataclass
from types import SimpleNamespace

import ipywidgets
import pytest
from bs4 import BeautifulSoup

WIDGET = "application/vnd.jupyter.widget-view+json"


def parse(html):
    page = BeautifulSoup(html, "html.parser")
    for style in page.select("style"):
        style.decompose()
    return page


@dataclass
class Output:
    bundle: dict

    @property
    def text(self):
        return self.bundle["text/plain"]

    @property
    def html(self):
        return parse(self.bundle["text/html"])

    @property
    def widget(self):
        from_json = ipywidgets.widget_serialization["from_json"]
        return from_json(f"IPY_MODEL_{self.bundle[WIDGET]['model_id']}", None)

    @property
    def live(self):
        """What a stepper shows now."""
        top, _, bottom = self.widget.children
        return parse(top.value + bottom.value)


@pytest.fixture
def shown(monkeypatch):
    """Call a view, and return the one output that it displays."""
    bundles = []
    shell = SimpleNamespace(kernel=SimpleNamespace(get_parent=dict))
    monkeypatch.setattr("IPython.core.getipython.get_ipython", lambda: shell)
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: bundles.append(bundle))

    def call(view, *args, **options):
        bundles.clear()
        assert view(*args, **options) is None
        (bundle,) = bundles
        return Output(bundle)

    return call
