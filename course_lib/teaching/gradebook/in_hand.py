"""Until when the course has whatever a student put in the LMS. Nothing here writes."""

from datetime import datetime
from functools import cached_property

from nbgrader.api import Gradebook

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import first_graded, read_grading
from course_lib.teaching.intake.handing_in import time_handed_in
from course_lib.teaching.intake.history import History
from course_lib.teaching.intake.receipts import last_download, read_receipt


class InHand:
    """For the set `name`."""

    def __init__(self, course: Course, gradebook: Gradebook, name: str) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name

    def until(self, student: str) -> datetime:
        """In UTC. If their work has a receipt, that may vouch for a later change."""
        whose = self._gradebook, self._name, student
        known = [time_handed_in(self._course, *whose)]
        if not read_receipt(self._course, *whose):
            known.append(History(self._course, *whose).downloaded_by)
            if not any(known) and (grading := read_grading(*whose)):
                # The last download lacked them, but may have been another section's.
                bounds = [first_graded(*whose, grading.file), self._last_download]
                return min(filter(None, bounds), default=datetime.min)
        return max(filter(None, known), default=datetime.min)

    @cached_property
    def _last_download(self) -> datetime | None:
        return last_download(self._gradebook, self._name)
