"""Rebuilding notebooks that hold pictures, or that began as an earlier edition of the set."""

import base64
import hashlib

import pytest
from nbformat import from_dict
from nbformat.v4 import new_code_cell, new_markdown_cell
from support import ROOT

from course_lib.errors import CourseError
from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.grading import as_released
from course_lib.teaching.grading.rebuild import blank_form, rebuild

SOURCE = notebooks.read_notebook(ROOT / "solutions/ps2/ps2.ipynb")


def form(edit=None):
    source = from_dict(SOURCE)
    if edit:
        edit(source.cells)
    return blank_form(source)


def handed_out(edit=None):
    notebook = form(edit)
    for cell in notebook.cells:
        cell.source = notebooks.visible(cell.source)
    notebook = nbgrader_internals.without_answers(
        from_dict({**notebook, "cells": [c for c in notebook.cells if not notebooks.is_answer(c)]})
    )
    fixed, notebook = iter(notebook.cells), form(edit)
    notebook.cells = [c if notebooks.is_answer(c) else next(fixed) for c in notebook.cells]
    for cell in notebook.cells:
        if not notebooks.grade_id(cell):
            cell.metadata.released = as_released.stamp(cell.source)
    return notebook


def like(cell, name, source=None):
    copy = from_dict({**cell, "id": name, "source": source or cell.source})
    copy.metadata.nbgrader.grade_id = name
    return copy


def reword(cells):
    for cell in cells:
        if not notebooks.is_answer(cell):
            cell.source = cell.source.replace("\n", "\n# As it was.\n", 1) + "\n# Indeed."
    cells[3].source = cells[3].source.replace("prior, log", "p, log", 1)


def more_cells(cells):
    cells.append(like(cells[-2], "erratum", "In (a), read tails for heads."))
    cells.append(new_markdown_cell("Good luck!", id="plain"))
    cells.insert(-3, like(cells[0], "hint", "Draw a tree."))
    cells.insert(5, like(cells[4], "second_test", "assert bayes_rule"))
    cells.insert(2, like(cells[1], "constants", "TOLERANCE = 1"))


def second_question(cells):
    cells += [like(cells[-2], "why_question", "## Why? (6 marks)"), like(cells[-1], "why")]


def sources(notebook):
    return [notebooks.text_of(cell) for cell in notebook.cells]


@pytest.mark.parametrize("written", ["YOUR ANSWER HERE", "Because."])
@pytest.mark.parametrize("edit", [reword, more_cells, second_question])
@pytest.mark.parametrize("undone", [False, True])
def test_an_earlier_edition_rebuilds_as_the_present_one_would(edit, undone, written):
    before, after = (edit, None) if undone else (None, edit)
    submitted, expected = handed_out(before), form(after)
    for notebook in (submitted, expected):
        next(cell for cell in notebook.cells if cell.id == "written").source = written
    rebuilt = rebuild(submitted, form(after))
    assert sorted(sources(rebuilt)) == sorted(sources(expected))
    assert [note for note in notebooks.notes(rebuilt) if "No answer to 'why'" not in note] == []


@pytest.mark.parametrize("place", [4, 5])
def test_a_new_test_runs_below_the_helpers_that_the_old_one_met(place):
    submitted = handed_out()
    submitted.cells.insert(4, new_code_cell("helper = 1"))
    corrected = form(lambda cells: cells.insert(place, like(cells[4], "new", "assert helper")))
    texts = sources(rebuild(submitted, corrected))
    assert texts.index("helper = 1") < texts.index("assert helper")


def test_a_new_problem_was_not_deleted():
    submitted = handed_out(lambda cells: cells.__delitem__(slice(2, 5)))
    assert notebooks.notes(rebuild(submitted, form())) == ["No answer to 'bayes_rule' was found."]


def test_only_what_the_student_added_to_an_earlier_cell_is_theirs():
    submitted = handed_out(reword)
    submitted.cells[-2].source += "\nBecause."
    submitted.cells[1].source += "\nimport math"
    texts = sources(rebuild(submitted, form()))
    assert {"Because.", "import numpy as np", "import math"} <= set(texts)
    assert "Indeed" not in "".join(texts)


def test_the_answer_to_a_removed_question_is_kept_apart_and_a_renamed_one_is_found():
    submitted = handed_out(second_question)
    submitted.cells[-3].source, submitted.cells[-1].source = "First.", "Second."
    assert sources(rebuild(submitted, form()))[-2:] == ["First.", "Second."]
    submitted = handed_out(lambda cells: cells.append(like(cells.pop(), "essay")))
    submitted.cells[-1].source = "Mine."
    (answer,) = (cell for cell in rebuild(submitted, form()).cells if cell.id == "written")
    assert notebooks.text_of(answer) == "Mine."


@pytest.mark.parametrize("size", [30, 1_600_000])
def test_pictures_are_known_by_their_data(size):
    photo, sketch = b"p" * size, b"sketch"
    text = f"See ![a](data:image/jpeg;base64,{base64.b64encode(photo).decode()}) here."
    submitted = handed_out()
    submitted.cells[-3].source, submitted.cells[-1].source = "The plot shows it.", text
    attached = {"s.png": {"image/png": base64.b64encode(sketch).decode()}}
    for place in (len(submitted.cells), 2):
        submitted.cells.insert(
            place, new_markdown_cell("![](attachment:s.png)", attachments=attached)
        )
    rebuilt = rebuild(submitted, form())
    digests = [hashlib.sha256(data).hexdigest() for data in (photo, sketch)]
    found = [cell.metadata.pictures for cell in rebuilt.cells if "pictures" in cell.metadata]
    assert found == [digests[1:], digests]
    assert sources(rebuilt)[-1].startswith("See ![a](picture) here.")
    assert submitted.cells[-2].source == text


def test_too_much_text_is_still_refused():
    submitted = handed_out()
    submitted.cells.append(new_code_cell("#" * 2_000_001))
    with pytest.raises(CourseError, match="2,000,000 characters"):
        rebuild(submitted, form())


@pytest.mark.parametrize("blank_kept", [False, True])
def test_an_investigation_in_a_cell_of_its_own_reaches_the_marker(blank_kept):
    submitted = handed_out()
    place = [cell.id for cell in submitted.cells].index("investigation")
    submitted.cells[place + blank_kept : place + 1] = [new_code_cell("plt.plot(votes)")]
    rebuilt = rebuild(submitted, form())
    (answer,) = (cell for cell in rebuilt.cells if cell.id == "investigation")
    code = [cell.source for cell in rebuilt.cells if cell.cell_type == "code"]
    assert answer.source == "plt.plot(votes)" and code.count(answer.source) == 1
    assert "taken from a cell near its question" in notebooks.notes(rebuilt)[0]


def test_an_investigation_does_not_make_another_set_pass_for_this_one():
    other = notebooks.read_notebook(ROOT / "exercises/ps1/ps1.ipynb")
    with pytest.raises(CourseError, match="another notebook"):
        rebuild(other, form())
