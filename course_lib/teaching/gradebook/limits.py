"""The limits and the packages that students' code ran with, on which its marks depend."""

import sys

from course_lib.teaching import files
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import Grading
from course_lib.teaching.grading.preparing import Judge
from course_lib.teaching.grading.submission import installed


def present_limits(course: Course) -> dict[str, float]:
    """The settings of `c.Judge`, by name."""
    judge = Judge(config=course.config)
    return {key: getattr(judge, key) for key in judge.trait_names(config=True) if key != "sandbox"}


def changed_limits(grading: Grading, present: dict[str, float]) -> list[str]:
    """Those that could now give other marks. A higher one cannot add to full marks."""
    has_lost_marks = _has_lost_marks(grading)
    return [
        f"c.Judge.{key}"
        for key, then in sorted(grading.limits.items())
        if present.get(key, then) < then or (present.get(key, then) > then and has_lost_marks)
    ]


def present_packages() -> dict[str, str]:
    """Their digest, by environment: work may be graded in a container and exported outside it."""
    return {sys.prefix: files.digest(" ".join(installed()).encode())}


def may_have_gained_a_package(grading: Grading, present: dict[str, str]) -> bool:
    """Whether code that lacked one, and lost marks, might now run."""
    has_changed = any(present.get(place, then) != then for place, then in grading.packages.items())
    return has_changed and _has_lost_marks(grading)


def _has_lost_marks(grading: Grading) -> bool:
    return any(
        basis.failed or (basis.is_test and (basis.automatic or 0) < basis.points)
        for basis in grading.cells.values()
    )
