"""A course: the folder that holds `nbgrader_config.py`, and where its files lie."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Self

from nbgrader.api import Assignment, Gradebook, InvalidEntry, MissingEntry, SubmittedAssignment
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import DatabaseError
from traitlets.config import Config, Configurable
from traitlets.config.loader import PyFileConfigLoader

from course_lib._workspace import CONFIG, courses_around
from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, times
from course_lib.teaching.names import natural_order
from course_lib.teaching.sets.problem_set import ProblemSet

TIMESTAMP = "timestamp.txt"


class Course:
    """The course whose `nbgrader_config.py` is in `root`."""

    def __init__(self, root: Path, config: Config | None = None) -> None:
        self.root = root.resolve()
        try:
            self.config = config or PyFileConfigLoader(CONFIG, str(self.root)).load_config()
        except Exception as error:
            raise CourseError(f"{self.root / CONFIG} does not load: {error}") from error
        self.config.CourseDirectory.setdefault("root", str(self.root))
        self.layout = CourseDirectory(config=self.config)
        self._sets: dict[str, ProblemSet] = {}

    @classmethod
    def of(cls, preprocessor: Configurable) -> Self:
        """The course that one of nbgrader's converters is running `preprocessor` in."""
        return cls(*nbgrader_internals.running_course(preprocessor))

    @classmethod
    def find(cls) -> Self:
        """The course that the working directory is in."""
        if roots := courses_around(Path.cwd()):
            return cls(roots[0])
        raise CourseError(f"this is not a course: there is no {CONFIG} in this folder or above it")

    def folder(self, step: str) -> Path:
        """The folder of a step: source, release, submitted, autograded or feedback."""
        return Path(self.layout.root, getattr(self.layout, f"{step}_directory"))

    def set_folder(self, step: str, name: str, student: str = ".") -> Path:
        """Where the set `name` lies at a step."""
        return self.folder(step) / student / name

    def notebook(self, step: str, name: str, student: str = ".", stem: str = "") -> Path:
        """Where a notebook of the set lies at a step; by default, the one of the set's own name."""
        return self.set_folder(step, name, student) / f"{stem or name}.ipynb"

    def problem_set(self, name: str) -> ProblemSet:
        """The set as it is now."""
        if name not in self._sets or not self._sets[name].is_up_to_date():
            self.require_set(name)
            self._sets[name] = ProblemSet(self.set_folder("source", name), self.root, self.config)
        return self._sets[name]

    def set_if_present(self, name: str) -> ProblemSet | None:
        """Marks outlast the set that they were given for."""
        is_present = any(self.set_folder("source", name).glob("[!.]*.ipynb"))
        return self.problem_set(name) if is_present else None

    def downloaded(self, name: str) -> Path:
        """Where every file that was collected for the set `name` is kept, by student."""
        return self.root / "downloaded" / name

    def sets(self) -> list[str]:
        """The names of the problem sets, with ps2 before ps10."""
        found = {path.parent.name for path in self.folder("source").glob("[!.]*/*.ipynb")}
        return sorted(found, key=natural_order)

    def require_set(self, name: str) -> None:
        if name not in self.sets():
            known = ", ".join(self.sets()) or f"none in {self.folder('source')}"
            raise CourseError(f"there is no problem set {name!r}; the sets are: {known}")

    def students(self, step: str, name: str) -> list[str]:
        """Who has a folder for the set `name` at a step."""
        folders = self.folder(step).glob("[!.]*")
        return sorted(folder.name for folder in folders if (folder / name).is_dir())

    def timestamp(self, name: str, student: str) -> datetime | None:
        """When the set was handed in, in UTC, if nbgrader's timestamp.txt says."""
        path = self.set_folder("submitted", name, student) / TIMESTAMP
        text = path.read_text("utf-8-sig", errors="replace").strip() if path.is_file() else ""
        try:
            return times.read_nbgrader_time(text) if text else None
        except CourseError as error:
            raise CourseError(f"its {TIMESTAMP} does not hold a date and time: {error}") from error

    @contextmanager
    def gradebook(self) -> Iterator[Gradebook]:
        """nbgrader's own. To use our records too, call `opening.open_gradebook`."""
        try:
            with Gradebook(self.layout.db_url, self.layout.course_id) as gradebook:
                yield gradebook
        except (DatabaseError, InvalidEntry) as error:  # nbgrader may wrap the one in the other
            cause = str(getattr(error, "orig", error))
            if "locked" in cause:
                cause = "another program has it locked; let that finish or close it, and try again"
            raise CourseError(f"cannot use {self.layout.db_url}: {cause}") from error

    @staticmethod
    def assignment(gradebook: Gradebook, name: str) -> Assignment:
        try:
            return gradebook.find_assignment(name)
        except MissingEntry as error:
            raise CourseError(
                f"{name} is not in the gradebook, so nothing has been graded: "
                f"run `course release {name}` first"
            ) from error

    @staticmethod
    def due_date(gradebook: Gradebook, name: str) -> datetime | None:
        """In UTC. A set that is not yet in the gradebook has none."""
        return next((each.duedate for each in gradebook.assignments if each.name == name), None)

    @staticmethod
    def submission(gradebook: Gradebook, name: str, student: str) -> SubmittedAssignment | None:
        try:
            return gradebook.find_submission(name, student)
        except MissingEntry:
            return None
