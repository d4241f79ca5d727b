"""A gradebook that is restored alone, from before a collection."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_notebook
from quiz import SOLUTION, labelled
from support import zipped

from course_lib.teaching import files
from course_lib.teaching.gradebook.opening import open_gradebook
from course_lib.teaching.intake.collection_log import (
    Collection,
    forgotten_collections,
    log_collection,
)


def forgotten(quiz):
    with open_gradebook(quiz.course) as gradebook:
        return forgotten_collections(quiz.course, gradebook)


def log(quiz, download="zip", worksheet="", has_zone=False):
    with open_gradebook(quiz.course) as gradebook:
        done = Collection("course collect", download, worksheet, has_zone)
        log_collection(quiz.course, gradebook, "quiz", done)


def test_a_lost_collection_of_another_set_holds_the_mark_until_it_is_repeated(marked):
    (marked.root / "solutions/two").mkdir()
    essay = labelled(new_markdown_cell(SOLUTION.format("So.")), "essay", solution=True, points=5)
    notebook = new_notebook(cells=[essay])
    nbformat.write(notebook, marked.root / "solutions/two/two.ipynb")
    essay.source = "My essay."
    zipped(marked.root / "two.zip", {"bob_2_5_two.ipynb": nbformat.writes(notebook).encode()})
    backup = (gradebook := marked.root / "gradebook.db").read_bytes()
    marked.run("collect two two.zip")
    gradebook.write_bytes(backup)
    assert "lacks `course collect two two.zip`" in marked.total()
    marked.run("collect two two.zip")
    assert marked.total() == 4 + 5


def test_only_the_same_download_with_its_worksheet_and_a_zone_makes_up_for_it(quiz):
    backup = (gradebook := quiz.root / "gradebook.db").read_bytes()
    log(quiz, "zip", "sheet", True)
    gradebook.write_bytes(backup)
    for less in [("other", "sheet", True), ("zip", "older", True), ("zip", "sheet", False)]:
        log(quiz, *less)
        assert forgotten(quiz)
    log(quiz, "zip", "sheet", True)
    assert not forgotten(quiz)


def test_a_gradebook_that_is_ahead_of_the_folder_holds_nothing(quiz, monkeypatch):
    def interrupt(*arguments):
        raise SystemExit

    log(quiz)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(files, "write", interrupt)
        log(quiz)
    assert not forgotten(quiz)
    shutil.rmtree(quiz.root / "downloaded")
    assert not forgotten(quiz)
