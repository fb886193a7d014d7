"""The commands work from a built wheel, away from the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from course.catalog import SOLUTIONS, labs


def test_a_wheel_starts_checks_and_makes_a_class(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run([*build, SOLUTIONS.parent], check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert not [name for name in wheel.namelist() if "__pycache__" in name]
        wheel.extractall(site)
    environment = os.environ | {"PYTHONPATH": str(site), "JUPYTER_DATA_DIR": str(tmp_path / "data")}

    def python(*arguments, status=0):
        command = [sys.executable, *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done.stdout

    solutions = Path(python("-c", "from course.catalog import *; print(SOLUTIONS)").strip())
    assert solutions.is_relative_to(site)
    python("-m", "course", "start", "--no-launch")
    python("-m", "course", "class", "init", "class")
    for folder in ("my-labs", "class/source"):
        assert len(list(tmp_path.glob(f"{folder}/*/*.ipynb"))) == len(labs())
    [blank] = json.loads(python("-m", "course", "check", "my-labs/03-the-loop", "--json", status=1))
    [solved] = json.loads(python("-m", "course", "check", solutions / "03-the-loop", "--json"))
    assert (blank["score"], solved["score"]) == (0, solved["max_score"])
