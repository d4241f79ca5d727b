"""The cells that a student added. Any answer may point to one, wherever it is."""

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import pictures
from course_lib.teaching.grading.carried import is_notice
from course_lib.teaching.grading.draft import Draft
from course_lib.teaching.grading.matching import Matching
from course_lib.teaching.grading.questions import digest, indented_words


def is_added(cell: NotebookNode) -> bool:
    """Whether, in a graded copy, it is the student's own, and they wrote in it."""
    return notebooks.is_own(cell) and bool(cell.source.strip()) and not is_notice(cell)


def absorbed(draft: Draft) -> dict[str, list[str]]:
    """The digests of those that became part of an answer, and so are no cells of a graded copy.

    Those `appended` to an answer that its own cell gives may as well be for another problem.
    """
    matching, every, appended = draft.matching, [], []
    for i in sorted(draft.absorbed - draft.retired):
        cell, role = matching.theirs[i], matching.roles[i]
        is_copy = role and cell.cell_type != "code" and i != matching.versions(role)[0]
        if (not role or is_copy) and matching.addition(i):
            every.append(text_digest(cell))
            above = [at for at in range(i) if matching.roles[at]][-1:]
            if above and _is_filled_in(matching, above[0]):
                appended += [text_digest(cell), *cell.pictures]
    return {"absorbed": every, "appended": appended}


def _is_filled_in(matching: Matching, i: int) -> bool:
    role = matching.roles[i]
    return bool(role and notebooks.is_answer(matching.ours[role]) and matching.addition(i))


def text_digest(cell: NotebookNode) -> str:
    text = pictures.without_data(notebooks.text_of(cell))
    return digest(indented_words(text))
