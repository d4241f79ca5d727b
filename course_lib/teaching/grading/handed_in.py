"""A submission's cells, made ready to be matched with the set as it is now."""

from dataclasses import dataclass, field

from nbformat import NotebookNode

from course_lib.errors import CourseError
from course_lib.teaching import notebooks
from course_lib.teaching.grading import as_released, check_cells, pictures
from course_lib.teaching.grading.carried import is_left_over
from course_lib.teaching.grading.matching import Matching, same_text
from course_lib.teaching.grading.questions import is_heading
from course_lib.teaching.packed_checks import is_packed, packed

MAX_CELLS, MAX_CHARACTERS = 1000, 2_000_000


def cells_within_limits(submitted: NotebookNode) -> list[NotebookNode]:
    """Copies of the cells that count, each with the digests of its `pictures`.

    Inline pictures lose their data if the text would otherwise be too long.
    """
    kept = list(filter(counts, submitted.cells))
    if len(kept) > MAX_CELLS:
        raise CourseError(f"it has over {MAX_CELLS:,} cells")
    cells = [NotebookNode(cell, pictures=pictures.digests(cell)) for cell in kept]
    if _length(cells) > MAX_CHARACTERS:
        for cell in cells:
            if cell.cell_type != "code":
                cell.source = pictures.without_data(cell.source)
    if _length(cells) > MAX_CHARACTERS:
        raise CourseError(f"its cells hold over {MAX_CHARACTERS:,} characters, pictures aside")
    return cells


def counts(cell: NotebookNode) -> bool:
    return bool(cell.source.strip() or notebooks.grade_id(cell))


def _length(cells: list[NotebookNode]) -> int:
    return sum(len(cell.source) for cell in cells)


@dataclass
class HandedIn:
    """The student's cells, with our present text wherever they left our earlier text alone.

    Code that they typed in a test cell has become a cell of its own, above that test.
    """

    cells: list[NotebookNode] = field(default_factory=list)
    #: The positions of cells that the set no longer has. They hold only what the student wrote.
    retired: set[int] = field(default_factory=set)
    #: For each test cell that was typed in, by position, what stood above the test and what below.
    typed_in_tests: dict[int, tuple[str, str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, matching: Matching) -> "HandedIn":
        handed_in = cls()
        for cell, role in zip(matching.theirs, matching.roles):
            if role is None:
                handed_in._add_unmatched(cell)
            else:
                handed_in._add_version(cell, role, matching.ours[role])
        return handed_in

    def _add_unmatched(self, cell: NotebookNode) -> None:
        if as_released.has_checksum(cell) or is_left_over(cell):
            self.retired.add(len(self.cells))
            cell = NotebookNode(cell, ends_a_problem=is_left_over(cell) or is_heading(cell))
            if notebooks.is_answer(cell) and not as_released.is_untouched(cell):
                self.notes.append(
                    f"The set no longer has the answer {notebooks.grade_id(cell)!r:.60}."
                )
            elif (released := as_released.original(cell)) is not None:
                cell = NotebookNode(cell, source=cell.source.replace(released, "", 1).strip())
        self.cells.append(cell)

    def _add_version(self, cell: NotebookNode, name: str, ours: NotebookNode) -> None:
        # An earlier edition may have had its checks in plain sight.
        text = packed(ours.source) if is_packed(cell.source) else notebooks.visible(ours.source)
        # An instructor may hand in the solution, whose tests are whole.
        if same_text(cell.source, text) or (
            notebooks.is_test(ours) and same_text(cell.source, ours.source)
        ):
            self.cells.append(cell)
        elif as_released.is_untouched(cell):
            self.cells.append(NotebookNode(cell, source=text, cell_type=ours.cell_type))
        elif notebooks.is_answer(ours):
            self.cells.append(cell)
        elif notebooks.is_test(ours):
            self._add_edited_test(cell, name, as_released.original(cell) or text)
        else:
            released = as_released.original(cell)
            source = cell.source.replace(released, text, 1) if released else cell.source
            self.cells.append(NotebookNode(cell, source=source))

    def _add_edited_test(self, cell: NotebookNode, name: str, test: str) -> None:
        typed, rest = check_cells.split(cell.source, test)
        if typed.strip() and cell.cell_type == "code":
            self.cells.append(
                NotebookNode(cell_type="code", source=typed, metadata=NotebookNode(), pictures=[])
            )
            self.typed_in_tests[len(self.cells)] = check_cells.above_and_below(cell.source, test)
            self.notes.append(f"Code typed in the test cell {name!r} was run just above it.")
        # With no checksum, it may as well be our test that has changed.
        if as_released.has_checksum(cell) and not same_text(rest, test):
            self.notes.append(f"The test cell {name!r} differs from ours, which ran in its place.")
        self.cells.append(cell)
