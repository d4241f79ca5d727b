"""The test cells of one of a set's notebooks, for code that runs them without marking."""

from contextlib import AbstractContextManager

from nbformat import NotebookNode

from course_lib.checks import definitions
from course_lib.checks.definitions import Definition
from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading import in_grader, problem_cells, shared_code
from course_lib.teaching.grading.judge import role_of
from course_lib.teaching.grading.sandbox.session import Session
from course_lib.teaching.grading.sandbox.wire import Role
from course_lib.teaching.grading.set_folder import SetFolder
from course_lib.teaching.grading.submission import Grader, materials


class SetTests:
    """They come from the set's own notebook, never from a graded copy."""

    def __init__(self, grader: Grader, stem: str) -> None:
        files = materials(grader.set_files)
        self.in_folder = SetFolder(files).entered
        code = [cell for cell in grader.form(stem).cells if cell.cell_type == "code"]
        #: The tests and the read-only code, in order.
        self.cells = [cell for cell in code if role_of(cell) is not Role.STUDENT]
        sources = tuple(cell.source for cell in self.cells)
        uses = problem_cells.use_problem(sources, files.modules() if files else ())
        self._uses_problem = {
            notebooks.grade_id(cell): used
            for cell, used in zip(self.cells, uses)
            if notebooks.is_test(cell)
        }
        self.has_plain_ones = not all(self._uses_problem.values())
        self._shared = dict(zip(map(notebooks.grade_id, self.cells), shared_code.of_each(sources)))

    def sharing(
        self, test: NotebookNode, session: Session, *, hidden: bool
    ) -> AbstractContextManager[None]:
        """Around a `Problem`: have the sandbox define what its cell does."""
        shared = self._shared[notebooks.grade_id(test)]
        return shared.around(session, has_plain_tests=self.has_plain_ones, hidden=hidden)

    def uses_problem(self, cell: NotebookNode) -> bool:
        return self._uses_problem.get(notebooks.grade_id(cell), False)

    def set_up(self, cell: NotebookNode, namespace: in_grader.Namespace) -> None:
        """Give `namespace` what a `Problem` may need from a read-only cell or a plain test."""
        if any(self._uses_problem.values()):
            is_given = role_of(cell) is Role.GIVEN
            with self.in_folder():
                for source in [cell.source] if is_given else problem_cells.imports_of(cell.source):
                    in_grader.run_set_up(source, namespace)


def define(test: NotebookNode, namespace: in_grader.Namespace) -> list[Definition]:
    """The problems that a test cell describes. Raises `CourseError` if it fails, or has none."""
    with definitions.collecting() as collected:
        raised = in_grader.run_test(test, namespace).raised
    if not collected:
        why = f": {raised.kind}: {raised.detail}" if raised else ""
        raise CourseError(f"the test cell {notebooks.grade_id(test)} came to no result{why}")
    return collected
