"""What the set adds to the code whose output a marker reads: its given code, and its files."""

from collections.abc import Mapping

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.bare_code import bare
from course_lib.teaching.grading.questions import digest, indented_words, is_text
from course_lib.teaching.grading.spans import problem_span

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
