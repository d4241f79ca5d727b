"""Deciding whose tests `course check` runs, and where. Tests run outside the sandbox if trusted.

A notebook can arrive with a whole folder, and so with an `nbgrader_config.py` and a `solutions/`
of its own. So a course is trusted only if the user is working in it.
"""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell
from traitlets.config import Config

from course_lib._workspace import courses_around
from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.course import Course
from course_lib.teaching.grading import as_released, check_cells
from course_lib.teaching.grading.handed_in import cells_within_limits
from course_lib.teaching.grading.matching import Matching
from course_lib.teaching.grading.preparing import Judge
from course_lib.teaching.grading.rebuild import rebuild
from course_lib.teaching.grading.sandbox import contain
from course_lib.teaching.packed_checks import is_packed, unpacked
from course_lib.teaching.sets.manifest import manifest_of
from course_lib.teaching.sets.problem_set import ProblemSet
from course_lib.teaching.sets.set_files import SetFiles, sort_files


@dataclass(frozen=True)
class Plan:
    """What to run."""

    notebook: NotebookNode
    private: Path  # the folder that the sandbox closes
    trust_tests: bool
    set_files: SetFiles


def plan(path: Path) -> Plan:
    """Outside a course, a notebook is the user's own. In one, it is a solution or a submission."""
    notebook, path = notebooks.read_notebook(path), path.resolve()
    cells = _refusing(path, notebook)
    worked_in = courses_around(Path.cwd())
    around = worked_in + courses_around(path.parent)
    # The outermost, since a folder that was handed in lies inside the real course.
    root = _outermost_with_sets(worked_in) or _outermost_with_sets(around)
    if root is None:
        given = _given_files(path, notebook)  # before `_own` labels its check cells
        return Plan(_own(notebook), path.parent, not around, given)
    trusted = root in worked_in and root != path.parent
    config = Course(root).config if trusted else None  # loading it runs it
    if path.is_relative_to((root / "solutions").resolve()):
        return _for_solution(path, notebook, root, config)
    problem_set, stem = _set_of(cells, root, config, path)
    is_release = path == root / "exercises" / problem_set.name / f"{stem}.ipynb"
    opted_out = config is not None and not Judge(config=config).sandbox
    if (why := contain.unavailable()) and not is_release and not opted_out:
        raise CourseError(
            f"{path.name} is checked as a submission, and its code cannot be contained here, "
            f"because {why}. To let it do anything that you can, set c.Judge.sandbox = False, "
            "and check it from the course's root, in a folder of its own"
        )
    form = without_hidden_tests(deepcopy(problem_set.forms[stem]))
    return Plan(rebuild(notebook, form), root, trusted, replace(problem_set.files(), for_tests=()))


def _for_solution(path: Path, notebook: NotebookNode, root: Path, config: Config | None) -> Plan:
    set_files = SetFiles(path.parent)
    if path.parent.parent == (root / "solutions").resolve() and _has_labels(notebook):
        problem_set = ProblemSet(path.parent, root, config)
        notebook = deepcopy(problem_set.sources.get(path.stem, notebook))
        set_files = problem_set.files()
    if config is None:
        return Plan(
            without_hidden_tests(_own(notebook)), root, False, replace(set_files, for_tests=())
        )
    return Plan(_own(notebook), root, True, set_files)


def _given_files(path: Path, notebook: NotebookNode) -> SetFiles:
    """The files beside a student's notebook that the grader has too, and none of their own."""
    if manifest := manifest_of(path):
        present = (file for file in manifest.files if (path.parent / file).is_file())
        return SetFiles(path.parent, tuple(present))
    if _has_labels(notebook):
        return SetFiles(path.parent)
    # An editor has dropped the metadata, so go by the files that the notebook names.
    cells = list(notebook.cells)
    for cell in notebook.cells:
        with suppress(OSError, ValueError):  # the packed line has been damaged
            cells += [new_code_cell(unpacked(cell.source))] if is_packed(cell.source) else []
    return sort_files(path.parent, [path.name], cells)


def _has_labels(notebook: NotebookNode) -> bool:
    return any(map(notebooks.is_labelled, notebook.cells))


def _refusing(path: Path, notebook: NotebookNode) -> list[NotebookNode]:
    """The notebook's cells, unless the grader would refuse them."""
    try:
        return cells_within_limits(notebook)
    except CourseError as error:
        raise CourseError(f"the grader would refuse {path.name}: {error}") from error


def _set_folders(root: Path) -> list[Path]:
    return sorted({path.parent for path in (root / "solutions").glob("[!.]*/[!.]*.ipynb")})


def _outermost_with_sets(roots: list[Path]) -> Path | None:
    return next(filter(_set_folders, reversed(roots)), None)


def _set_of(
    cells: list[NotebookNode], root: Path, config: Config | None, path: Path
) -> tuple[ProblemSet, str]:
    """The set that has the most cells in common with these, and the stem of that notebook."""
    fits = {}
    for folder in _set_folders(root):
        with suppress(CourseError):  # a set that is being written need not stop the others
            problem_set = ProblemSet(folder, root, config)
            stem: str | None = problem_set.stems[0]
            if len(problem_set.stems) > 1:
                stem = problem_set.recogniser.stem_of(path.name, notebooks.read_bytes(path))
            if stem and (matching := Matching(problem_set.sources[stem], cells)).is_of_this_set():
                shared = len(set(matching.roles) - {None})
                fits[problem_set, stem] = folder.name == path.parent.name, shared, stem == path.stem
    if not fits:
        raise CourseError(
            f"{path.name} is outside {root / 'solutions'}, so it is checked as a submission; "
            "but its cells belong to none of the sets there"
        )
    return max(fits, key=fits.__getitem__)


def without_hidden_tests(notebook: NotebookNode) -> NotebookNode:
    for cell in filter(notebooks.grade_id, notebook.cells):
        cell.source = notebooks.visible(cell.source)
    return notebook


def _own(notebook: NotebookNode) -> NotebookNode:
    """The notebook with its own tests. As in grading, code typed in one runs just above it."""
    cells = []
    for cell in notebook.cells:
        if (name := notebooks.tested_function(cell)) and not notebooks.grade_id(cell):
            cell.metadata.nbgrader = from_dict({"grade": True, "grade_id": name})
        if notebooks.is_test(cell) and notebooks.visible(cell.source) == cell.source:
            typed, cell.source = check_cells.split(cell.source, as_released.original(cell))
            if typed:
                cells.append(new_code_cell(typed))
        cells.append(cell)
    return NotebookNode(cells=cells, metadata=NotebookNode())
