"""What a student's copy of one of our cells held when they got it, in whichever edition."""

from nbformat import NotebookNode

from course_lib.teaching import files, nbgrader_internals, notebooks

_LONGEST_SEARCH = 50_000  # characters; each of a cell's lines costs two checksums


def stamp(text: str) -> str:
    """What release puts in `metadata.released` of a cell that nbgrader gives no checksum."""
    return files.digest(text.encode())[:16]


def has_checksum(cell: NotebookNode) -> bool:
    """Whether the cell says what it held when released. Some editors drop that."""
    return _has_nbgraders(cell) or "released" in cell.metadata


def _has_nbgraders(cell: NotebookNode) -> bool:
    return bool(notebooks.grade_id(cell)) and "checksum" in cell.metadata.nbgrader


def is_untouched(cell: NotebookNode) -> bool:
    return was_released_with(cell, cell.source) or was_released_with(cell, cell.source.strip())


def original(cell: NotebookNode) -> str | None:
    """The released text, if the student has at most added lines above it, or below it."""
    if is_untouched(cell):
        return cell.source
    if not has_checksum(cell) or len(cell.source) > _LONGEST_SEARCH:
        return None
    lines = cell.source.split("\n")
    pieces = ("\n".join(part) for i in range(1, len(lines)) for part in (lines[:i], lines[i:]))
    return next((text for text in pieces if was_released_with(cell, text)), None)


def was_released_with(cell: NotebookNode, text: str) -> bool:
    if not has_checksum(cell):
        return False
    if not _has_nbgraders(cell):
        return cell.metadata.released == stamp(text)
    trial = NotebookNode(cell_type=cell.cell_type, metadata=cell.metadata, source=text)
    try:
        return nbgrader_internals.is_as_released(trial)
    except (KeyError, TypeError, ValueError, OverflowError):  # its metadata is damaged
        return False
