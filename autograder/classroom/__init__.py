"""A class: an ordinary nbgrader course folder, and the commands that work inside it."""

import autograder.submission  # noqa: F401 - first, because it makes nbgrader quicker to import
