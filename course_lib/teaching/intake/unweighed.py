"""The uploads that format 1 kept in `downloaded/` and passed over, and that may be the work.

It kept no history, so they hold the mark until they are collected again, or the work is accepted.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.intake import attempts
from course_lib.teaching.intake.arrivals import Arrival, Unpacker
from course_lib.teaching.intake.history import Download
from course_lib.teaching.intake.receipts import Receipt, sender_of_other_files
from course_lib.teaching.intake.released import Released
from course_lib.teaching.intake.submitted import submitted_digest
from course_lib.teaching.intake.uploads import Doubt, left_blank
from course_lib.teaching.lms.download import open_download
from course_lib.teaching.lms.upload import Upload
from course_lib.teaching.names import file_name

_ONE_DOWNLOAD = 60  # seconds, within which a student's files were all written


def note_unweighed(
    course: Course, gradebook: Gradebook, name: str, student: str, receipt: Receipt
) -> None:
    """Record those that lie beside the work of the `receipt`. The caller commits."""
    folder = course.downloaded(name) / student
    kept = [path for path in folder.glob("[!.]*-*") if path.suffix != ".time" and path.is_file()]
    paths = {files.digest(path.read_bytes()): path for path in kept}
    known = {receipt.digest, submitted_digest(course, name, student)}
    if not (reasons := {d: f"{_name(paths[d])!r} may be the work." for d in paths.keys() - known}):
        return
    with suppress(CourseError):  # without the set, none can be ruled out
        weighed = _weigh(course, gradebook, name, student, receipt, paths)
        reasons = {digest: why for digest, why in weighed if why}
    files_in_doubt = {digest: why for digest, why in reasons.items() if digest not in known}
    content = {"work": receipt.digest, "files": files_in_doubt}
    records.write(gradebook, Kind.UNWEIGHED, name, student, content=content)


def doubts_about_unweighed(
    gradebook: Gradebook, name: str, student: str, receipt: Receipt, downloads: list[Download]
) -> Iterator[Doubt]:
    noted = records.read(gradebook, Kind.UNWEIGHED, name, student)
    if not noted or noted["work"] != receipt.digest:
        return
    weighed = {file.digest for download in downloads for file in download.files}
    for digest, reason in noted["files"].items():
        if digest not in weighed:
            advice = "It was collected before the upgrade: collect its download again."
            yield Doubt(f"unweighed {digest}", f"{reason} {advice}")


def _weigh(
    course: Course,
    gradebook: Gradebook,
    name: str,
    student: str,
    receipt: Receipt,
    paths: dict[str, Path],
) -> Iterator[tuple[str, str]]:
    """The digest of each file, or of what a zip holds, and why it may be the work, or ""."""
    problem_set = course.problem_set(name)
    with open_download(course.downloaded(name) / student) as entries, TemporaryDirectory() as temp:
        unpacker = Unpacker(problem_set, Released(course, gradebook, name), Path(temp))
        by_name = {path.name: path for path in paths.values()}
        arrivals = [
            (path, file)
            for entry in entries
            if (path := by_name.get(entry.path))
            for file in unpacker.unpack(entry, Upload("", "", "", _name(path)))
        ]
    chosen = next((file for _, file in arrivals if file.digest == receipt.digest), None)
    if not chosen or chosen.fault:
        raise CourseError("the notebook that was collected is not among them")
    chosen = replace(chosen, upload=receipt.upload)
    has_blanks = bool(left_blank(chosen, problem_set.forms[chosen.stem]))
    alone = sender_of_other_files(course, name, student)  # in a download with no notebook
    if alone and int(alone.attachment or 0) < int(receipt.upload.attachment or 0):
        alone = None
    for path, file in arrivals:
        is_later = path.stat().st_mtime > paths[receipt.digest].stat().st_mtime + _ONE_DOWNLOAD
        if not file.fault:
            yield file.digest, _as_rival(chosen, file)
        elif file.is_data or file.is_empty_notebook:
            continue
        elif alone or is_later or file.is_unreadable_notebook or path.suffix == ".zip":
            yield file.digest, f"{file.upload.file!r} may be later work, and {file.fault}."
        elif has_blanks:
            yield file.digest, f"A written answer is blank, and may be in {file.upload.file!r}."


def _as_rival(chosen: Arrival, rival: Arrival) -> str:
    """Format 1 took the latest attempt, but opened no zip and put a corrected edition first."""
    ours = chosen.upload
    is_by_number = bool(ours.attachment) and "-corrected-" not in ours.file
    if not rival.container and (is_by_number or rival.upload.file == file_name(ours.file)):
        is_blank = chosen.answers == {} and rival.answers
        return f"{ours.file!r} is blank, and replaced an attempt." if is_blank else ""
    return attempts.doubt_about(chosen, rival, has_joined=False)


def _name(path: Path) -> str:
    """As the student had it, without the start of its digest."""
    return path.name.partition("-")[2]
