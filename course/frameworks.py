"""The optional libraries of labs 14 and 15: ask for them in one line, and keep them quiet."""

import logging
import os
from importlib.util import find_spec

_MODULES = ("agent_framework", "agent_framework_openai", "agents", "mcp")
_LOGGERS = ("agent_framework", "openai.agents", "mcp")
_NO_TELEMETRY = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "AGENT_FRAMEWORK_USER_AGENT_DISABLED": "1",
    "ENABLE_INSTRUMENTATION": "false",
}
_SILENCE = logging.NullHandler()


class FrameworksMissing(ImportError):
    """The extra `frameworks` is not installed."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


def require_frameworks() -> None:
    """Call this before importing the libraries, some of which read their settings as they load."""
    if not all(map(find_spec, _MODULES)):
        raise FrameworksMissing(
            "This lab needs more libraries: run `python bootstrap.py frameworks` in the course's "
            "checkout, then restart the kernel."
        )
    os.environ.update(_NO_TELEMETRY)
    # With no handler, each failing tool is logged to stderr, and nbgrader gives such a cell zero.
    for name in _LOGGERS:
        logging.getLogger(name).addHandler(_SILENCE)
