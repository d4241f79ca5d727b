"""What came of grading one student's work on a set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from nbformat import NotebookNode

from course_lib.teaching import nbgrader_internals, notebooks
from course_lib.teaching.gradebook.basis import Basis
from course_lib.teaching.gradebook.graded_copies import set_bases
from course_lib.teaching.grading.incidents import incidents
from course_lib.teaching.grading.outside_files import read_for
from course_lib.teaching.sets.problem_set import cell_key, joint_digest


@dataclass(frozen=True)
class Outcome:
    """What the gradebook and the instructor need to know. Cells go by their `cell_key`."""

    file: str
    tests: str
    cells: dict[str, Basis]
    answered: dict[str, bool]
    missing: list[str]  # the notebooks that carry marks and were not handed in
    notes: list[str]
    lacks_a_package: bool = False  # whether their code imports one that the grader has not
    outside_files: dict[str, str] = field(default_factory=dict)  # that the tests read; digests
    grader: str = ""  # see `Grader.version`

    @classmethod
    def of(cls, name: str, graded: Mapping[str, NotebookNode], remarks: Sequence[str] = ()) -> Self:
        """From the graded copy of each notebook of the set `name`, by stem."""
        absent = [stem for stem in graded if notebooks.was_not_handed_in(graded[stem])]
        stamps = {stem: notebook.metadata.course for stem, notebook in graded.items()}
        file = joint_digest({stem: stamps[stem].handed_in for stem in graded if stem not in absent})
        ((tests, grader),) = {(stamp.tests, stamp.grader) for stamp in stamps.values()}
        answered = {
            cell_key(name, stem, cell.metadata.nbgrader.grade_id): (
                not nbgrader_internals.is_as_released(cell)
            )
            for stem, notebook in graded.items()
            for cell in filter(notebooks.is_answer, notebook.cells)
        }
        missing = [stem for stem in absent if any(map(notebooks.points, graded[stem].cells))]
        notes = [*remarks, *notes_on_each(graded)]
        lacks = any(stamp.get("lacks_a_package") for stamp in stamps.values())
        read = {path: each for copy in graded.values() for path, each in read_for(copy).items()}
        cells = set_bases(name, graded)
        return cls(file, tests, cells, answered, missing, notes, lacks, read, grader)


def notes_on_each(graded: Mapping[str, NotebookNode]) -> list[str]:
    return by_notebook({stem: notes_on(notebook) for stem, notebook in graded.items()})


def by_notebook(notes: Mapping[str, list[str]]) -> list[str]:
    """All the notes, each under the name of its notebook if there are several."""
    if len(notes) == 1:
        return [note for each in notes.values() for note in each]
    return [f"{stem}.ipynb: {note}" for stem, each in notes.items() for note in each]


def notes_on(graded: NotebookNode) -> list[str]:
    return [*notebooks.notes(graded), *incidents(graded)]
