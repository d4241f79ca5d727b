"""The limits that students' code ran under, on which its marks depend."""

from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import Grading
from course_lib.teaching.grading.preparing import Judge


def present_limits(course: Course) -> dict[str, float]:
    """The settings of `c.Judge`, by name."""
    judge = Judge(config=course.config)
    return {key: getattr(judge, key) for key in judge.trait_names(config=True) if key != "sandbox"}


def changed_limits(grading: Grading, present: dict[str, float]) -> list[str]:
    """Those that could now give other marks. A higher one cannot add to full marks."""
    has_lost_marks = any(
        basis.failed or (basis.is_test and (basis.automatic or 0) < basis.points)
        for basis in grading.cells.values()
    )
    return [
        f"c.Judge.{key}"
        for key, then in sorted(grading.limits.items())
        if present.get(key, then) < then or (present.get(key, then) > then and has_lost_marks)
    ]
