"""Writing the zip that Gradescope builds an autograder from."""

import math
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipInfo

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.editions import recorded_editions
from course_lib.teaching.gradebook.marks import Waiver
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.gradebook.outlines import Outline
from course_lib.teaching.gradebook.waivers import changed_since_waived, read_waivers
from course_lib.teaching.gradescope.grading import VISIBLE_SHARE
from course_lib.teaching.gradescope.packed_set import DESCRIPTION, FILES, PackedSet
from course_lib.teaching.grading.preparing import Judge
from course_lib.teaching.grading.sandbox import contain
from course_lib.teaching.grading.submission import Grader
from course_lib.teaching.grading.trial import require_full_marks
from course_lib.teaching.handing_out.installable import further_packages, installable_library
from course_lib.teaching.sets.present_editions import present_editions
from course_lib.teaching.sets.problem_set import ProblemSet, cell_key

#: The memory that the grader and its libraries need, beside the student's code.
_RESERVED_MB = 418
_SCRIPTS = ("setup.sh", "run_autograder", "fetch_python.py")
_EXECUTABLE_FILE = 0o100755
_USUAL_MINUTES, _SHARE_OF_A_CORE = 10, 0.5


def write_autograder(
    course: Course, name: str, path: Path, memory_mb: int, say: Callable[[str], None] = print
) -> None:
    """`memory_mb` is all that Gradescope gives the autograder."""
    problem_set = course.problem_set(name)
    if not any(notebooks.is_test(c) for form in problem_set.forms.values() for c in form.cells):
        raise CourseError(f"{name} has no tests, so there is nothing for an autograder to do")
    with files.new_zip(path, "gradescope") as archive:
        with open_gradebook(course) as gradebook:
            packed = _tried_and_packed(course, gradebook, problem_set, memory_mb, say)
        packages = further_packages([problem_set])
        library = installable_library(packages)
        contents = {f"library/{inner}": content for inner, content in library.items()}
        contents[DESCRIPTION] = packed.as_json()
        contents["python-version"] = b"%d.%d\n" % sys.version_info[:2]
        for inner in [*packed.shared, *packed.for_tests]:
            contents[f"{FILES}/{inner}"] = (problem_set.folder / inner).read_bytes()
        for inner, content in contents.items():
            archive.writestr(inner, content)
        for script in _SCRIPTS:
            entry = ZipInfo(script)
            entry.create_system, entry.external_attr = 3, _EXECUTABLE_FILE << 16  # as on Unix
            text = Path(__file__).with_name(script).read_text("utf-8")  # with Unix's line ends
            archive.writestr(entry, text, ZIP_DEFLATED)
    say(f"Wrote {path}. It holds the hidden tests and the secret, so keep it from students.")
    if packages:
        say(f"It also installs what the set imports: {', '.join(packages)}.")
    say("In Gradescope's programming assignment, set:")
    for setting in _settings(packed, memory_mb):
        say(f"  {setting}")
    if packed.limits.memory_mb < packed.usual_memory_mb:
        say(
            f"That leaves students' code {packed.limits.memory_mb} MB, which is enough for the "
            f"solution; `course grade` allows {packed.usual_memory_mb}. To allow as much, give "
            f"Gradescope at least {packed.usual_memory_mb + _RESERVED_MB} MB, and pass --memory."
        )


def _tried_and_packed(
    course: Course,
    gradebook: Gradebook,
    problem_set: ProblemSet,
    memory_mb: int,
    say: Callable[[str], None],
) -> PackedSet:
    """The solution must earn full marks within the limits that will hold on Gradescope."""
    name, judge = problem_set.name, Judge(config=course.config)
    course.assignment(gradebook, name)
    if changed := changed_since_waived(gradebook, Outline.of(problem_set)):
        raise CourseError(
            f"{', '.join(sorted(changed))} changed after being waived; "
            "run `course waive` again, or undo it"
        )
    usual = judge.memory_mb
    judge.memory_mb = min(usual, memory_mb - _RESERVED_MB)
    judge.sandbox = judge.sandbox and not contain.unavailable()  # the code is the course's own
    settings = judge.settings(course, gradebook, say)
    grader = Grader.of(problem_set, settings)
    try:
        grader = require_full_marks(gradebook, grader)
    except CourseError as error:
        raise CourseError(
            f"{problem_set.path} was tried with {judge.memory_mb} MB, and {error}. "
            "If it ran out of memory, raise --memory"
        ) from error
    present = present_editions(problem_set, grader.set_files)
    earlier = recorded_editions(gradebook, problem_set)
    return PackedSet(
        name,
        {stem: grader.form(stem) for stem in problem_set.stems},
        {stem: [present[stem], *earlier[stem]] for stem in problem_set.stems},
        list(grader.set_files.shared),
        list(grader.set_files.for_tests),
        read_waivers(gradebook, name),
        settings.secret,
        settings.limits,
        usual,
    )


def _settings(packed: PackedSet, memory_mb: int) -> Iterator[str]:
    automatic = by_hand = 0.0
    waived = []  # of the cells that are marked by hand
    for stem, form in packed.forms.items():
        for cell in filter(notebooks.is_marked, form.cells):
            key = cell_key(packed.name, stem, notebooks.grade_id(cell) or "")
            if key in packed.waivers and not notebooks.is_test(cell):
                waived.append(key)
            if packed.waivers.get(key) is Waiver.DROPPED:
                continue
            if notebooks.is_test(cell) or key in packed.waivers:
                automatic += notebooks.points(cell)
            else:
                by_hand += notebooks.points(cell)
    yield f"autograder points: {automatic:g}"
    if by_hand:
        yield f"manual grading: on, for the other {by_hand:g} marks"
    if waived:
        yield f"manual grading: none for {', '.join(waived)}, as waived; remove any marks given"
    yield f"memory: {memory_mb} MB"
    seconds = len(packed.forms) * (2 + VISIBLE_SHARE) * packed.limits.total_seconds
    minutes = math.ceil(seconds / _SHARE_OF_A_CORE / 60) + 1  # and one to start
    yield f"timeout: at least {max(minutes, _USUAL_MINUTES)} minutes"
