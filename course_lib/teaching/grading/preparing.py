"""What comes before any grading, whichever command does it."""

from collections.abc import Callable
from dataclasses import replace

from nbgrader.api import Gradebook
from traitlets import Bool, Float, Integer, default
from traitlets.config import Configurable

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.editions import record_editions, recorded_editions
from course_lib.teaching.gradebook.secret import course_secret
from course_lib.teaching.grading.judge import Settings
from course_lib.teaching.grading.sandbox.process import Limits, require_containment
from course_lib.teaching.grading.submission import Grader
from course_lib.teaching.grading.trial import require_full_marks
from course_lib.teaching.nbgrader_internals import Generated


class Judge(Configurable):
    """The settings for running students' code."""

    sandbox = Bool(True, help="If off, students' code can do anything that you can.").tag(
        config=True
    )
    seconds = Float(Limits.seconds, help="For a cell, or for a part of a problem.").tag(config=True)
    plain_seconds = Float(help="For a cell of a notebook with plain tests.").tag(config=True)
    total_seconds = Float(Limits.total_seconds, help="For a notebook.").tag(config=True)
    memory_mb = Integer(Limits.memory_mb).tag(config=True)
    disk_mb = Integer(Limits.disk_mb).tag(config=True)

    @default("plain_seconds")
    def _plain_seconds(self) -> float:
        """As in nbgrader, unless the course has set a time for cells."""
        return self.seconds if "seconds" in self.config.Judge else Limits.plain_seconds

    def settings(
        self, course: Course, gradebook: Gradebook, say: Callable[[str], None]
    ) -> Settings:
        return self.settings_with(course, course_secret(course, gradebook, say))

    def settings_with(self, course: Course, secret: str) -> Settings:
        limits = Limits(
            self.seconds, self.total_seconds, self.memory_mb, self.disk_mb, self.plain_seconds
        )
        return Settings(course.root, secret, limits, self.sandbox)


def prepare(course: Course, gradebook: Gradebook, name: str, settings: Settings) -> Grader:
    """Make sure that the set's present tests are sound, and put them into the gradebook."""
    problem_set = course.problem_set(name)
    if settings.contained:
        require_containment()
    for source in problem_set.sources.values():
        settings.runner().expect(source)  # its sandbox starts meanwhile, and serves every worker
    try:
        generated = Generated(course.config, name, problem_set.stems)
        grader = require_full_marks(gradebook, Grader.of(problem_set, settings))
    except CourseError as error:
        raise CourseError(f"nothing was graded, because of {problem_set.path}: {error}") from error
    generated.register(gradebook)
    record_editions(course, gradebook, problem_set)
    return replace(grader, released=recorded_editions(gradebook, problem_set))
