"""Grading one upload, on Gradescope.

It is run twice, and again if a mark is in doubt. What a student sees before the deadline comes from
the first run alone, which gets no hidden test, no file that only tests use, and no secret.
"""

import gc
import json
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import files, notebooks
from course_lib.teaching.gradescope import results
from course_lib.teaching.gradescope.packed_set import DESCRIPTION, FILES, PackedSet
from course_lib.teaching.gradescope.upload import locate_work
from course_lib.teaching.grading import their_edition, unrepaired, worked_for_them
from course_lib.teaching.grading.judge import Runner, Settings
from course_lib.teaching.grading.marking_run import run_for_marks
from course_lib.teaching.grading.rebuild import rebuild
from course_lib.teaching.grading.relabelling import relabelled
from course_lib.teaching.grading.sandbox.materials import Materials
from course_lib.teaching.handing_out.trust import without_hidden_tests

#: The part of a notebook's time that the first run gets, so that all end within the timeout.
VISIBLE_SHARE = 0.25


def run_autograder(home: Path) -> None:
    """Grade `submission/` in that folder. If the machine fails, this raises, and gives no score."""
    home = home.resolve()
    _save(home, results.not_graded())
    packed = PackedSet.read(home / "source" / DESCRIPTION)
    try:
        paths, remarks = locate_work(home / "submission", packed)
        work = {stem: _rebuilt(packed, stem, path) for stem, path in paths.items()}
    except CourseError as error:
        _save(home, results.unreadable(packed, str(error)))
        return
    checked = {stem: without_hidden_tests(deepcopy(notebook)) for stem, notebook in work.items()}
    shared = Materials(home / "source" / FILES, tuple(packed.shared))
    brief = replace(packed.limits, total_seconds=VISIBLE_SHARE * packed.limits.total_seconds)
    _run(checked, Settings(home, "", brief), shared, for_marks=False)
    everything = replace(shared, for_tests=tuple(packed.for_tests))
    for stem, notebook in work.items():
        form, editions = packed.forms[stem], packed.editions[stem]
        submitted = relabelled(notebooks.read_notebook(paths[stem]), form, editions)
        unrepaired.attach(notebook, submitted, form, editions, gives_marks=True)
        worked_for_them.attach(notebook, submitted, form)
    _run(work, Settings(home, packed.secret, packed.limits), everything, for_marks=True)
    _save(home, results.graded(packed, checked, work, remarks))


def _rebuilt(packed: PackedSet, stem: str, path: Path) -> NotebookNode:
    submitted, form = notebooks.read_notebook(path), packed.forms[stem]
    notebook = rebuild(relabelled(submitted, form, packed.editions[stem]), form)
    present, *released = packed.editions[stem]
    their_edition.stamp(notebook, submitted, form, present, released)
    return notebook


def _run(
    work: dict[str, NotebookNode], settings: Settings, materials: Materials, *, for_marks: bool
) -> None:
    gc.collect()  # this ends an earlier runner's process, as there is not the memory for two
    has_files = materials.shared or materials.for_tests
    runner, given = Runner(settings), materials if has_files else None
    for notebook in work.values():
        if for_marks:
            run_for_marks(notebook, runner, given)
        else:
            runner.run(notebook, materials=given)


def _save(home: Path, content: dict[str, Any]) -> None:
    files.write(home / "results" / "results.json", json.dumps(content, indent=1).encode())
