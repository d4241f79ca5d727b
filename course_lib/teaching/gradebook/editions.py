"""The record of every edition of a set that students may have."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.grading import as_released
from course_lib.teaching.grading.their_edition import Edition
from course_lib.teaching.sets.manifest import Manifest
from course_lib.teaching.sets.members import notebook_files
from course_lib.teaching.sets.problem_set import ProblemSet


def record_editions(course: Course, gradebook: Gradebook, problem_set: ProblemSet) -> None:
    """Add the present one, and the one in `exercises/`, which may be from before the record."""
    name, present = problem_set.name, problem_set.editions(problem_set.files())
    found, paths = list(present.items()), notebook_files(course.set_folder("release", name))
    blanks = {}
    for path in paths:
        with suppress(CourseError):
            if blank := _as_released(path, present.get(path.stem)):
                blanks[path] = blank
    whole = problem_set.forms | {path.stem: blank for path, blank in blanks.items()}
    for path in blanks:
        manifest = Manifest.in_notebook(notebooks.read_bytes(path))
        shared = manifest.files if manifest else present[path.stem].files
        found.append((path.stem, Edition.of_each(whole, shared)[path.stem]))
    stored = dict(records.read(gradebook, Kind.EDITIONS, name) or {})
    for stem, edition in found:
        if asdict(edition) not in stored.setdefault(stem, []):
            stored[stem].append(asdict(edition))
            records.write(gradebook, Kind.EDITIONS, name, content=stored)
    gradebook.db.commit()


def recorded_editions(gradebook: Gradebook, problem_set: ProblemSet) -> dict[str, list[Edition]]:
    """Those of each notebook, by stem. Any of them may be one that is gone, renamed."""
    stored = records.read(gradebook, Kind.EDITIONS, problem_set.name) or {}
    gone = [stem for stem in stored if stem not in problem_set.stems]
    return {
        stem: [Edition(**fields) for each in [stem, *gone] for fields in stored.get(each, [])]
        for stem in problem_set.stems
    }


def _as_released(path: Path, present: Edition | None) -> NotebookNode | None:
    """None if the notebook was not released, or if someone has worked in it."""
    cells = notebooks.read_notebook(path).cells
    stamped = list(filter(as_released.has_checksum, cells))
    if not present or not stamped or not all(map(as_released.is_untouched, stamped)):
        return None
    # Format 1 gave plain cells no checksum. Any other cell that has none was added by hand.
    kept = [c for c in cells if as_released.has_checksum(c) or c.source in present.texts]
    return NotebookNode(cells=kept)
