"""Following a notebook that was renamed after grading, so that it keeps its marks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Assignment, Gradebook, Notebook

from course_lib.teaching import notebooks
from course_lib.teaching.gradebook import records
from course_lib.teaching.gradebook.basis import read_grading, write_grading
from course_lib.teaching.gradebook.records import Kind
from course_lib.teaching.sets.problem_set import cell_key, split_key

#: The records of marking pages, each by `cell_key`.
OF_MARKERS = Kind.SENT_TO_MARKERS, Kind.MARKINGS, Kind.REFUSED_MARKS


def renamed(
    assignment: Assignment, forms: Mapping[str, NotebookNode]
) -> list[tuple[Notebook, str]]:
    """Each stored notebook that is gone, with the new one that has most of its cells.

    A wrong guess does no harm: a manual mark is held unless its answer is the same, and a waiver
    unless its question is.
    """
    gone = [stored for stored in assignment.notebooks if stored.name not in forms]
    new = forms.keys() - {stored.name for stored in assignment.notebooks}
    candidates = []
    for stored in gone:
        old = {cell.name: cell.source for cell in stored.source_cells}
        for stem in sorted(new):
            cells = {notebooks.grade_id(cell): cell.source for cell in forms[stem].cells}
            same_ids, same_texts = old.keys() & cells.keys(), old.items() & cells.items()
            if len(same_ids) >= len(old) / 2:
                candidates.append((len(same_ids) + len(same_texts), stored, stem))
    pairs: dict[Notebook, str] = {}
    for _, stored, stem in sorted(candidates, key=lambda candidate: -candidate[0]):
        if stored not in pairs and stem not in pairs.values():
            pairs[stored] = stem
    return list(pairs.items())


def rename(gradebook: Gradebook, stored: Notebook, stem: str) -> None:
    """In nbgrader's tables and in our records. The caller commits."""
    name, old = stored.assignment.name, stored.name

    def rekeyed(by_key: dict[str, Any]) -> dict[str, Any]:
        parts = ((*split_key(name, key), value) for key, value in by_key.items())
        return {cell_key(name, stem if at == old else at, cell): v for at, cell, v in parts}

    for submission in stored.assignment.submissions:
        whose = name, submission.student_id
        if grading := read_grading(gradebook, *whose):
            cells, outdated = rekeyed(grading.cells), rekeyed(grading.outdated)
            write_grading(gradebook, *whose, replace(grading, cells=cells, outdated=outdated))
        if kept := records.read(gradebook, Kind.REMOVED_CELLS, *whose):
            for mark in kept["marks"].values():
                mark["beside"] = rekeyed(mark["beside"])
            content = {kind: rekeyed(by_key) for kind, by_key in kept.items()}
            records.write(gradebook, Kind.REMOVED_CELLS, *whose, content=content)
        for kind in (*OF_MARKERS, Kind.CONFIRMED):
            if by_key := records.read(gradebook, kind, *whose):
                records.write(gradebook, kind, *whose, content=rekeyed(by_key))
    if waivers := records.read(gradebook, Kind.WAIVERS, name):
        records.write(gradebook, Kind.WAIVERS, name, content=rekeyed(waivers))
    stored.name = stem
