"""Sentences for the student. The grader's notes are written for the instructor, and are retold."""

import re
from collections.abc import Iterator

from nbformat import NotebookNode
from nbgrader.api import Grade

from course_lib.teaching import notebooks
from course_lib.teaching.gradebook.marks import Mark
from course_lib.teaching.gradebook.one_standing import Standing
from course_lib.teaching.grading.outcome import by_notebook

#: Each note, and what the student reads. A grade id, ID, becomes the title of its problem.
_RETOLD = {
    "Cells had lost their metadata.*": (
        "Your editor removed the labels from the notebook's cells, so we found your answers by "
        "their contents. Please check that those below are the ones that you meant."
    ),
    "The test cell ID was duplicated.": (
        "The check cell of {problem} was there more than once. That cost you nothing."
    ),
    "The test cell ID was deleted.": (
        "The check cell of {problem} was missing, so we put it back. That cost you nothing."
    ),
    "The test cell ID differs from ours.*": (
        "The check cell of {problem} had been changed, so we used the original."
    ),
    "Code typed in the test cell ID was run.*": (
        "You had typed code into the check cell of {problem}. We ran it before the tests."
    ),
    "The answer ID was in the wrong type of cell.": (
        "Your answer to {problem} was code in a text cell, or text in a code cell. "
        "We read it all the same."
    ),
    "The answer ID was (?:taken|gathered) from .* near its question.": (
        "Your answer to {problem} was not all in the cell provided, so we looked in the cells "
        "near the question. What we found is shown below."
    ),
    "The answer ID is in the cell of another answer.": (
        "Your answer to {problem} was in another problem's cell. We used it from there."
    ),
    "The answer ID is in a cell that the set gives.": (
        "Your answer to {problem} was in a cell that we had provided. We used it from there."
    ),
    "The answer ID is blank, but may be elsewhere.*": (
        "The cell for {problem} was blank, so your marker was shown what you wrote elsewhere."
    ),
    "No answer to ID was found.*": "We found no answer to {problem}.",
    "The answer ID was below its test.*": (
        "Your answer to {problem} was below its check cell. We tested it all the same."
    ),
    r"The answer ID has (?P<rest>\d+) versions.*": (
        "There were {rest} versions of your answer to {problem}. We marked the last one above "
        "its check cell."
    ),
    "The set no longer has the answer .*": (
        "You answered a question that has since been taken out of the set. It carries no marks."
    ),
    "The answer ID has a picture.*": (
        "A picture in your answer to {problem} could not be shown on this page. "
        "It is still in the notebook that you handed in, which your marker can open."
    ),
    "A cell of the student's own has a picture.*": (
        "A picture in a cell that you added could not be shown on this page. "
        "It is still in the notebook that you handed in, which your marker can open."
    ),
    "In the test ID, the code gave a warning.*": (
        "While {problem} was being tested, your code gave a warning or printed an error message, "
        "which fails the test."
    ),
    "In the test ID, the code was not run.*": (
        "Your notebook had used up its time before {problem} could be tested."
    ),
    "In the test ID, the code (?P<rest>.*)": "While {problem} was being tested, your code {rest}",
}
_GRADE_ID = r"'?(?P<cell>[^\s']+)'?"  # an older graded copy has no quotation marks
#: Our words, and the student's, within any sentence.
_PHRASES = {
    "called course_lib's mathematics, which is the reference": (
        "used course_lib for more than its data sets and plots, which answers may not do"
    ),
    "An answer may not call course_lib, which is the reference.": (
        "Your answer uses course_lib. Answers may use only its data sets and plots."
    ),
    "the grader has only the set's own files": "only the files that came with the set are there",
    "the grader allows no network or outside files": "grading allows no network or other files",
}


def retold(note: str, titles: dict[str, str] | None = None) -> str:
    """A note or a hint. `titles` has the title of each cell's problem, by grade id."""
    for pattern, sentence in _RETOLD.items():
        if found := re.fullmatch(pattern.replace("ID", _GRADE_ID), note):
            cell, rest = found.groupdict().get("cell", ""), found.groupdict().get("rest")
            note = sentence.format(problem=f"“{(titles or {}).get(cell, cell)}”", rest=rest)
            break
    for ours, theirs in _PHRASES.items():
        note = note.replace(ours, theirs)
    return note


def notes(student: Standing) -> list[str]:
    """What the page says above the marks."""
    repairs = {stem: notes_on(graded) for stem, graded in student.copies.items()}
    return list(dict.fromkeys([*_about_the_files(student), *by_notebook(repairs)]))


def notes_on(graded: NotebookNode) -> list[str]:
    """What the grader repaired or noticed in one notebook."""
    return [retold(note, _titles(graded)) for note in notebooks.notes(graded)]


def about_the_mark(mark: Mark, grade: Grade) -> list[str]:
    """What the instructor or a marker did to it."""
    remarks = [mark.waiver.remark] if mark.waiver else []
    if mark.score is None or (mark.waiver and not mark.out_of):
        return remarks
    given = grade.manual_score
    if not mark.by_hand and not mark.waiver and given not in (None, mark.automatic):
        remarks.append(f"The tests gave {mark.automatic or 0:g}. Your marker made that {given:g}.")
    if extra := grade.extra_credit:
        marks = "1 mark" if abs(extra) == 1 else f"{abs(extra):g} marks"
        what = f"added {marks} of extra credit" if extra > 0 else f"took off {marks}"
        remarks.append(f"Your marker {what}.")
    return remarks


def _about_the_files(student: Standing) -> Iterator[str]:
    if student.shared_from:
        yield "This mark is shared, and is for the work that your partner handed in."
    elif student.partners:
        yield "This mark is shared, and is for the work that you handed in."
    if len(student.files) == 1:
        yield f"The file that was graded is {student.files[0]}."
    elif student.files:
        yield f"The files that were graded are {', '.join(student.files)}."
    if student.other_files:
        yield f"We also have {', '.join(student.other_files)}."
    for stem, notebook in student.copies.items():
        if stem in student.missing:
            yield f"This mark is not final: {stem}.ipynb was not handed in."
        elif notebooks.was_not_handed_in(notebook) and any(map(notebooks.points, notebook.cells)):
            yield f"{stem}.ipynb was not handed in."
    if student.disputed:
        yield "This mark is not final: your instructor has yet to check which upload should count."
    unsettled = (student.marks.get(cell) for cell in [*student.doubts, *student.awaited])
    if any(not mark or not mark.out_of for mark in unsettled):  # the total shows no gap for these
        yield "This mark is not final: your instructor has yet to check a problem."


def _titles(graded: NotebookNode) -> dict[str, str]:
    """An answer belongs to the next cell that carries marks."""
    titles, title = {}, ""
    for cell in reversed(graded.cells):
        name = notebooks.grade_id(cell) or ""
        if notebooks.is_marked(cell):
            title = cell.metadata.get("title") or name
        titles[name] = title or name
    return titles
