"""Running nbgrader's preprocessors on a set's notebook, outside any of its commands."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, cast

from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.nbgraderformat import MetadataValidator, SchemaTooNewError, ValidationError
from traitlets.config import Config

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.attachments import drop_unused_attachments
from course_lib.teaching.nbgrader_internals.errors import Causes, in_one_line

#: What a converter tells its preprocessors.
Resources = dict[str, Any]
_DELIMITERS = {
    "BEGIN SOLUTION": ("ClearSolutions", "begin_solution_delimeter"),
    "END SOLUTION": ("ClearSolutions", "end_solution_delimeter"),
    "BEGIN HIDDEN TESTS": ("ClearHiddenTests", "begin_test_delimeter"),
    "END HIDDEN TESTS": ("ClearHiddenTests", "end_test_delimeter"),
    "BEGIN MARK SCHEME": ("ClearMarkScheme", "begin_mark_scheme_delimeter"),
    "END MARK SCHEME": ("ClearMarkScheme", "end_mark_scheme_delimeter"),
}
_CLEARING = (
    preprocessors.ClearSolutions,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
)
#: The text of each cell once its AUTOTEST lines are written out, by all that it depends on.
_AUTOTESTS: dict[str, list[str]] = {}


def generators_view(config: Config) -> Config:
    """The settings as the generator's steps see them, with `c.GenerateAssignment.STEP` too."""
    view = deepcopy(config)
    scoped = view.GenerateAssignment.items()
    view.merge(Config({step: each for step, each in scoped if isinstance(each, Config)}))
    return view


def delimiters(config: Config) -> dict[str, str]:
    """Each of nbgrader's usual delimiters, and the one that is configured in its place."""
    return {usual: config[step].get(trait, usual) for usual, (step, trait) in _DELIMITERS.items()}


def upgrade_metadata(nb: NotebookNode) -> None:
    """What `nbgrader update` does."""
    with _explaining(nb):
        markings = [cell.metadata.nbgrader for cell in nb.cells if "nbgrader" in cell.metadata]
        if any(m.get("schema_version", 0) < MetadataValidator.schema_version for m in markings):
            _validator().upgrade_notebook_metadata(nb)


def write_out_autotests(nb: NotebookNode, folder: Path, root: Path, config: Config) -> None:
    """Replace AUTOTEST lines by the tests that they stand for. That runs the solution."""
    delimiter = config.InstantiateTests.get("autotest_delimiter", "AUTOTEST")
    if not any(cell.cell_type == "code" and delimiter in cell.source for cell in nb.cells):
        return
    step = preprocessors.InstantiateTests(config=config, log=Causes("nbgrader"))
    if not (folder / step.autotest_filename).exists():
        step.autotest_filename = str(root / step.autotest_filename)
    used = [
        path for path in (folder / step.autotest_filename, *folder.rglob("*")) if path.is_file()
    ]
    versions = {str(path): path.stat().st_mtime_ns for path in used if path.suffix != ".pyc"}
    key = json.dumps([nb.cells, versions, repr(config.InstantiateTests)], sort_keys=True)
    if key not in _AUTOTESTS:
        try:
            written, _ = step.preprocess(deepcopy(nb), {"metadata": {"path": str(folder)}})
        except Exception as error:  # of the kernel, the templates or the solution
            cause = in_one_line(error)
            raise CourseError(
                f"its {delimiter} lines cannot be made into tests: {cause}"
            ) from error
        _AUTOTESTS[key] = [cell.source for cell in written.cells]
    for cell, text in zip(nb.cells, _AUTOTESTS[key], strict=True):
        cell.source = text


def without_answers(source: NotebookNode, config: Config | None = None) -> NotebookNode:
    """A copy as it would be released, but that its hidden tests and mark schemes are kept.

    The `source` has the usual delimiters, whichever are configured.
    """
    notebook, settings = deepcopy(source), dict(config=config or Config(), log=Causes("nbgrader"))
    usual = {trait: text for text, (step, trait) in _DELIMITERS.items() if step == "ClearSolutions"}
    with _explaining(source):
        for step in (
            preprocessors.LockCells(**settings),
            naming_the_cell(preprocessors.ClearSolutions)(**settings, **usual),
            preprocessors.ClearOutput(**settings),
            preprocessors.ComputeChecksums(**settings),
        ):
            notebook, _ = step.preprocess(notebook, {"metadata": {}})
    for cell in notebook.cells:
        drop_unused_attachments(cell)
    return notebook


@contextmanager
def _explaining(nb: NotebookNode) -> Iterator[None]:
    """nbgrader's steps trip over faulty metadata, which its validator can put into words."""
    try:
        yield
    except RuntimeError as error:
        raise in_one_line(error) from error
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        try:
            _validator().validate_nb(nb)
        except (ValidationError, SchemaTooNewError) as fault:
            raise in_one_line(fault) from fault
        except Exception:  # too damaged, or too old, even for the validator
            raise CourseError("its nbgrader metadata is damaged; try `nbgrader update`") from error
        raise in_one_line(error) from error


def naming_the_cell(step: Any) -> Any:
    """The steps that clear a region find fault with its delimiters, but do not say where."""
    if not (isinstance(step, type) and issubclass(step, _CLEARING)):
        return step
    clear = cast(Any, step).preprocess_cell

    def preprocess_cell(self: Any, cell: NotebookNode, resources: Resources, index: int) -> Any:
        name, start = notebooks.grade_id(cell), cell.source.strip().partition("\n")[0][:60]
        where = f"the cell {name!r}" if name else f"the cell that starts {start!r}"
        if stem := resources.get("nbgrader", {}).get("notebook"):
            where += f" of {stem}.ipynb"
        try:
            return clear(self, cell, resources, index)
        except RuntimeError as error:
            raise RuntimeError(f"in {where}: {in_one_line(error)}") from error

    return type(step.__name__, (step,), {"preprocess_cell": preprocess_cell})


def _validator() -> MetadataValidator:
    validator = MetadataValidator()
    for each in (validator, validator.v1, validator.v2):
        each.log = Causes("nbgrader")
    return validator
