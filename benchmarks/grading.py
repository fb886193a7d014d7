"""Time `looplab class grade` against stock nbgrader, and at scale. For Linux.

Each side grades distinct submissions of lab 03 and writes feedback, and is timed as whole commands,
start-up included. nbgrader has none of Loop Lab's settings. It runs as it comes, and then as one
process for each core, each with a class of its own. A size of 0 skips its part.

No answer sleeps, waits for input or runs into a time limit, since Loop Lab skips such waits and
nbgrader sits through them. nbgrader is given a smaller class, so its start-up is timed separately
and counted only once when its time is scaled up. The ratio is also given in CPU time, which leaves
out all waiting.

The limit is the ratio that we would reach if grading cost nothing but the checks themselves, on the
three seeds that a class uses: in one warm process, with no kernel, confinement or report.

    python benchmarks/grading.py [--ours 200] [--stock 20] [--large 2000]
"""

import argparse
import compileall
import csv
import json
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from nbgrader.api import Gradebook

from autograder import Right, Wrong
from autograder.authoring.answer_runner import AnswerRunner
from autograder.authoring.lesson import read_lesson
from autograder.catalog import load_module, pick
from autograder.classroom.folder import ClassFolder, prepare_alembic
from autograder.execution.sandbox import packages
from autograder.trial import PUBLIC_SEEDS
from course import catalog

LAB = pick(catalog.labs(), "03")
LOOPLAB = (sys.executable, "-m", "course", "class")
NBGRADER = (sys.executable, "-m", "nbgrader")
CORES = psutil.Process().cpu_affinity()
PRIVATE_SEED = 12_345
ENDLESS = "without end"  # an attempt that runs until its time limit would time the limit instead
WAITS = re.compile(r"\b(sleep|input)\b")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def submissions(count: int) -> dict[str, str]:
    """Notebooks by student. Of their answers 70% are right, 20% wrong and 10% not attempted."""
    references = read_lesson(LAB, catalog.labs()).answers
    attempts = [
        each
        for each in load_module(LAB.attempts).ATTEMPTS
        if not WAITS.search("\n".join([each.code, *each.edit.values()]))
    ]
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


def checks_alone(count: int) -> float:
    """The CPU seconds that the checks take for an average submission."""
    runner, seconds = AnswerRunner(LAB, catalog.labs()), 0.0
    for name in runner.lab.exercises:  # so that nothing is timed on its first use
        runner.lab.judge(name, runner.load({}))
    for notebook in submissions(count).values():
        cells = {cell["id"]: "".join(cell["source"]) for cell in json.loads(notebook)["cells"]}
        names = runner.load({name: cells[f"answer-{name}"] for name in runner.lab.exercises})
        start = time.process_time()
        for name in runner.lab.exercises:
            runner.lab.judge(name, names, [*PUBLIC_SEEDS, PRIVATE_SEED])
        seconds += time.process_time() - start
    return seconds / count


def measure(folders: Sequence[Path], *command: str) -> Cost:
    """Run a command in each folder at once. Memory is the sum of every process's own share."""
    start, cpu_before, peak = time.perf_counter(), _cpu_seconds(), 0
    with tempfile.TemporaryFile() as log:
        started = [subprocess.Popen(command, cwd=each, stdout=log, stderr=log) for each in folders]
        while running := [process for process in started if process.poll() is None]:
            peak = max(peak, sum(map(_memory, psutil.Process().children(recursive=True))))
            with suppress(subprocess.TimeoutExpired):
                running[0].wait(1)
        if any(process.returncode for process in started):
            log.seek(0)
            sys.exit(log.read().decode(errors="replace")[-3_000:])
    return Cost(time.perf_counter() - start, _cpu_seconds() - cpu_before, peak)


