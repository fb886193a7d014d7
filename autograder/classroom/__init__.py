"""A class: an ordinary nbgrader course folder, and the commands that work inside it."""
