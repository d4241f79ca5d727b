"""From `solutions/` to `exercises/`, and into the gradebook."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.publishing.contents import chapter_number, describe
from course_lib.teaching import files, notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook.basis import read_grading
from course_lib.teaching.gradebook.editions import record_editions
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.grading.as_released import is_untouched
from course_lib.teaching.grading.preparing import Judge
from course_lib.teaching.grading.sandbox import contain
from course_lib.teaching.grading.submission import Grader
from course_lib.teaching.grading.trial import require_full_marks
from course_lib.teaching.listing import counted
from course_lib.teaching.nbgrader_internals import Generated
from course_lib.teaching.sets.manifest import Manifest, manifests_in
from course_lib.teaching.sets.members import notebook_files
from course_lib.teaching.sets.problem_set import ProblemSet


def release(course: Course, name: str, say: Callable[[str], None] = print) -> Path:
    """Write what students get of the set `name`. Returns its one notebook, or else its folder."""
    problem_set, folder = course.problem_set(name), course.set_folder("release", name)
    with _refusing(problem_set):
        set_files = problem_set.files()
        new = {path: set_files.digests[path] for path in set_files.shared}
    earlier = _earlier_release(folder, problem_set, new)
    with open_gradebook(course) as gradebook:
        generated, contents = _checked(course, gradebook, problem_set, say, is_new=True)
        generated.register(gradebook)
    # The notebooks last: until then, theirs is the manifest that says what may be removed.
    for path in earlier - contents.keys():
        files.remove(folder, path)
    for path in sorted(contents, key=lambda path: path in generated.contents):
        files.write(folder / path, contents[path])
    return folder / problem_set.path.name if len(problem_set.stems) == 1 else folder


def handout(course: Course, name: str, say: Callable[[str], None] = print) -> dict[str, bytes]:
    """What students get, by path, provided that the solution earns full marks."""
    with open_gradebook(course) as gradebook:
        _, contents = _checked(course, gradebook, course.problem_set(name), say)
    return contents


def what_goes_out(course: Course, name: str) -> str:
    """A list of the set's files by who gets them, or "" if there is only its one notebook."""
    problem_set = course.problem_set(name)
    set_files = problem_set.files()
    copies = problem_set.copies.items()
    groups = {
        "To students": [*(f"{stem}.ipynb" for stem in problem_set.stems), *set_files.shared],
        "To the grader alone, as only hidden tests name them": set_files.for_tests,
        "Staying, as only the solution names them (to give one out, name it in the question)": (
            set_files.for_solution
        ),
        "Staying, as copies": [f"{copy}.ipynb (of {original}.ipynb)" for copy, original in copies],
        "Staying, as the students' notebooks do not name them": set_files.unnamed,
    }
    if sum(map(len, groups.values())) == 1:
        return ""
    return "".join(
        f"  {heading}:\n" + "".join(f"    {path}\n" for path in paths)
        for heading, paths in groups.items()
        if paths
    )


def what_to_check(course: Course, name: str) -> str:
    """A line for each way in which the set may not fit the course, or ""."""
    problem_set = course.problem_set(name)
    lines = [f"Reword {name}: {doubt}." for doubt in dict.fromkeys(problem_set.to_reword)]
    if pages := sorted(problem_set.omitted_reading, key=lambda page: chapter_number(page) or 0):
        lines.append(
            f"{name} needs what _toc.yml leaves out: {', '.join(map(describe, pages))}. "
            "Those links are now plain text."
        )
    return "".join(f"{line}\n" for line in lines)


def whom_to_regrade(course: Course, name: str) -> str:
    """A line if any work was graded before the set's last correction, or ""."""
    problem_set = course.problem_set(name)
    tests = problem_set.tests_digest(problem_set.files())
    with open_gradebook(course) as gradebook:
        students = course.students("submitted", name)
        gradings = filter(None, (read_grading(gradebook, name, each) for each in students))
        outdated = sum(grading.tests != tests for grading in gradings)
    if not outdated:
        return ""
    return f"This holds {counted(outdated, 'mark')} until you run `course grade {name}`.\n"


def _checked(
    course: Course,
    gradebook: Gradebook,
    problem_set: ProblemSet,
    say: Callable[[str], None],
    *,
    is_new: bool = False,
) -> tuple[Generated, dict[str, bytes]]:
    judge = Judge(config=course.config)
    judge.sandbox = judge.sandbox and not contain.unavailable()  # the code is the course's own
    settings = judge.settings(course, gradebook, say)
    with _refusing(problem_set):
        generated = Generated(course.config, problem_set.name, problem_set.stems)
        grader = Grader.of(problem_set, settings)
        grader.set_files.require_no_answers(problem_set.openings)
        require_full_marks(gradebook, grader, is_new=is_new)
    record_editions(course, gradebook, problem_set)
    shared = {path: (problem_set.folder / path).read_bytes() for path in grader.set_files.shared}
    return generated, generated.contents | shared


@contextmanager
def _refusing(problem_set: ProblemSet) -> Iterator[None]:
    try:
        yield
    except CourseError as error:
        raise CourseError(f"{problem_set.path} cannot be released: {error}") from error


def _earlier_release(folder: Path, problem_set: ProblemSet, new: dict[str, str]) -> set[str]:
    """The paths that this release replaces or removes. `new` has the digests of its files."""
    manifests = manifests_in(notebook_files(folder))
    stems = {*problem_set.stems, *(stem for each in manifests for stem in each.notebooks)}
    plain = folder / f"{problem_set.name}.ipynb"
    if plain.is_file() and plain.name not in new and not Manifest.in_notebook(plain.read_bytes()):
        stems.add(plain.stem)
    known = {item for digests in [new, *(m.files for m in manifests)] for item in digests.items()}
    paths = {*(f"{stem}.ipynb" for stem in stems), *(path for path, _ in known)}
    present = {path for path in paths if (folder / path).is_file()}
    for path in sorted(present):
        if (path, files.digest((folder / path).read_bytes())) in known:
            continue
        if path.removesuffix(".ipynb") not in stems or _holds_work(folder / path, problem_set):
            raise CourseError(
                f"{folder / path} has been edited, and releasing would overwrite that work. "
                "Move or delete it first."
            )
    return present


def _holds_work(released: Path, problem_set: ProblemSet) -> bool:
    """Whether a cell was added or changed since the release."""
    ours = {
        "",
        *(cell.source.strip() for each in problem_set.sources.values() for cell in each.cells),
    }
    return not all(
        is_untouched(cell) or (not notebooks.grade_id(cell) and cell.source.strip() in ours)
        for cell in notebooks.read_notebook(released).cells
    )
