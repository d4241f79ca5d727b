"""A term of a simulated class, from the LMS's download to its upload, in a scratch course."""

import shutil
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import nbformat

from course_lib._workspace import CONFIG
from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.demo import markers, simulate, written_answers
from course_lib.teaching.gradebook import terms
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.grading.grade import grade
from course_lib.teaching.grading.sandbox import contain
from course_lib.teaching.handing_out.release import release
from course_lib.teaching.intake.collect import collect
from course_lib.teaching.intake.handing_in import enter_time
from course_lib.teaching.lms.simulated import DEFAULT, SIMULATED, Enrolled, SimulatedLMS
from course_lib.teaching.nbgrader_internals import remove_folder
from course_lib.teaching.returning.feedback import write_feedback
from course_lib.teaching.returning.fill_in import fill_in
from course_lib.teaching.returning.marking.importing import import_marks
from course_lib.teaching.returning.marking.writing import write_pages
from course_lib.teaching.returning.report import write_report

# Not a copy of the course's own configuration, which may name the real gradebook.
_SCRATCH_CONFIG = """\
from course_lib.teaching.plugins import configure

c = get_config()
configure(c)
c.CourseDirectory.course_id = "simulated-class"
c.FeedbackPage.book_url = "../html"
"""
RIGHT, PARTLY_RIGHT, BLANK, LATE, RESUBMITTED, UNMARKED = (f"100{n}" for n in range(1, 7))
_WRITTEN_SHARE = {RIGHT: 1, PARTLY_RIGHT: 0.5, LATE: 1, RESUBMITTED: 0.75}
_DUE, _PERCENT_A_DAY = datetime(2025, 1, 20, 23, 59, tzinfo=UTC), 10
_LATE_BY = timedelta(hours=30)


def scratch_course(course: Course, root: Path) -> Course:
    """A new course at `root`, with the problem sets of `course` and nothing else of it."""
    if root.exists():
        remove_folder(root)
    shutil.copytree(course.folder("source"), root / "solutions")
    (root / CONFIG).write_text(_SCRATCH_CONFIG, encoding="utf-8")
    return Course(root)


def run_class(
    course: Course, say: Callable[[str], None] = print, lms: str = DEFAULT
) -> dict[str, Path]:
    """Tell the first set's story in full, and the others' marks. Returns what is worth opening."""
    if not course.sets():
        raise CourseError(f"there are no problem sets in {course.folder('source')}")
    scratch = scratch_course(course, course.root / "_build" / "demo")
    first, *others = scratch.sets()
    made = _run_set(scratch, first, course.root / "demo", SIMULATED[lms], say, say)
    for name in others:
        _run_set(scratch, name, course.root / "demo", SIMULATED[lms], say, lambda detail: None)
    return made


def _run_set(
    course: Course,
    name: str,
    slips: Path,
    lms: SimulatedLMS,
    say: Callable[[str], None],
    tell: Callable[[str], None],
) -> dict[str, Path]:
    folder, vendor = course.root / "lms" / name, lms.vendor
    folder.mkdir(parents=True)
    download, marks = folder / "submissions.zip", folder / "marks.csv"
    gradebook = folder / f"{vendor.name.lower()}.csv"
    say(f"\n{name}: releasing, and grading the simulated class")
    release(course, name)
    with open_gradebook(course) as book:
        tell(f"It is {terms.set_terms(book, name, _DUE, _PERCENT_A_DAY)}.\n")

    students = _simulated_class(course, name, slips / f"{name}.py")
    ids = {who.id: lms.student_id(who) for who in students}
    lms.write_download(download, students, _DUE)
    tell(f"{collect(course, name, download, zone=UTC if vendor.gives_times else None)}\n")
    if not vendor.gives_times:
        with open_gradebook(course) as book:
            enter_time(course, book, name, ids[LATE], _DUE + _LATE_BY)
        tell(f"The simulated instructor enters the time of {ids[LATE]}, and grades.\n")
    graded = grade(course, name, sandbox=not contain.unavailable())  # the code is our own
    say(str(graded))
    if graded.problems:
        raise CourseError(f"the simulated class of {name} could not be graded")

    tell(f"\nTwo simulated markers share the written answers, and leave those of {ids[UNMARKED]}.")
    pages = list(write_pages(course, name, markers=2).pages)
    shares = {ids[who]: share for who, share in _WRITTEN_SHARE.items()}
    returned = [markers.mark(course, name, page, shares) for page in pages]
    tell(f"{import_marks(course, name, returned)}\n")
    with course.gradebook() as book:
        lms.write_gradebook(gradebook, students, name, book.find_assignment(name).max_score)
    write_feedback(course, name, pack=folder / "feedback.zip")
    tell(str(fill_in(course, name, gradebook, marks)))
    feedback = course.notebook("feedback", name, ids[PARTLY_RIGHT]).with_suffix(".html")
    return {
        f"{vendor.name}'s download": download,
        **({"a marking page": pages[0]} if pages else {}),
        "a feedback page": feedback,
        "the class report": write_report(course, name),
        "the filled-in CSV": marks,
    }


def _simulated_class(course: Course, name: str, slips: Path) -> list[Enrolled]:
    stems = course.problem_set(name).stems
    right = {stem: simulate.model_answers(course, name, stem) for stem in stems}
    cells = [cell for answers in right.values() for cell in answers]
    wrong = simulate.answers_in(slips) if slips.exists() else dict.fromkeys(cells[:-1:2], "")
    one_slip = dict([*wrong.items()][:1])

    def work(changes: dict[str, str] | None, ending: str = ".ipynb") -> dict[str, bytes]:
        """The model answers with these changes; or with None, no answers at all."""
        uploads = {}
        for stem in stems:
            answers = {} if changes is None else right[stem] | changes
            filled = simulate.fill_in(course.notebook("release", name, stem=stem), answers)
            if changes is not None:
                written_answers.illustrate(filled)
            uploads[stem + ending] = nbformat.writes(filled).encode()
        return uploads

    return [
        Enrolled(RIGHT, "simulated right", work({})),
        Enrolled(PARTLY_RIGHT, "simulated partly right", work(wrong)),
        Enrolled(BLANK, "simulated blank", work(None)),
        Enrolled(LATE, "simulated overdue", work({}), late=_LATE_BY),
        Enrolled(RESUBMITTED, "simulated resubmitted", work(None) | work(one_slip, "-1.ipynb")),
        Enrolled(UNMARKED, "simulated unmarked", work(one_slip)),
        Enrolled("1007", "simulated wrong file", {f"{name}.pdf": b"%PDF-1.7"}),
        Enrolled("1008", "simulated excused", {}, excused=True),
    ]
