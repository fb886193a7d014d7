"""Time `looplab class grade` against stock nbgrader, and at scale. Linux, with bubblewrap.

Both sides grade distinct submissions of lab 03 and write feedback, and both are timed as whole
commands, start-up included. A size of 0 skips its part.

    python benchmarks/grading.py [--ours 200] [--stock 20] [--large 2000]
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from nbgrader.api import Gradebook

from autograder import Right, Wrong
from autograder.authoring.lesson import read_lesson
from autograder.catalog import load_module, pick
from course import catalog

LAB = pick(catalog.labs(), "03")
LOOPLAB = (sys.executable, "-m", "course", "class")
NBGRADER = (sys.executable, "-m", "nbgrader")
ENDLESS = "without end"  # an attempt that runs until its time limit would time the limit instead


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def submissions(count: int) -> dict[str, str]:
    """Notebooks by student. Of their answers 70% are right, 20% wrong and 10% not attempted."""
    references = read_lesson(LAB, catalog.labs()).answers
    attempts = load_module(LAB.attempts).ATTEMPTS
    starter = (catalog.LABS / LAB.name / LAB.notebook.name).read_bytes()
    notebooks = {}
    for number in range(count):
        chance, notebook = random.Random(number), json.loads(starter)
        cells = {cell["id"]: cell for cell in notebook["cells"]}
        for name, reference in references.items():
            own = [each for each in attempts if each.exercise == name]
            right = [reference, *(a.source(reference) for a in own if isinstance(a, Right))]
            wrong = [
                a.source(reference) for a in own if isinstance(a, Wrong) and ENDLESS not in a.says
            ]
            [pool] = chance.choices([right, wrong, []], [70, 20, 10])
            if pool:
                cells[f"answer-{name}"]["source"] = f"{chance.choice(pool)}\n\nSTUDENT = {number}"
        cells["written-question"]["source"] = f"The answer of student {number}."
        notebooks[f"student_{number}"] = json.dumps(notebook)
    return notebooks


def measure(folder: Path, *command: str) -> Cost:
    """Run a command. Its memory is the sum, over all its processes, of each one's own share."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(map(_memory, [process, *process.children(recursive=True)])))
            with suppress(psutil.TimeoutExpired):
                process.wait(1)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read().decode(errors="replace")[-3_000:])
    return Cost(time.perf_counter() - start, peak)


def _memory(process: psutil.Process) -> int:
    try:
        return int(process.memory_full_info().pss)
    except psutil.AccessDenied:  # a fork server shows only its resident size, which is larger
        return int(process.memory_info().rss)
    except psutil.Error:
        return 0


def new_class(folder: Path) -> Path:
    subprocess.run([*LOOPLAB, "init", folder], check=True, capture_output=True)
    subprocess.run([*LOOPLAB, "release", LAB.name], cwd=folder, check=True, capture_output=True)
    return folder


def ours(folder: Path, count: int) -> Cost:
    with zipfile.ZipFile(folder / "submissions.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for student, notebook in submissions(count).items():
            archive.writestr(f"{student}_1_{LAB.notebook.name}", notebook)
    cost = measure(folder, *LOOPLAB, "grade", LAB.name, "submissions.zip")
    with (folder / "reports" / f"{LAB.name}.csv").open(encoding="utf-8") as report:
        if [row["status"] for row in csv.DictReader(report)] != ["graded"] * count:
            sys.exit("Some submissions were not graded.")
    return report_cost("looplab", folder, count, cost)


def stock(folder: Path, count: int) -> Cost:
    for student, notebook in submissions(count).items():
        home = folder / "submitted" / student / LAB.name
        home.mkdir(parents=True)
        (home / LAB.notebook.name).write_text(notebook, encoding="utf-8")
    costs = [
        measure(folder, *NBGRADER, step, LAB.name) for step in ("autograde", "generate_feedback")
    ]
    total = Cost(sum(cost.seconds for cost in costs), max(cost.peak_bytes for cost in costs))
    return report_cost("nbgrader", folder, count, total)


def report_cost(who: str, folder: Path, count: int, cost: Cost) -> Cost:
    if len(list(folder.glob("feedback/*/*/*.html"))) != count:
        sys.exit(f"{who} did not write feedback for every student.")
    print(
        f"{who:<9}{count:>6} submissions {cost.seconds:8.1f} s {cost.seconds / count:8.3f} s each "
        f"{cost.peak_bytes / 1e6:6.0f} MB at peak",
        flush=True,
    )
    return cost


def scores(folder: Path, count: int) -> list[dict[str, float]]:
    with Gradebook(f"sqlite:///{folder / 'gradebook.db'}") as book:
        graded = [
            book.find_submission_notebook(LAB.name, LAB.name, f"student_{number}")
            for number in range(count)
        ]
        return [{grade.name: grade.auto_score for grade in each.grades} for each in graded]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, size in [("--ours", 200), ("--stock", 20), ("--large", 2_000)]:
        parser.add_argument(name, type=int, default=size, help=f"submissions (default {size})")
    sizes = parser.parse_args()
    if sizes.ours < 1:
        parser.error("--ours must be at least 1: the other parts are compared with it")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        each = ours(new_class(root / "ours"), sizes.ours).seconds / sizes.ours
        if sizes.stock:
            theirs = stock(new_class(root / "stock"), sizes.stock).seconds / sizes.stock
            shared = min(sizes.ours, sizes.stock)
            if scores(root / "ours", shared) != scores(root / "stock", shared):
                sys.exit("The scores differ.")
            print(f"{theirs / each:.1f} times stock's speed, with the same scores check by check")
        if sizes.large:
            large = ours(new_class(root / "large"), sizes.large).seconds / sizes.large
            print(f"Time for each, at {sizes.large} against {sizes.ours}: {large / each:.2f} times")


if __name__ == "__main__":
    main()
