"""What the set adds to the code whose output a marker reads: its own code, and its files."""

import ast
from collections.abc import Iterator, Mapping, Sequence

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.bare_code import bare
from course_lib.teaching.grading.problem_cells import use_problem
from course_lib.teaching.grading.questions import digest, indented_words, is_text
from course_lib.teaching.grading.spans import problem_span
from course_lib.teaching.grading.statements import names_changed, root_name, statements
from course_lib.teaching.packed_checks import code_of, packed

_DIGITS = 12  # there is a digest for each file, in every student's record
_NO_VARIABLES = {"Problem", "math", "np", "print"}


def run_with(form: NotebookNode, files: Mapping[str, str]) -> dict[str, list[str]]:
    """For each cell that a marker marks, by grade id: a digest of the code, and one of each file.

    `files` has the digests of those that students get, by path.
    """
    named, found = sorted(digest(item)[:_DIGITS] for item in files.items()), {}
    for place, cell in enumerate(form.cells):
        if notebooks.is_marked(cell) and not notebooks.is_test(cell):
            above = form.cells[: problem_span(form.cells, place).stop]
            given = (bare(c.source) for c in above if c.cell_type == "code" and is_text(c))
            code = digest(word for source in given for word in indented_words(source))
            found[cell.metadata.nbgrader.grade_id] = [code[:_DIGITS], *named]
    return found


def code_run(cells: Sequence[NotebookNode], problem: range) -> str:
    """A digest of the set's code that runs beside the student's up to a problem's end, in order."""
    plain, words = plain_tests(cells), []
    for place, cell in enumerate(cells[: problem.stop]):
        if place in plain or (cell.cell_type == "code" and is_text(cell)):
            words += indented_words(bare(cell.source))
        elif may_overwrite(cell):
            words += indented_words(bare(code_of(packed(cell.source))))
        elif place in problem and notebooks.is_answer(cell):
            words.append(str(notebooks.grade_id(cell)))
    return digest(words)[:_DIGITS]


def may_overwrite(cell: NotebookNode) -> bool:
    """Whether it is a test whose visible part may change a global. `_check` is the test's own."""
    code = statements(code_of(packed(cell.source))) if notebooks.is_test(cell) else []
    names = {name for each in code for name in [*names_changed(each), *_handed_over(each)]}
    return any(name and not name.startswith("_") for name in names - _NO_VARIABLES)


def _handed_over(statement: ast.stmt) -> Iterator[str | None]:
    """The names that it deletes, passes to a call, or calls a method of."""
    for node in [] if isinstance(statement, ast.FunctionDef) else ast.walk(statement):
        if isinstance(node, ast.Delete):
            yield from map(root_name, node.targets)
        elif isinstance(node, ast.Call):
            yield from map(root_name, [*node.args, *(each.value for each in node.keywords)])
            if isinstance(node.func, ast.Attribute):
                yield root_name(node.func)


def plain_tests(cells: Sequence[NotebookNode]) -> list[int]:
    """The places of those that run beside the student's code."""
    ours = [p for p, c in enumerate(cells) if notebooks.is_test(c) or notebooks.is_given(c)]
    uses = use_problem(tuple(cells[place].source for place in ours), ())
    return [p for p, used in zip(ours, uses) if notebooks.is_test(cells[p]) and not used]
