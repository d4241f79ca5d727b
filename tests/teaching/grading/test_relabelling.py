"""A notebook that has lost its metadata and ids, under a set that has since been corrected."""

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from quiz import labelled

from course_lib.teaching import notebooks
from course_lib.teaching.grading.draft import shown
from course_lib.teaching.grading.edition import Edition
from course_lib.teaching.grading.rebuild import rebuild
from course_lib.teaching.grading.relabelling import relabelled

GIVEN = "rate = 19 / 30"
QUESTIONS = {"a": "## Guess\nMake a guess.", "b": "## Study\nAn imaginary study found nothing."}
ANSWERS = {"a": "About five.", "b": "It was too small."}


def edition(given=GIVEN, **changes):
    cells = [new_markdown_cell(text) for text in ("# Homework", "Work alone.", "Show your work.")]
    cells.append(new_code_cell(given))
    for name, question in (QUESTIONS | changes).items():
        if question:
            blank = labelled(new_markdown_cell("YOUR ANSWER HERE"), name, solution=True, points=1)
            cells += [new_markdown_cell(question, id=f"ask_{name}"), blank]
    return new_notebook(cells=cells)


def rebuilt_under(present, answers=ANSWERS, keeps_ids=False):
    work = edition()
    for cell in work.cells:
        cell.source = answers.get(notebooks.grade_id(cell), cell.source)
        cell.metadata.clear()
        if not keeps_ids:
            del cell["id"]
    known = [Edition.of(present, {}), Edition.of(edition(), {})]
    notebook = rebuild(relabelled(work, present, known), present)
    assert not any(cell.metadata for cell in work.cells)  # they would vouch for an edition
    return [cell.source for cell in notebook.cells]


@pytest.mark.parametrize(
    "changes",
    [
        dict(b="## Study\nAn imagined study found nothing."),
        dict(a="## Guess\nHave a guess.", b="## Study\nAn imagined study found nothing."),
        dict(b="Why was there no result?"),
        dict(b=None),
        dict(given="rate = 19 / 31"),
    ],
)
def test_answers_stay_under_their_questions(changes):
    present = edition(**changes)
    answers = {name: shown(text) for name, text in ANSWERS.items()}
    expected = [answers.get(notebooks.grade_id(cell), cell.source) for cell in present.cells]
    found = rebuilt_under(present)
    assert found[: len(expected)] == expected
    assert set(found[len(expected) :]) <= {"", answers["b"]}


def test_an_earlier_question_is_no_answer_to_a_blank():
    present = edition(b="## Study\nAn imagined study found nothing.")
    assert rebuilt_under(present, {}, keeps_ids=True) == [cell.source for cell in present.cells]
