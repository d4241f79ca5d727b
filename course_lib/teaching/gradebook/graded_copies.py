"""Reading from a graded copy what a marker has before them for each cell."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from nbformat import NotebookNode

from course_lib.teaching import files, nbgrader_internals, notebooks
from course_lib.teaching.gradebook import own_cells
from course_lib.teaching.gradebook.basis import Basis
from course_lib.teaching.grading import added, moved, pictures, solved
from course_lib.teaching.grading.questions import indented_words
from course_lib.teaching.grading.run_with import code_run
from course_lib.teaching.grading.spans import problem_span
from course_lib.teaching.sets.problem_set import cell_key

_ADDRESS = re.compile(r"(?<= at )0x[\da-fA-F]{6,}")


def set_bases(name: str, graded: Mapping[str, NotebookNode]) -> dict[str, Basis]:
    """Those of all a student's graded notebooks of the set `name`, which are given by stem."""
    found = {}
    for stem, notebook in graded.items():
        others = [each for other, each in graded.items() if other != stem]
        for cell, basis in bases(notebook, _handed_in(notebook), others).items():
            found[cell_key(name, stem, cell)] = basis
    for stem, cell, other in moved.answered_elsewhere(graded):
        key = cell_key(name, stem, cell)
        found[key] = replace(found[key], elsewhere=other)
    return found


def _handed_in(graded: NotebookNode) -> str:
    return graded.metadata.get("course", {}).get("handed_in", "")


def bases(graded: NotebookNode, file: str, others: Sequence[NotebookNode] = ()) -> dict[str, Basis]:
    """The basis of each cell that carries marks, in the graded copy of the submitted `file`.

    The `others` are the graded copies of the set's other notebooks.
    """
    cells, found = graded.cells, {}
    beside = _pictures(cells) | own_cells.for_its_notebook(graded)
    beside.update(*map(own_cells.for_the_set, [graded, *others]))
    for place, cell in enumerate(cells):
        if not notebooks.is_marked(cell):
            continue
        is_test = notebooks.is_test(cell)
        span = range(0) if is_test else problem_span(cells, place)
        shows_code = any(_is_run_for_a_marker(cells[each]) for each in span)
        words: list[str] = []
        if cell.cell_type == "code":
            context: object = _code(cells[: place + 1 if is_test else span.stop])
        elif notebooks.is_answer(cell) and not nbgrader_internals.is_as_released(cell):
            words, attached = _content(cell)
            context = [attached, _code(cells[: span.stop]) if shows_code else []]
        else:  # a task, or a blank: a marker who gives it marks has found the work elsewhere
            context = [_content(each) for each in cells if _is_students(each)]
        own: object = None
        if notebooks.is_answer(cell):
            context = [
                context,
                [_content(cells[p]) for p in span if own_cells.is_written_in(cells[p])],
            ]
            own = cell.source if cell.cell_type == "code" else _content(cell)
        elif is_test:
            own = _code(filter(notebooks.is_answer, cells[:place]))
        automatic = nbgrader_internals.score(cell) if notebooks.is_graded(cell) else None
        was_run = cells[: span.stop] if shows_code else [cells[each] for each in span]
        failed = list(filter(has_failed, was_run))
        found[cell.metadata.nbgrader.grade_id] = Basis(
            file,
            _digest(words),
            _digest(context),
            notebooks.points(cell),
            0 if notebooks.was_not_handed_in(graded) else automatic,
            question=cell.metadata.get("question", ""),
            asked=cell.metadata.get("asked", ""),
            model=cell.metadata.get("model", ""),
            is_test=is_test,
            own="" if own is None else _digest(own),
            unrepaired=cell.metadata.get("unrepaired"),
            not_compared=cell.metadata.get("not_compared", False),
            doubt=solved.doubt(cell),
            in_kernel=cell.metadata.get("in_kernel", ""),
            failed=len(failed),
            failures=_digest(list(map(_how_far, failed))) if failed else "",
            displays=sum(_displays(cells[each]) for each in span if _is_students(cells[each])),
            shows_code=shows_code,
            run_with=cell.metadata.get("run_with", []),
            ran=code_run(cells, span) if shows_code else "",
            output=_digest(_output(cells[each] for each in span)) if shows_code else "",
            beside=sorted(beside),
            other_notebooks=sorted(filter(None, map(_handed_in, others))),
        )
    return found


def _code(cells: Iterable[NotebookNode]) -> list[str]:
    return [cell.source for cell in cells if cell.cell_type == "code" and _is_students(cell)]


def _pictures(cells: Sequence[NotebookNode]) -> set[str]:
    """One photograph may hold several answers, whichever cell it is in."""
    return {each for cell in cells for each in cell.metadata.get("pictures", [])}


def _is_run_for_a_marker(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and (_is_students(cell) or bool(cell.get("outputs")))


def has_failed(cell: NotebookNode) -> bool:
    """A test's verdict does not count, nor does the error that a blank raises."""
    errors = {output.get("ename") for output in cell.get("outputs", [])}
    return bool(errors - {None, "NotImplementedError"}) and not notebooks.is_test(cell)


def _how_far(cell: NotebookNode) -> list[object]:
    """Its error and how much it shows, less the numbers and paths that vary from run to run."""
    errors = [f"{each.ename} {each.evalue}" for each in cell.outputs if "ename" in each]
    streams = (each.text for each in cell.outputs if each.get("name") == "stdout")
    printed = "".join(map("".join, streams))  # nbgrader saves each as a list of lines
    words = [word for error in errors for word in error.split() if not re.search(r"[\d/]", word)]
    return [words, printed.count("\n"), _displays(cell)]


def _output(cells: Iterable[NotebookNode]) -> list[object]:
    """However its text is split into lines and outputs, and wherever in memory its objects are."""
    outputs = [each for cell in cells for each in cell.get("outputs", [])]
    printed = "".join("".join(each.text) for each in outputs if each.get("name") == "stdout")
    data = (each.data[kind] for each in outputs for kind in sorted(each.get("data", {})))
    shown = ["".join(map(str, each)) if isinstance(each, list) else each for each in data]
    return [_without_addresses(printed), list(map(_without_addresses, shown))]


def _without_addresses(output: object) -> object:
    return _ADDRESS.sub("", output) if isinstance(output, str) else output


def _displays(cell: NotebookNode) -> int:
    return sum("data" in each for each in cell.get("outputs", []))


def _is_students(cell: NotebookNode) -> bool:
    return notebooks.is_answer(cell) or added.is_added(cell)


def _content(cell: NotebookNode) -> tuple[list[str], list[str]]:
    text = pictures.without_data(notebooks.text_of(cell))  # format 1's graded copies hold it
    return indented_words(text), cell.metadata.get("pictures", [])


def _digest(value: object) -> str:
    return files.digest(json.dumps(value, sort_keys=True).encode())
