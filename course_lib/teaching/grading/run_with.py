"""What the set adds to the code whose output a marker reads: its own code, and its files."""

from collections.abc import Mapping, Sequence

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.bare_code import bare
from course_lib.teaching.grading.problem_cells import use_problem
from course_lib.teaching.grading.questions import digest, indented_words, is_text
from course_lib.teaching.grading.spans import problem_span
from course_lib.teaching.grading.statements import names_changed, statements
from course_lib.teaching.packed_checks import code_of, packed

_DIGITS = 12  # there is a digest for each file, in every student's record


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
    """Whether it is a test whose visible part changes a global, `Problem` and `_check` aside."""
    code = statements(code_of(packed(cell.source))) if notebooks.is_test(cell) else []
    names = {name for each in code for name in names_changed(each)} - {"Problem"}
    return any(not name.startswith("_") for name in names)


def plain_tests(cells: Sequence[NotebookNode]) -> list[int]:
    """The places of those that run beside the student's code."""
    ours = [p for p, c in enumerate(cells) if notebooks.is_test(c) or notebooks.is_given(c)]
    uses = use_problem(tuple(cells[place].source for place in ours), ())
    return [p for p, used in zip(ours, uses) if notebooks.is_test(cells[p]) and not used]
