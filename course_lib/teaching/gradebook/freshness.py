"""Whether the gradebook's marks are of the present work, under the present tests."""

from functools import cached_property
from pathlib import Path

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import Grading
from course_lib.teaching.gradebook.limits import (
    changed_limits,
    may_have_gained_a_package,
    present_limits,
    present_packages,
)
from course_lib.teaching.gradebook.marks import Mark
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.grading import outside_files
from course_lib.teaching.grading.rebuild import rebuild
from course_lib.teaching.intake.receipts import (
    Receipt,
    is_superseded,
    last_receipt,
)
from course_lib.teaching.intake.submitted import locate, submitted_digest
from course_lib.teaching.sets.problem_set import ProblemSet, joint_digest, split_key


class Freshness:
    """Of the marks of the set `name`. Checking it changes nothing."""

    def __init__(
        self,
        course: Course,
        gradebook: Gradebook,
        name: str,
        problem_set: ProblemSet | None,
        outline: Outline | None,
    ) -> None:
        self._course, self._gradebook, self._name = course, gradebook, name
        self._set = problem_set
        self._tests = outline.tests if outline else None
        self._limits, self._packages = present_limits(course), present_packages()

    def require(
        self, student: str, marks: dict[str, Mark], grading: Grading | None, receipt: Receipt | None
    ) -> list[str]:
        """The graded files' names, if the marks are of the present work and the present tests."""
        regrade = f"run `course grade {self._name}`"
        submitted = self._course.set_folder("submitted", self._name, student)
        if is_superseded(self._course, self._gradebook, self._name, student):
            raise CourseError("a later attempt is missing from submitted/; collect it again")
        if submitted.is_dir():
            paths, _ = locate(submitted, self._set)
            if not self._is_as_graded(paths, grading):
                raise CourseError(f"the notebook is new or has changed; {regrade}")
            names = [path.name for path in paths.values()]
        else:
            self._require_cleared_away(student, marks, grading)
            names, regrade = [], f"collect the notebook again, and {regrade}"
        if grading:
            if self._tests not in (None, grading.tests):
                raise CourseError(f"the set has been corrected since; {regrade}")
            if self._set and (limits := changed_limits(grading, self._limits)):
                raise CourseError(f"{', '.join(limits)} has changed since grading; {regrade}")
            if self._set and may_have_gained_a_package(grading, self._packages):
                raise CourseError(f"it lacked a package that may now be installed; {regrade}")
            if self._set and (changed := outside_files.changed(grading.outside_files)):
                raise CourseError(f"{changed[0]}, which a test read, has changed since; {regrade}")
            entered = {cell: (mark.out_of, mark.automatic) for cell, mark in marks.items()}
            if entered != {cell: (b.points, b.automatic) for cell, b in grading.cells.items()}:
                raise CourseError(f"the gradebook has other marks than were graded; {regrade}")
        if receipt and grading and receipt.digest == grading.file:
            return [piece.upload.file for piece in receipt.of_each_notebook]
        return names

    def _is_as_graded(self, paths: dict[str, Path], grading: Grading | None) -> bool:
        """Raises if a notebook that is not cannot be graded, since that says more."""
        contents = {stem: notebooks.read_bytes(path) for stem, path in paths.items()}
        digests = {stem: files.digest(content) for stem, content in contents.items()}
        if grading and grading.file == joint_digest(digests):
            if not self._set or self._tests != grading.tests:
                return True
            # The same files under other names may count as other notebooks.
            graded = ((split_key(self._name, key)[0], b.file) for key, b in grading.cells.items())
            return all(digests.get(stem, "") == file for stem, file in graded)
        for stem, content in contents.items():
            handed_in = notebooks.parse_notebook(content, paths[stem].name)
            if self._set:
                with self._set.naming(stem):
                    rebuild(handed_in, self._set.forms[stem])
        return False

    def _require_cleared_away(
        self, student: str, marks: dict[str, Mark], grading: Grading | None
    ) -> None:
        """With no notebook, marks stand if it was graded first, or if all were entered by hand."""
        last = last_receipt(self._gradebook, self._name, student)
        if last and not (grading and last.digest in (grading.file, grading.collected)):
            raise CourseError("the notebook is missing from submitted/; collect it again")
        if grading and not last and (other := self._owners.get(grading.file)):
            raise CourseError(f"the notebook that was graded is now in submitted/{other}/")
        is_marked = any(mark.score is not None for mark in marks.values())
        has_automatic = any(mark.automatic is not None for mark in marks.values())
        if not grading and (has_automatic or not is_marked):
            kept = self._course.downloaded(self._name) / student
            where = (
                f"; their files are in {kept.relative_to(self._course.root)}. If they send one, "
                f"put it in submitted/{student}/{self._name}/ and run `course grade {self._name}`"
            )
            raise CourseError(f"no notebook was handed in{where if kept.exists() else ''}")

    @cached_property
    def _owners(self) -> dict[str, str]:
        """Whose folder holds each piece of work, by its digest. One may have been misnamed."""
        course, name = self._course, self._name
        students = course.students("submitted", name)
        digests = {student: submitted_digest(course, name, student) for student in students}
        return {digest: student for student, digest in digests.items() if digest}
