"""Getting at the cause of a failure that nbgrader only logs."""

import logging
import sys

from course_lib.errors import CourseError


class Causes(logging.Logger):
    """A silent log that keeps the exception behind its first error, which nbgrader swallows."""

    first: BaseException | None = None

    def handle(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            self.first = self.first or sys.exception()


def in_one_line(cause: BaseException) -> CourseError:
    return CourseError(str(cause).strip().partition("\n")[0] or repr(cause))
