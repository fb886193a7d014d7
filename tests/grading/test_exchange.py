"""nbgrader's exchange, with each student under a Unix account of their own."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from grading.kit import TINY, add_setting, hand_in, looplab, nbgrader, report

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="Only root can act as other accounts"
)
ACCOUNTS = {"ada": 61001, "bo": 61002}
# It imports first, since Python itself may be installed where these accounts cannot read.
STUDENT = """
import os, sys, encodings.ascii, _strptime
import autograder  # which makes nbgrader quicker to import
from pathlib import Path
from dateutil.tz import gettz
from nbgrader import utils
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import default
from traitlets.config import Config

site, account = Path(sys.argv[1]), int(sys.argv[2])
config = Config(Exchange={"root": str(site / "exchange"), "cache": str(Path.cwd() / ".cache")})
course = CourseDirectory(course_id="agents", assignment_id=sys.argv[3])
utc = gettz("UTC")
utils.get_osusername = lambda: Path.cwd().name  # the accounts are in no password file
os.setgroups([]); os.setgid(account); os.setuid(account)

def run(command):
    options = {"coursedir": course, "authenticator": Authenticator(), "config": config}
    getattr(default, command)(**options).start()
"""
READ_ALL = """
for line in (site / "paths").read_text().splitlines():
    path, reached = Path(line), site
    # What cannot be listed can still be named, unless its name is a random one.
    for part in path.relative_to(site).parts:
        if len(part) > 30 and not os.access(reached, os.R_OK):
            break
        reached /= part
    else:
        if os.access(path, os.R_OK):
            print(path.read_bytes())
"""


@pytest.fixture
def site():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        (Path(folder) / "exchange").mkdir()
        (Path(folder) / "exchange").chmod(0o777)
        for name, account in ACCOUNTS.items():
            (Path(folder) / name).mkdir(0o700)
            shutil.chown(Path(folder) / name, account, account)
        yield Path(folder)


def student(site, name, code):
    command = [sys.executable, "-c", STUDENT + code, site, str(ACCOUNTS[name]), TINY]
    done = subprocess.run(command, cwd=site / name, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2_000:]
    return done.stdout


def test_each_student_gets_their_own_feedback_and_can_read_no_others(site, tiny, right, grade):
    root = site / "agents"
    looplab(site, "class", "init", root, "--labs", tiny / "solutions")
    add_setting(root, f"c.Exchange.root = {str(site / 'exchange')!r}")
    looplab(root, "class", "release", TINY)
    nbgrader(root, f"release_assignment {TINY}")
    for name, saved_as in [("ada", TINY), ("bo", f"{TINY}-Copy1")]:
        book = right().put("written-question", f"Private words of {name}.")
        student(
            site,
            name,
            f"run('ExchangeFetchAssignment')\n"
            f"notebook = Path('{TINY}/{TINY}.ipynb').rename('{TINY}/{saved_as}.ipynb')\n"
            f"notebook.write_bytes({book.data()!r})\nrun('ExchangeSubmit')",
        )
    [sent] = site.glob("exchange/agents/inbound/bo+*")
    (sent / "linked.ipynb").symlink_to(root / "source" / TINY / f"{TINY}.ipynb")
    hand_in(root, "cy", right().put("written-question", "Private words of cy."))  # by hand
    nbgrader(root, f"collect {TINY}")
    assert not list(root.glob("submitted/*/*/linked.ipynb"))
    grade(root, TINY)
    assert {who: row["score"] for who, row in report(root).items()} == dict.fromkeys(
        [*ACCOUNTS, "cy"], "7"
    )
    nbgrader(root, f"release_feedback {TINY}")
    for name in ACCOUNTS:
        student(site, name, "run('ExchangeFetchFeedback')")
        [page] = site.glob(f"{name}/{TINY}/feedback/*/*.html")
        assert f"Private words of {name}." in page.read_text(encoding="utf-8")
    (site / "paths").write_text("\n".join(str(path) for path in site.rglob("*") if path.is_file()))
    secret = (root / "class-secret.txt").read_text(encoding="utf-8").strip()
    for name in ACCOUNTS:
        readable = student(site, name, READ_ALL)
        assert [who for who in (*ACCOUNTS, "cy") if f"Private words of {who}" in readable] == [name]
        assert not any(text in readable for text in (secret, "Rubric"))
