"""Whether the very same notebooks were in the LMS before the time that it now gives the work.

Adding a file moves the time of the whole submission, and a notebook may be sent again with it.
"""

from datetime import datetime

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.intake import clocks, handing_in
from course_lib.teaching.intake.attempts import is_same
from course_lib.teaching.intake.history import Download, History
from course_lib.teaching.intake.receipts import latest_receipt


def time_of_first_copy(
    course: Course, gradebook: Gradebook, name: str, student: str
) -> datetime | None:
    """In UTC, or `datetime.min` if it is unknown. A time that was entered settles the matter."""
    where = course, gradebook, name, student
    if not (work := latest_receipt(*where)) or handing_in.entered_time(*where):
        return None
    if not work.upload.clock:
        return handing_in.worksheet_rows(*where).first_time
    known = clocks.known_times(gradebook, name, student)
    files = [file for download in History(*where).of(Download) for file in download.files]
    firsts = [
        min((known.get(f.upload.clock, "") for f in files if f.digest == digest), default="")
        for digest in work.digests
    ]
    return datetime.fromisoformat(max(firsts)) if any(firsts) else datetime.min


def remark_on_unflagged_copy(course: Course, gradebook: Gradebook, name: str, student: str) -> str:
    """For whoever is to enter the time of flagged work: a sentence, after a space, or ""."""
    where = course, gradebook, name, student
    work, downloads = latest_receipt(*where), History(*where).of(Download)
    if not work or not work.upload.late:
        return ""
    unflagged = [file for each in downloads for file in each.files if not file.upload.late]
    has_copies = all(
        any(file.digest == piece.digest and not is_same(file, piece) for file in unflagged)
        for piece in work.pieces.values() or [work]
        if piece.upload.late
    )
    return " An earlier attempt, which is not flagged, has the very same work." * has_copies
