"""The course and the mock work when they are installed, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from course.catalog import SOLUTIONS, labs

ROOT = SOLUTIONS.parent
COURSE, MOCK = (
    tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for folder in (ROOT, ROOT / "mock_llm")
)
pytestmark = pytest.mark.skipif(os.name == "nt", reason="lends libraries through symbolic links")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")
USERS_TEST = """
import openai
from mock_llm import script

def test_my_agent(mock_model):
    mock_model(script("Hello."))
    reply = openai.OpenAI().responses.create(model="any", input="Hi")
    assert reply.output_text == "Hello."
"""


def run(folder, *command, status=0):
    environment = os.environ | {"PYTHONPATH": "", "JUPYTER_DATA_DIR": str(folder / "data")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files as they are now, committed in a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("autograder", "course", "mock_llm", "docs", "exams", "labs", "solutions"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    settings = ("user.name=test", "user.email=test@example.com", "commit.gpgsign=false")
    git = ["git", *(word for setting in settings for word in ("-c", setting))]
    for command in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(folder, *git, *command)
    return folder


def wheel_of(folder, source):
    run(folder, sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", "built", source)
    return max(folder.glob("built/*.whl"), key=os.path.getmtime)


class Environment:
    """A new one, which is lent these requirements, and theirs, from the tests' own."""

    def __init__(self, folder, requirements):
        self.folder, self.root = folder, folder / "environment"
        venv.create(self.root, symlinks=True)
        self.paths = sysconfig.get_paths("venv", {"base": self.root, "platbase": self.root})
        self.python = shutil.which("python", path=self.paths["scripts"])
        self._lend(requirements, "", set())

    def _lend(self, requirements, extra, seen):
        for needed in map(Requirement, requirements):
            if needed.marker and not needed.marker.evaluate({"extra": extra}):
                continue
            found = metadata.distribution(needed.name)
            for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"} - seen:
                seen.add(top)
                Path(self.paths["purelib"], top).symlink_to(found.locate_file(top))
            for wanted in ("", *needed.extras):
                if (found.name, wanted) not in seen:
                    seen.add((found.name, wanted))
                    self._lend(found.requires or (), wanted, seen)

    def pip(self, *arguments):
        run(self.folder, sys.executable, "-m", "pip", "--python", self.python, *arguments)

    def run(self, program, *arguments, status=0):
        program = shutil.which(program, path=self.paths["scripts"])
        return run(self.folder, program, *arguments, status=status)


def course_from(source, folder):
    """An environment with the course, in which the solved lab 03 has got full marks."""
    own = Environment(folder, [*COURSE["dependencies"], "hatchling"])
    own.pip("install", *OFFLINE, "--no-compile", source)
    solutions = Path(own.paths["purelib"], "course/_bundled/solutions")
    assert not list(solutions.parent.rglob("__pycache__"))
    [solved] = json.loads(own.run("looplab", "check", solutions / "03-the-loop", "--json"))
    assert solved["score"] == solved["max_score"] > 0
    return own


def test_a_wheel_starts_checks_and_makes_a_class(tmp_path):
    own = course_from(wheel_of(tmp_path, ROOT), tmp_path)
    assert own.run("looplab", "--version") == f"looplab {COURSE['version']}\n"
    own.run("looplab", "start", "--no-launch")
    own.run("looplab", "class", "init", "class")
    for folder in ("my-labs", "class/source"):
        assert len(list(tmp_path.glob(f"{folder}/*/*.ipynb"))) == len(labs())
    [blank] = json.loads(own.run("looplab", "check", "my-labs/03-the-loop", "--json", status=1))
    assert blank["score"] == 0


def test_a_git_url_installs_and_runs_the_loop(repository, tmp_path):
    course_from(f"git+{repository.as_uri()}", tmp_path)


def test_the_mock_works_alone_beside_the_course_and_after_either_is_removed(repository, tmp_path):
    own = Environment(tmp_path, [*MOCK["dependencies"], "pytest"])
    mock = wheel_of(tmp_path, f"git+{repository.as_uri()}#subdirectory=mock_llm")
    course = wheel_of(tmp_path, repository)
    (tmp_path / "test_mine.py").write_text(USERS_TEST, encoding="utf-8")
    for steps in (
        [("install", *OFFLINE, mock)],
        [("install", *OFFLINE, "--no-compile", course)],
        [("uninstall", "-y", "looplab-mock")],
        [("install", *OFFLINE, mock), ("uninstall", "-y", "looplab")],
    ):
        for step in steps:
            own.pip(*step)
        assert "1 passed" in own.run("python", "-m", "pytest", "test_mine.py")


def test_the_mock_asks_for_the_versions_that_the_course_does():
    assert set(MOCK["dependencies"]) < set(COURSE["dependencies"])
    assert MOCK["version"] == COURSE["version"]


def test_the_changelog_opens_with_this_version():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert changelog.startswith(f"# Changelog\n\n## {COURSE['version']}\n")


def test_importing_the_autograder_neither_loads_nor_breaks_the_slow_iri_validator(tmp_path):
    program = """if True:
        import sys, autograder
        assert "jsonschema" not in sys.modules
        import nbformat, jsonschema
        assert "rfc3987_syntax" not in sys.modules
        conforms = jsonschema.FormatChecker().conforms
        assert conforms("https://example.com/é", "iri") and not conforms("not one", "iri")
        from rfc3987_syntax import parse
    """
    run(tmp_path, sys.executable, "-c", program)
