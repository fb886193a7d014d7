"""The `mock_model` fixture, which pytest finds wherever this package is installed."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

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
            return model

        yield start
