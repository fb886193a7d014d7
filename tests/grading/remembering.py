"""For tests of marks and reports, which hand in the same few notebooks hundreds of times."""

import hashlib
import pickle
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property

from autograder.classroom.files import files_in, fingerprint
from autograder.execution.examiner import Examiner
from autograder.storage import write_whole


class RememberingExaminer(ExitStack):
    """The real Examiner, but asked only once about the same code, lab and options.

    It runs in the grader's worker processes, so what it remembers is in files.
    """

    def __init__(self, folder, starter, options):
        super().__init__()
        self._folder, self._starter, self._options = folder, starter, options
        self._lab = fingerprint(files_in(starter.folder), repr(replace(options, private=())))

    @cached_property
    def _real(self):
        return self.enter_context(Examiner(self._starter, self._options))

    def examine(self, work):
        cells = [cell for place in work.places for cell in (place.trusted, place.student)]
        ordered = [work.places.index(place) for place in work.in_order]
        facts = [self._lab, [*map(_code, (*cells, *work.saved))], ordered, work.repairs]
        path = self._folder / hashlib.sha256(repr(facts).encode()).hexdigest()
        # Cells compare by identity, so they are stored by their position.
        if not path.exists():
            write_whole(path, pickle.dumps(_with_keys(self._real.examine(work), cells.index)))
        return _with_keys(pickle.loads(path.read_bytes()), cells.__getitem__)


def _code(cell):
    return cell and (cell.id, cell.kind, cell.source if cell.kind == "code" else "")


def _with_keys(outcome, convert):
    printed, errors = (
        {convert(key): text for key, text in each.items()}
        for each in (outcome.printed, outcome.errors)
    )
    return replace(outcome, printed=printed, errors=errors)