def _cpu_seconds() -> float:
    """Of the commands that have ended, and of all the processes that they waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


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
    cost = measure([folder], *LOOPLAB, "grade", LAB.name, "submissions.zip")
    with (folder / "reports" / f"{LAB.name}.csv").open(encoding="utf-8") as report:
        if [row["status"] for row in csv.DictReader(report)] != ["graded"] * count:
            sys.exit("Some submissions were not graded.")
    return report_cost("looplab", [folder], count, cost)


def stock(root: Path, count: int, processes: int) -> Cost:
    folders = [new_class(root / str(number)) for number in range(min(processes, count))]
    for folder in folders:
        (folder / "nbgrader_config.py").write_text("c = get_config()\n", encoding="utf-8")
    for number, (student, notebook) in enumerate(submissions(count).items()):
        home = folders[number % len(folders)] / "submitted" / student / LAB.name
        home.mkdir(parents=True)
        (home / LAB.notebook.name).write_text(notebook, encoding="utf-8")
    costs = [
        measure(folders, *NBGRADER, step, LAB.name) for step in ("autograde", "generate_feedback")
    ]
    total = Cost(
        sum(cost.seconds for cost in costs),
        sum(cost.cpu_seconds for cost in costs),
        max(cost.peak_bytes for cost in costs),
    )
    return report_cost(f"nbgrader x{len(folders)}", folders, count, total)


def stock_scaled(root: Path, count: int, processes: int, wanted: int) -> Cost:
    """The cost of `wanted` submissions, on a line through the smallest class and one of `count`."""
    least, timed = stock(root / "least", processes, processes), stock(root, count, processes)
    factor = (wanted - processes) / (count - processes)
    return Cost(
        least.seconds + (timed.seconds - least.seconds) * factor,
        least.cpu_seconds + (timed.cpu_seconds - least.cpu_seconds) * factor,
        timed.peak_bytes,
    )


def report_cost(who: str, folders: Sequence[Path], count: int, cost: Cost) -> Cost:
    if sum(len(list(folder.glob("feedback/*/*/*.html"))) for folder in folders) != count:
        sys.exit(f"{who} did not write feedback for every student.")
    print(
        f"{who:<12}{count:>6} submissions {cost.seconds:8.1f} s {cost.seconds / count:8.3f} s each "
        f"{cost.cpu_seconds:8.1f} s of CPU {cost.peak_bytes / 1e6:6.0f} MB at peak",
        flush=True,
    )
    return cost


def compare(our_class: Path, their_class: Path, count: int) -> str:
    """Only Loop Lab judges an answer on the reference for an earlier one, or leaves one open."""
    folder, alike, apart = ClassFolder.open(our_class), 0, 0
    with Gradebook(f"sqlite:///{their_class / 'gradebook.db'}") as book:
        for student in (f"student_{number}" for number in range(count)):
            grades = book.find_submission_notebook(LAB.name, LAB.name, student).grades
            theirs = {grade.name: grade.auto_score for grade in grades}
            record = folder.student_files(student, LAB).record
            assert record
            for verdict in record.verdicts:
                if verdict.score == theirs[verdict.id]:
                    alike += 1
                elif verdict.judged_with or verdict.status == "unconfirmed":
                    apart += 1
                else:
                    sys.exit(f"The scores of {student} differ on {verdict.id}.")
    return (
        f"{alike} scores are nbgrader's. {apart} more were judged on a reference, or unconfirmed."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, size in [("--ours", 200), ("--stock", 20), ("--large", 2_000)]:
        parser.add_argument(name, type=int, default=size, help=f"submissions (default {size})")
    sizes = parser.parse_args()
    prepare_alembic()
    if sizes.ours < 1:
        parser.error("--ours must be at least 1: the other parts are compared with it")
    if 0 < sizes.stock <= len(CORES):
        parser.error(f"--stock must be 0, or more than the number of cores ({len(CORES)})")
    for package in packages():  # as installing them does
        compileall.compile_dir(package, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        usual = ours(new_class(root / "ours"), sizes.ours)
        each = usual.seconds / sizes.ours
        checks = checks_alone(min(sizes.ours, 50))
        print(f"The checks alone take {checks:.3f} s of CPU for each submission.")
        ways = {"as it comes": 1, "as one process a core": len(CORES)} if sizes.stock else {}
        if ways:  # a first run also compiles nbgrader's modules, which would distort the scaling
            stock(root / "warm-up", 1, 1)
        for way, processes in ways.items():
            theirs = stock_scaled(root / way, sizes.stock, processes, sizes.ours)
            least = checks * sizes.ours
            print(
                f"For {sizes.ours} submissions: {theirs.seconds / usual.seconds:.1f} times the "
                f"speed of nbgrader {way}, and {theirs.cpu_seconds / usual.cpu_seconds:.1f} times "
                f"in CPU time. The limits are {theirs.seconds / (least / len(CORES)):.1f} and "
                f"{theirs.cpu_seconds / least:.1f}"
            )
        if ways:
            print(compare(root / "ours", root / "as it comes/0", min(sizes.ours, sizes.stock)))
        if sizes.large:
            large = ours(new_class(root / "large"), sizes.large)
            print(
                f"At {sizes.large} against {sizes.ours}: {large.seconds / sizes.large / each:.2f} "
                f"times the time for each, and {large.peak_bytes / usual.peak_bytes:.2f} the memory"
            )


if __name__ == "__main__":
    main()
