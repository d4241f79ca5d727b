"""The record of every edition of a set that students may have."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.api import Gradebook

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.gradebook import records, terms
from course_lib.teaching.gradebook.outlines import Outline, keep_outline
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.grading import as_released
from course_lib.teaching.grading.edition import Edition
from course_lib.teaching.grading.matching import same_text
from course_lib.teaching.handing_out.template import template_root
from course_lib.teaching.sets.manifest import Manifest
from course_lib.teaching.sets.members import notebook_files
from course_lib.teaching.sets.present_editions import present_editions
from course_lib.teaching.sets.problem_set import ProblemSet


def record_editions(course: Course, gradebook: Gradebook, problem_set: ProblemSet) -> None:
    """Add the present one, and the one in `exercises/`, which may be from before the record."""
    name, present = problem_set.name, present_editions(problem_set, problem_set.files())
    if not records.read(gradebook, Kind.EDITIONS, name):
        terms.note_if_lost(course, gradebook, name)
    for stem, edition in present.items():
        _add(gradebook, name, stem, edition)
    blanks = _released_blanks(course, name, present)
    folder = course.set_folder("release", name)
    for stem in blanks:
        manifest = Manifest.in_notebook(notebooks.read_bytes(folder / f"{stem}.ipynb"))
        shared = manifest.files if manifest else present[stem].files
        models = {each: present[each].models for each in present}
        edition = Edition.of_each(problem_set.forms | blanks, shared, models=models)[stem]
        # It lacks hidden tests and model answers, so those of editions that look like it count.
        recorded = recorded_editions(gradebook, problem_set)[stem]
        if any(_is_from_before_a_removal(edition, each, problem_set) for each in recorded):
            continue
        alike = [each for each in recorded if each.problems == edition.problems]
        for each in alike or _as_shipped(course, name, edition) or [edition]:
            whole = replace(edition, essentials=each.essentials, within=each.within)
            _add(gradebook, name, stem, replace(whole, outside=each.outside, models=each.models))
    keep_outline(gradebook, problem_set)
    gradebook.db.commit()


def record_editions_of_format_1(
    course: Course, gradebook: Gradebook, problem_set: ProblemSet
) -> None:
    """It kept none, but nbgrader's tables have the tests last used. The caller commits."""
    name, set_files = problem_set.name, problem_set.files()
    kept = {
        cell.name: cell.source or ""
        for notebook in course.assignment(gradebook, name).notebooks
        for cell in notebook.source_cells
    }
    if not kept or name not in problem_set.stems:
        return

    def was_kept(cell: NotebookNode) -> bool:
        source = kept.get(notebooks.grade_id(cell), "")
        return same_text(notebooks.visible(source), notebooks.visible(cell.source))

    blanks = [deepcopy(problem_set.forms[name])]
    released = _released_blanks(course, name, present_editions(problem_set, set_files)).get(name)
    if released and all(map(was_kept, filter(notebooks.grade_id, released.cells))):
        blanks.append(released)
    for blank in blanks:
        for cell in blank.cells:
            if cell.cell_type == "code" and notebooks.grade_id(cell) and was_kept(cell):
                cell.source = kept.get(notebooks.grade_id(cell), "")
        editions = present_editions(problem_set, set_files, problem_set.forms | {name: blank})
        _add(gradebook, name, name, editions[name])


def recorded_editions(
    gradebook: Gradebook, problem_set: ProblemSet | Outline
) -> dict[str, list[Edition]]:
    """Those of each notebook, by stem. It may be one that is gone, unless it stood beside that."""
    stored = records.read(gradebook, Kind.EDITIONS, problem_set.name) or {}
    gone = [stem for stem in stored if stem not in problem_set.stems]
    found = {}
    for stem in problem_set.stems:
        own = [Edition(**fields) for fields in stored.get(stem, [])]
        beside = {other for edition in own for other in edition.other_stems}
        renamed = (Edition(**fields) for old in gone if old not in beside for fields in stored[old])
        found[stem] = [*own, *renamed]
    return found


def _is_from_before_a_removal(released: Edition, recorded: Edition, present: ProblemSet) -> bool:
    """Whether the two differ only in that `recorded` stood beside a notebook that is now gone."""
    looks_the_same = not released.beyond(recorded) and not recorded.beyond(released)
    has_lost_one = not set(recorded.other_stems) <= set(present.stems)
    return looks_the_same and released.files == recorded.files and has_lost_one


def _as_shipped(course: Course, name: str, released: Edition) -> list[Edition]:
    """The package's own edition, if it looks like this one. `course init` writes `exercises/`."""
    folder = template_root() / "solutions" / name
    if not folder.is_dir() or template_root().samefile(course.root):
        return []
    shipped = ProblemSet(folder, template_root())
    editions = present_editions(shipped, shipped.files()).values()
    return [each for each in editions if each.problems == released.problems]


def _add(gradebook: Gradebook, name: str, stem: str, edition: Edition) -> None:
    stored = dict(records.read(gradebook, Kind.EDITIONS, name) or {})
    if asdict(edition) not in stored.setdefault(stem, []):
        stored[stem].append(asdict(edition))
        records.write(gradebook, Kind.EDITIONS, name, content=stored)


def _released_blanks(
    course: Course, name: str, present: dict[str, Edition]
) -> dict[str, NotebookNode]:
    blanks = {}
    for path in notebook_files(course.set_folder("release", name)):
        with suppress(CourseError):
            if blank := _as_released(path, present.get(path.stem)):
                blanks[path.stem] = blank
    return blanks


def _as_released(path: Path, present: Edition | None) -> NotebookNode | None:
    """None if the notebook was not released, or if someone has worked in it."""
    cells = notebooks.read_notebook(path).cells
    stamped = list(filter(as_released.has_checksum, cells))
    if not present or not stamped or not all(map(as_released.is_untouched, stamped)):
        return None
    # Format 1 gave plain cells no checksum. Any other cell that has none was added by hand.
    kept = [c for c in cells if as_released.has_checksum(c) or c.source in present.texts]
    return NotebookNode(cells=kept)
