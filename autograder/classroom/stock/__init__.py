"""Settings for unmodified nbgrader. Every class's nbgrader_config.py calls `configure`."""

import os
from pathlib import Path

from nbgrader import preprocessors
from nbgrader.converters import Autograde, GenerateFeedback
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory
from traitlets.config import Config

from autograder.checking.lab import GRADING_VARIABLE
from autograder.classroom.folder import AUTHOR_ONLY, SECRET, prepare_alembic
from autograder.classroom.stock import autograde
from autograder.classroom.stock.exchange import Collect
from autograder.classroom.stock.feedback import write_our_feedback
from autograder.classroom.stock.formgrader import MarkerView


def configure(c: Config, config_file: str) -> None:
    os.environ[GRADING_VARIABLE] = "1"
    prepare_alembic()
    c.CourseDirectory.root = str(Path(config_file).resolve().parent)
    c.CourseDirectory.ignore = [*CourseDirectory.ignore.default(), *AUTHOR_ONLY, SECRET]
    sanitize = Autograde.sanitize_preprocessors.default()
    c.Autograde.sanitize_preprocessors = [autograde.SetAside, *sanitize]
    ours = {
        preprocessors.Execute: autograde.Examine,
        preprocessors.SaveAutoGrades: autograde.SaveOtherGrades,
        preprocessors.AssignLatePenalties: autograde.ApplyDeadline,
    }
    steps = Autograde.autograde_preprocessors.default()
    c.Autograde.autograde_preprocessors = [ours.get(step, step) for step in steps]
    c.Autograde.pre_convert_hook = autograde.supply_the_labs_name
    feedback = GenerateFeedback.preprocessors.default()
    c.GenerateFeedback.preprocessors = [autograde.HideTests, *feedback]
    c.GenerateFeedback.post_convert_hook = write_our_feedback
    c.HTMLExporter.preprocessors = [MarkerView]
    # As a default, and not a setting, so that a site's own exchange keeps its place.
    ExchangeFactory.collect.default_value = Collect
