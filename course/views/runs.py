"""What the views accept as a run."""

from collections.abc import Sequence

from autograder.errors import UnusableInput
from mock_llm import Exchange, MockModel

Run = MockModel | Sequence[Exchange]
NO_REQUESTS = "The model has had no requests yet."


def exchanges_of(run: Run) -> list[Exchange]:
    """The requests so far, copied so that a view stays as it is when the model is used again."""
    exchanges = run.exchanges if isinstance(run, MockModel) else run
    if isinstance(exchanges, Sequence) and all(isinstance(e, Exchange) for e in exchanges):
        return list(exchanges)
    raise UnusableInput(
        f"This view shows a MockModel or its .exchanges, but was given {type(run).__name__}. "
        "Pass the model, not its client. For a list of messages, use show_messages."
    )
