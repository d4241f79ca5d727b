"""Whether the very same notebooks were in the LMS before the time that it now gives the work.

Adding a file moves the time of the whole submission, and a notebook may be sent again with it.
"""

from dataclasses import replace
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
    work = latest_receipt(*where)
    if not work or handing_in.entered_time(*where):
        return None
    if not work.upload.clock:
        return handing_in.worksheet_rows(*where).first_time
    # If other files came with a later copy, only a person can tell whether they are work.
    downloads = [
        replace(download, files=[file for file in download.files if not file.fault])
        for download in History(*where).of(Download)
    ]
    return clocks.time_of_work(clocks.known_times(gradebook, name, student), downloads, work)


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
    if not has_copies:
        return ""
    return " An earlier attempt, which is not flagged, has the very same work."
