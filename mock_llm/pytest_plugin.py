"""The `mock_model` fixture, which pytest finds wherever this package is installed."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any
from urllib.request import getproxies

import pytest

from mock_llm import MockModel, Policy


@pytest.fixture
def mock_model(monkeypatch: pytest.MonkeyPatch) -> Iterator[Callable[..., MockModel]]:
    """Call it as you would `MockModel`. It also serves the model, and points the environment at it.

    So the code under test may make its own `openai.OpenAI()`, even in another process.
    """
    with ExitStack() as servers:

        def start(policy: Policy, **options: Any) -> MockModel:
            model = MockModel(policy, **options)
            monkeypatch.setenv("OPENAI_BASE_URL", servers.enter_context(model.serve()))
            monkeypatch.setenv("OPENAI_API_KEY", "mock")
            # A proxy cannot reach loopback. Where both spellings are set, this one wins.
            bypassed = getproxies().get("no")
            monkeypatch.setenv("no_proxy", f"{bypassed},127.0.0.1" if bypassed else "127.0.0.1")
            return model

        yield start
