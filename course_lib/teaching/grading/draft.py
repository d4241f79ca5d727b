"""A rebuilt notebook in the making: where each cell goes, and with what text."""

from itertools import count

from nbformat import NotebookNode, from_dict

from course_lib.teaching import notebooks
from course_lib.teaching.grading import as_released, pictures
from course_lib.teaching.grading.matching import Matching


class Draft:
    """Our cells go by name, and the student's by position. Places are on the scale of those."""

    def __init__(self, matching: Matching, retired: set[int]) -> None:
        self.matching, self.retired = matching, retired
        self.notes: list[str] = []
        self.places: dict[str, float] = {}
        #: What our cells hold, if not the form's text.
        self.texts: dict[str, str] = {}
        self.pictures: dict[str, list[str]] = {}
        #: For tests that run below their own place, what `providers.note_doubts` needs.
        self.moved_tests: dict[str, dict[str, object]] = {}
        #: The student's cells that do not appear as cells of their own.
        self.absorbed = {i for i in retired if not matching.theirs[i].source}
        #: Those that appear elsewhere, or with less text.
        self.moved: dict[int, float] = {}
        self.shortened: dict[int, str] = {}

    def cells(self) -> list[NotebookNode]:
        placed = [(place, self._our_cell(name)) for name, place in self.places.items()]
        ids = (f"student-{number}" for number in count())
        placed += [
            (self.moved.get(i, i), self._student_cell(i, next(ids)))
            for i in range(len(self.matching.theirs))
            if i not in self.absorbed and self.shortened.get(i) != ""
        ]
        return [cell for _, cell in sorted(placed, key=lambda pair: pair[0])]

    def _our_cell(self, name: str) -> NotebookNode:
        cell = from_dict(self.matching.ours[name])
        cell.source = self.texts.get(name, cell.source)
        if cell.cell_type == "code" and not notebooks.is_labelled(cell):
            cell.metadata.released = as_released.stamp(cell.source)
        if name in self.moved_tests:
            cell.metadata.moved = from_dict(self.moved_tests[name])
        if self.pictures.get(name):
            cell.metadata.pictures = self.pictures[name]
        return cell

    def _student_cell(self, i: int, cell_id: str) -> NotebookNode:
        """Its text and nothing else: none of its metadata, outputs, attachments or markup."""
        cell = self.matching.theirs[i]
        source = self.shortened.get(i, cell.source)
        fields: dict[str, object]
        if cell.cell_type == "code":
            fields = dict(cell_type="code", source=source, outputs=[], execution_count=None)
        else:
            fields = dict(cell_type="markdown", source=shown(source))
        metadata = {"pictures": cell.pictures} if cell.pictures else {}
        return from_dict(fields | dict(id=cell_id, metadata=metadata))


def shown(markdown: str) -> str:
    return notebooks.as_text(pictures.without_data(markdown))
