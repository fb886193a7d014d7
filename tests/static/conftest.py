import os
import re
import shutil

import pytest
from filelock import FileLock
from grading.kit import looplab
from static_site import build_small_site

from course.site import tools


@pytest.fixture(scope="session")
def root(shared_folder):
    """A folder with the built course in course/, and a class's site in class/site/.

    It is built once for all the workers, so a test that changes it must use a copy.
    """
    if not shutil.which("npm"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(tools.NO_NODE)
    root = shared_folder / "sites"
    with FileLock(root.with_suffix(".lock")):
        if not (root / "built").exists():
            build(root)
            (root / "built").touch()
    return root


def build(root):
    root.mkdir(exist_ok=True)
    said = build_small_site(root / "course")
    assert {"14", "15", "17"} <= set(re.findall(r"(\d+)-\S+ cannot run in a browser", said))
    assert "The book lacks" not in said
    looplab(root, "class", "init", "class")
    looplab(root / "class", "class", "release", "04")  # not to the site: it has 03's answers
    looplab(root / "class", "class", "release", "03", "--site")
