"""The files in a student's folder of `submitted/`."""

from pathlib import Path
from typing import Protocol

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.course import TIMESTAMP, Course
from course_lib.teaching.sets.problem_set import joint_digest
from course_lib.teaching.sets.recognising import Recogniser

#: What nbgrader's exchange adds to a submission, and needs again to return its feedback.
EXCHANGE_FILES = (TIMESTAMP, "submission_secret.txt")


class KnownSet(Protocol):
    """What it takes to know a set's notebooks. A `ProblemSet` has it."""

    @property
    def name(self) -> str: ...
    @property
    def stems(self) -> list[str]: ...
    @property
    def recogniser(self) -> Recogniser: ...


def locate(folder: Path, problem_set: KnownSet | None) -> tuple[dict[str, Path], list[str]]:
    """The file to grade for each notebook that is there, by stem, and remarks.

    No link is followed, as it could lead to the solution.
    """
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not path.is_symlink() and path.name not in EXCHANGE_FILES
        if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]
    candidates = [path for path in found if ".ipynb" in path.name.lower()] or found
    if not candidates:
        raise CourseError("the folder is empty")
    if problem_set is None:  # it has left the course, so names are all that there is to go by
        own = folder / f"{folder.name}.ipynb"
        return {path.stem: path for path in ([own] if own in candidates else candidates)}, []
    if len(problem_set.stems) == 1:
        rivals = {problem_set.stems[0]: candidates}
    else:
        rivals = _by_notebook(candidates, problem_set)
    paths: dict[str, Path] = {}
    remarks: list[str] = []
    for stem, among in rivals.items():
        paths[stem], remark = _choose(folder / f"{stem}.ipynb", among)
        remarks += filter(None, [remark])
    return paths, remarks


def _by_notebook(candidates: list[Path], problem_set: KnownSet) -> dict[str, list[Path]]:
    stems = {
        path: problem_set.recogniser.stem_of(path.name, notebooks.read_bytes(path))
        for path in candidates
    }
    if not any(stems.values()):
        names = ", ".join(repr(path.name) for path in candidates)
        raise CourseError(f"none of these is a notebook of {problem_set.name}: {names}")
    grouped = {stem: [p for p in candidates if stems[p] == stem] for stem in problem_set.stems}
    return {stem: paths for stem, paths in grouped.items() if paths}


def _choose(expected: Path, candidates: list[Path]) -> tuple[Path, str]:
    names = [path.relative_to(expected.parent).as_posix() for path in candidates]
    others = ", ".join(repr(name) for name in names if name != expected.name)
    if expected in candidates:
        return expected, f"Graded {expected.name}, and not {others}." if others else ""
    if len(candidates) > 1:
        if not any(".ipynb" in path.name.lower() for path in candidates):
            raise CourseError(f"there is no .ipynb file, but only {others}")
        raise CourseError(f"rename the one to grade {expected.name}: {others}")
    if expected.is_file() and not expected.is_symlink():
        return candidates[0], f"Graded {others} as {expected.name}, since it has those cells."
    if candidates[0].name == expected.name:  # in a folder, as when a zip has been unpacked
        return candidates[0], ""
    return candidates[0], f"Graded {others}, as there is no {expected.name}."


def submitted_notebooks(
    course: Course, name: str, student: str, known: KnownSet | None = None
) -> dict[str, Path]:
    """The files to grade, by stem. There are none if it is unclear which they are."""
    folder = course.set_folder("submitted", name, student)
    try:
        paths, _ = locate(folder, known or course.set_if_present(name))
    except CourseError:
        return {}
    return paths


def submitted_digests(
    course: Course, name: str, student: str, known: KnownSet | None = None
) -> dict[str, str]:
    paths = submitted_notebooks(course, name, student, known)
    try:
        return {stem: files.digest(notebooks.read_bytes(path)) for stem, path in paths.items()}
    except CourseError:
        return {}


def submitted_digest(course: Course, name: str, student: str) -> str:
    """The joint digest of the files to grade, or "" if there are none."""
    return joint_digest(submitted_digests(course, name, student))


def passed_over(course: Course, name: str, student: str, collected: list[str]) -> list[str]:
    """The notebooks in a student's folder that are neither graded nor among the `collected`."""
    found = sorted(course.set_folder("submitted", name, student).glob("[!.]*.ipynb"))
    if len(found) < 2:
        return []
    known = {*collected, *submitted_digests(course, name, student).values()}
    downloaded = course.downloaded(name) / student
    known |= {files.digest(path.read_bytes()) for path in downloaded.glob("*.ipynb")}
    readable = (path for path in found if path.is_file() and not path.is_symlink())
    return [path.name for path in readable if files.digest(path.read_bytes()) not in known]


def pass_on_exchange_files(course: Course, name: str, student: str, step: str) -> None:
    """Copy them to the student's folder at a later step, as nbgrader would but for `ignore`."""
    for filename in EXCHANGE_FILES:
        source = course.set_folder("submitted", name, student) / filename
        target = course.set_folder(step, name, student) / filename
        if source.is_file() and not source.is_symlink():
            files.write(target, source.read_bytes())
        else:
            target.unlink(missing_ok=True)
