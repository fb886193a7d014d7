"""Whether exam papers are sound, through the real `looplab class` commands.

    python benchmarks/exams.py [--students 120] [--labs 03 05 08 09 11 12] [--unconfined]
    python benchmarks/exams.py --bank [--unconfined]

The first writes an exam and grades every paper untouched, then fixed, and then with a few kinds
of wrong answer. The second takes every question in turn, and grades every fault that it can plant.
"""

import argparse
import ast
import csv
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import product
from pathlib import Path
from random import Random

from autograder.catalog import LabSource
from autograder.storage import write_whole
from course import catalog
from course.exams import files
from course.exams.bank import Bank, questions_file
from course.exams.composing import exam_of
from course.exams.faults import lost_lines
from course.exams.model import FIX_POINTS, TEST_POINTS, Exam

NAME = "midterm"
WRONG_PAPERS = 5  # of each kind
Answers = Mapping[str, str]  # by question: its answer cell


class Classroom:
    def __init__(self, root: Path, unconfined: bool) -> None:
        self.root, self._options = root, ["--jobs=1", *["--unconfined"] * unconfined]
        self._uploads = 0
        self.run("init", ".")

    def run(self, *arguments: str) -> float:
        """Returns the seconds that the command took."""
        began = time.monotonic()
        command = [sys.executable, "-m", "course", "class", *arguments]
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        return time.monotonic() - began

    def grade(self, name: str, notebooks: Mapping[str, str]) -> tuple[list[dict[str, str]], float]:
        """From a download like Canvas's. Returns these students' rows, and the seconds taken."""
        self._uploads += 1
        with zipfile.ZipFile(self.root / "submissions.zip", "w") as archive:
            for student, text in notebooks.items():
                archive.writestr(f"{student}_{self._uploads}_{name}.ipynb", text)
        seconds = self.run("grade", name, "submissions.zip", *self._options)
        with (self.root / "reports" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            rows = {row["student"]: row for row in csv.DictReader(file)}
        return [rows[student] for student in notebooks], seconds


def answered(notebook: str, answers: Answers) -> str:
    document = json.loads(notebook)
    for cell in document["cells"]:
        if cell["id"].startswith("answer-"):
            cell["source"] = answers.get(cell["id"].removeprefix("answer-"), cell["source"])
    return json.dumps(document)


def references(exam: Exam) -> dict[str, str]:
    return {each.name: each.code for each in exam.questions}


def without_bodies(code: str) -> str:
    tree = ast.parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.body = [ast.Pass()]
    return ast.unparse(tree)


def planted(exam: Exam, notebook: str) -> tuple[str, ...]:
    cells = {cell["id"]: "".join(cell["source"]) for cell in json.loads(notebook)["cells"]}
    return tuple(cells[f"answer-{fix.name}"].partition("\n")[2] for fix in exam.fixes)


def leaks(exam: Exam, paper: LabSource) -> list[str]:
    """Lines that a fix brings back, and that stand in any file of the paper outside its cell."""
    text = "".join(p.read_text("utf-8") for p in paper.folder.rglob("*") if p.is_file())
    pairs = zip(
        exam.fixes, planted(exam, (paper.folder / f"{NAME}.ipynb").read_text("utf-8")), strict=True
    )
    lost = [line for fix, code in pairs for line in lost_lines(fix.code, code)]
    return [line for line in lost if json.dumps(line)[1:-1] in text]


def whole_class(room: Classroom, size: int, labs: list[str]) -> bool:
    rows = [f'"Student{n}, A",{n},A,' for n in range(1, size + 1)]
    write_whole(room.root / "grades.csv", "\n".join(["Student,ID,Section,Midterm (1)", *rows]))
    room.run("roster", "grades.csv")
    print(f"Wrote {size} papers in {room.run('exam', NAME, *labs):.0f} s.")
    exam = Exam.model_validate_json((room.root / "source" / NAME / "exam.json").read_bytes())
    for fix in exam.fixes:
        print(f"  {fix.lab}: {len(fix.faults)} faults")
    print(f"  {exam.test.lab}, {exam.test.name}: {len(exam.test.wrong)} hidden faults")
    paths = sorted((room.root / "release" / NAME).glob(f"*/{NAME}.ipynb"))
    papers = {path.parent.name: path.read_text(encoding="utf-8") for path in paths}
    distinct = len({planted(exam, text) for text in papers.values()})
    leaked = Counter(line for path in paths for line in leaks(exam, LabSource(path.parent)))
    print(f"Different sets of faults: {distinct} of {len(papers)}.")
    print(f"Lines of a fix that stand elsewhere in its paper's folder: {dict(leaked)}")
    is_sound = distinct == len(papers) == size and not leaked

    def expect(
        what: str, score: int, count: int, answer: Callable[[str], str], flags: int = 0
    ) -> None:
        nonlocal is_sound
        handed_in = {student: answer(text) for student, text in list(papers.items())[:count]}
        found, seconds = room.grade(NAME, handed_in)
        right = sum(row["score"] == str(score) for row in found)
        flagged = sum("paper" in row["flags"] for row in found)
        print(
            f"{what}: {right} of {len(found)} score {score}, {flagged} flagged ({seconds:.0f} s)."
        )
        is_sound &= (right, flagged) == (len(found), flags)

    test, full = exam.test, exam.points
    expect("Untouched", 0, size, lambda text: text)
    expect("Fixed", full, size, lambda text: answered(text, references(exam)))
    room.run("export", NAME, "--canvas", "grades.csv")
    with (room.root / "reports" / f"{NAME}-canvas.csv").open(encoding="utf-8") as file:
        print(f"Exported marks: {dict(Counter(row[-1] for row in list(csv.reader(file))[1:]))}")
    gutted = {name: without_bodies(code) for name, code in references(exam).items()}
    failing = {test.name: f"def {test.name}(version):\n    assert False"}
    expect("Bodies deleted", 0, WRONG_PAPERS, lambda text: answered(text, gutted))
    expect("A test that always fails", 0, WRONG_PAPERS, lambda text: answered(text, failing))
    last = answered(list(papers.values())[-1], references(exam))
    expect("Another student's fixed paper", full, WRONG_PAPERS, lambda text: last, WRONG_PAPERS)
    return is_sound


def whole_bank(room: Classroom) -> bool:
    course, is_sound = catalog.labs(), True
    banks = [Bank(lab, path, course) for lab in course if (path := questions_file(lab))]
    questions = [question for bank in banks for question in bank.questions]
    tests = [each for each in questions if each.kind == "test"]
    for number, question in enumerate(questions):
        fitting = (
            [question, test]
            for test in tests
            if all(one.goes_with(other) for one, other in product([question, test], repeat=2))
        )
        chosen = [question] if question in tests else next(fitting)
        exam = exam_of(f"q{number}", chosen, [], Random(0))
        lab = LabSource(room.root / "source" / exam.name)
        for path, content in files.for_grader(exam).items():
            write_whole(lab.folder / path, content)
        write_whole(lab.exam, exam.model_dump_json())
        asked = exam.questions[0]
        cells = [asked.code, *(fault.code for fix in exam.fixes for fault in fix.faults)]
        blank = {exam.test.name: f"def {exam.test.name}(version): raise NotImplementedError()"}
        source = lab.notebook.read_text(encoding="utf-8")
        notebooks = {
            f"student{at}_{at + 1}": answered(source, blank | {asked.name: code})
            for at, code in enumerate(cells)
        }
        right, *wrong = (row[asked.name] for row in room.grade(exam.name, notebooks)[0])
        found = f"{wrong.count('0')} of {len(wrong)} faults score 0" if wrong else ""
        found = found or f"it catches {len(exam.test.wrong)} faults"
        print(f"{asked.lab}, {asked.name}: the reference scores {right}, and {found}.", flush=True)
        is_sound &= right == str(FIX_POINTS if wrong else TEST_POINTS) and set(wrong) <= {"0"}
    return is_sound


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=120)
    parser.add_argument("--labs", nargs="+", default=["03", "05", "08", "09", "11", "12"])
    parser.add_argument("--bank", action="store_true")
    parser.add_argument("--unconfined", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="looplab-") as folder:
        room = Classroom(Path(folder), options.unconfined)
        if options.bank:
            sys.exit(not whole_bank(room))
        sys.exit(not whole_class(room, options.students, options.labs))


if __name__ == "__main__":
    main()
