"""What the set adds to the code whose output a marker reads: its own code, and its files."""

from collections.abc import Mapping, Sequence

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.bare_code import bare
from course_lib.teaching.grading.problem_cells import use_problem
from course_lib.teaching.grading.questions import digest, indented_words, is_text
from course_lib.teaching.grading.spans import problem_span
from course_lib.teaching.grading.statements import names_changed, names_set, statements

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
    """A digest of the given code and plain tests up to a problem's end, and of its order."""
    plain, words = plain_tests(cells), []
    for place, cell in enumerate(cells[: problem.stop]):
        if place in plain or (cell.cell_type == "code" and is_text(cell)):
            words += indented_words(bare(cell.source))
        elif place in problem and notebooks.is_answer(cell):
            words.append(str(notebooks.grade_id(cell)))
    return digest(words)[:_DIGITS]


def tests_that_overwrite(cells: Sequence[NotebookNode]) -> list[int]:
    """The places of those that, as students have them, may change a variable of the notebook."""
    plain, variables, found = plain_tests(cells), set[str](), []
    for place, cell in enumerate(cells):
        code = statements(notebooks.visible(cell.source)) if cell.cell_type == "code" else []
        if not notebooks.is_test(cell):
            variables.update(*map(names_set, code))
        elif place in plain and any(names_changed(each) & variables for each in code):
            found.append(place)
    return found


def plain_tests(cells: Sequence[NotebookNode]) -> list[int]:
    """The places of those that run beside the student's code."""
    ours = [p for p, c in enumerate(cells) if notebooks.is_test(c) or notebooks.is_given(c)]
    uses = use_problem(tuple(cells[place].source for place in ours), ())
    return [p for p, used in zip(ours, uses) if notebooks.is_test(cells[p]) and not used]
