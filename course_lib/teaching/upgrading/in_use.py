"""What a course has done so far, found without changing its gradebook."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from sqlalchemy import inspect, make_url

from course_lib.errors import CourseError
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.opening import FORMAT
from course_lib.teaching.gradebook.records import Kind


@dataclass
class InUse:
    handed_out: set[str] = field(default_factory=set)  # released or bundled
    handed_in: set[str] = field(default_factory=set)  # with submissions or marks
    gradebook_is_old: bool = False
    book_was_built: bool = False  # as it is for every bundle

    @property
    def may_have_bundled(self) -> bool:
        return bool(self.book_was_built or self.handed_out or self.handed_in)


def gradebook_file(course: Course) -> Path | None:
    """None if the gradebook is on a database server."""
    url = make_url(course.layout.db_url)
    return Path(url.database or "") if url.get_backend_name() == "sqlite" else None


def in_use(course: Course, names: Iterable[str]) -> InUse:
    """Which of the sets `names` students may have."""
    found, names = InUse(book_was_built=(course.root / "_build").exists()), set(names)
    for name in names:
        has_folders = any(course.students(step, name) for step in ("submitted", "autograded"))
        if has_folders or course.downloaded(name).exists():
            found.handed_in.add(name)
    found.handed_out = names & _in_bundles(course.root)
    path = gradebook_file(course)
    if path and not path.is_file():
        return found
    with course.gradebook() as gradebook:
        has_records = inspect(gradebook.engine).has_table(records.TABLE_NAME)
        stored = (records.read(gradebook, Kind.FORMAT) if has_records else None) or 1
        if stored > FORMAT:
            raise CourseError("a newer version of `course` wrote this gradebook; install that one")
        found.gradebook_is_old = stored < FORMAT
        for assignment in gradebook.assignments:
            if assignment.name in names:
                (found.handed_in if assignment.submissions else found.handed_out).add(
                    assignment.name
                )
        if has_records:
            found.handed_out |= {n for n in names if records.read(gradebook, Kind.EDITIONS, n)}
    return found


def _in_bundles(root: Path) -> set[str]:
    """Version 0.1.0 noted nowhere what it bundled, but its zips may still be in the course."""
    names = set()
    for path in [*root.glob("*.zip"), *root.glob("*/*.zip")]:
        with suppress(BadZipFile, OSError), ZipFile(path) as archive:
            inner = [Path(name) for name in archive.namelist()]
            names |= {
                p.parent.name for p in inner if "handouts" in p.parts and p.suffix == ".ipynb"
            }
    return names
