"""Rebuilding a submission on the set's own notebook, so that only answers come from the student."""

from nbformat import NotebookNode, from_dict
from traitlets.config import Config

from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import added, strays, titles
from course_lib.teaching.grading.draft import Draft
from course_lib.teaching.grading.handed_in import HandedIn, cells_within_limits
from course_lib.teaching.grading.matching import Matching
from course_lib.teaching.grading.placement import Placement


def blank_form(source: NotebookNode, config: Config | None = None) -> NotebookNode:
    """The solution notebook with its answers cleared and its hidden tests kept."""
    form = nbgrader_internals.without_answers(source, config)
    titles.add_titles(form)
    return form


def rebuild(
    submitted: NotebookNode, form: NotebookNode, *, quote_strays: bool = True
) -> NotebookNode:
    """The form's questions and tests, among the student's cells in the student's order.

    Each repair is noted in the notebook's metadata, for `notebooks.notes`. A cell whose text
    came with pictures has their SHA-256 digests in `metadata.pictures`. Without `quote_strays`, a
    blank stays blank although the student wrote elsewhere.
    """
    matching = Matching(form, cells_within_limits(submitted))
    if not matching.is_of_this_set():
        raise CourseError("none of its cells belongs to this set; is it another notebook?")
    handed_in, notes = HandedIn.of(matching), []
    draft = Draft(Matching(form, handed_in.cells), handed_in.retired)
    Placement(draft).place_all()
    if quote_strays:
        strays.show_in_blanks(draft)
        strays.point_to_other_cells(draft)
    if matching.lost_metadata():
        notes.append("Cells had lost their metadata, and were matched by id or content.")
    notebook = from_dict({**form, "cells": []})
    notebook.cells = draft.cells()
    notebook.metadata.course = {"notes": [], **added.absorbed(draft)}
    notebooks.add_notes(notebook, notes + handed_in.notes + draft.notes)
    return notebook
