"""Opening the gradebook, in today's format."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.migration import from_format_1
from course_lib.teaching.gradebook.records import Kind

FORMAT = 2


@contextmanager
def open_gradebook(course: Course) -> Iterator[Gradebook]:
    """nbgrader's gradebook, with our records. One of an earlier format is migrated first."""
    with course.gradebook() as gradebook:
        last_marked = _last_changed(gradebook)
        records.create_table(gradebook)
        stored = records.read(gradebook, Kind.FORMAT) or 1
        if stored > FORMAT:
            raise CourseError("a newer version of `course` wrote this gradebook; install that one")
        if stored == 1:
            from_format_1(course, gradebook, last_marked)
            records.write(gradebook, Kind.FORMAT, content=FORMAT)
            gradebook.db.commit()
        yield gradebook


def _last_changed(gradebook: Gradebook) -> float:
    """The time of its file; or infinity, if it is on a server or SQLite keeps changes beside it."""
    file = Path(gradebook.engine.url.database or "")
    return file.stat().st_mtime if file.is_file() and not Path(f"{file}-wal").exists() else math.inf
