"""Taking a download into nbgrader's submitted/. What it replaces is kept under replaced/."""

import hashlib
import itertools
import re
from collections import Counter
from pathlib import Path

from autograder.catalog import LabSource
from autograder.classroom.archives import open_files
from autograder.classroom.choice import choose, only_choice
from autograder.classroom.files import files_in
from autograder.classroom.folder import ClassFolder
from autograder.classroom.records import Upload
from autograder.classroom.senders import Sender, Sent, by_sender
from autograder.errors import UnusableInput
from autograder.storage import write_whole
from autograder.submission.starter import Starter

SEVERAL_NOTEBOOKS = (
    "several notebooks hold answers, and one was graded: if they are different students', "
    "give each a folder"
)


def take_in(folder: ClassFolder, lab: LabSource, starter: Starter, download: Path) -> None:
    if folder.root.is_relative_to(download.resolve()):
        raise UnusableInput(f"{download} holds the class itself. Name the submissions' own folder.")
    uploads = Upload.load_all(folder.state(lab, "uploads"))
    with open_files(download) as files:
        senders = by_sender(files)
        if not senders:
            raise UnusableInput(f"{download} holds no submissions.")
        for sender, student in _student_ids(list(senders), uploads).items():
            upload = Upload(student=student, **vars(sender))
            _take(folder, lab, starter, senders[sender], upload, uploads.get(student))


def _student_ids(senders: list[Sender], uploads: dict[str, Upload]) -> dict[Sender, str]:
    """The same id as last time for a platform's student, and never one id for two students."""
    known = {Sender(u.name, u.platform, u.platform_id): u.student for u in uploads.values()}
    taken = {u.student.casefold() for u in uploads.values() if u.platform}
    namesakes = Counter(sender.slug.casefold() for sender in senders)
    ids = {}
    for sender in senders:
        if sender.platform and (student := known.get(sender)):
            ids[sender] = student
            continue
        slug = sender.slug
        if sender.platform_id and (namesakes[slug.casefold()] > 1 or slug.casefold() in taken):
            slug = f"{slug}_{Sender(sender.platform_id).slug}"
        numbered = itertools.chain([slug], (f"{slug}_{n}" for n in itertools.count(2)))
        ids[sender] = next(each for each in numbered if each.casefold() not in taken)
        taken.add(ids[sender].casefold())
    return ids


def _take(
    folder: ClassFolder,
    lab: LabSource,
    starter: Starter,
    sent: list[Sent],
    upload: Upload,
    earlier: Upload | None,
) -> None:
    choice = only_choice(sent, starter) or choose(sent, starter)
    assert choice.sent
    try:
        data = choice.sent.file.read()
    except UnusableInput as error:
        data, upload.problem = None, f"{choice.sent.file.path.name[:80]}: {error}"
    upload.attachment = max(each.attachment for each in sent)
    upload.late = choice.sent.late
    upload.digest = hashlib.sha256(upload.problem.encode() if data is None else data).hexdigest()
    upload.repairs, upload.notes = list(choice.repairs), list(choice.notes)
    if choice.rivals and not upload.platform:
        upload.flags = [SEVERAL_NOTEBOOKS]
    home = folder.path("submitted", upload.student, lab)
    if earlier and home.is_dir():
        if 0 < upload.attachment < earlier.attachment:
            return  # an older download than the one already taken in
        if upload.digest == earlier.digest:  # the file stays, with any mending by the instructor
            upload.notes = earlier.notes
            upload.save(folder.state(lab, "uploads"))
            return
    own_name = re.sub(r"[^\w.-]+", "_", choice.sent.file.path.name)[-60:].lstrip(".")
    target = home / (f"unreadable_{own_name}" if choice.problem else lab.notebook.name)
    if files_in(home) and not (target.is_file() and target.read_bytes() == data):
        shelf = folder.path("replaced", upload.student, lab)
        kept = next(shelf / str(n) for n in itertools.count(1) if not (shelf / str(n)).exists())
        shelf.mkdir(parents=True, exist_ok=True)
        home.rename(kept)
        where = kept.relative_to(folder.root).as_posix()
        upload.notes.append(f"resubmitted, and the earlier file is kept in {where}")
    home.mkdir(parents=True, exist_ok=True)
    if data is not None:
        write_whole(target, data)
    upload.save(folder.state(lab, "uploads"))
