"""What start.py notes, for the grader, of the editions that it has carried work through."""

from collections.abc import Iterable

from nbformat import NotebookNode

from course_lib.teaching import files

#: Takes the place of the `text_digest` of an edition that cannot be told.
UNKNOWN = "unknown"
# The grader takes a student's Markdown cells for part of a written answer, and skips this magic.
NOTICE_START = "%%markdown\n### This set has been corrected"


def is_notice(cell: NotebookNode) -> bool:
    """Whether it is the cell that tells a student what a correction changed."""
    return cell.source.startswith(NOTICE_START)


def is_left_over(cell: NotebookNode) -> bool:
    """Whether it is the student's work on a problem that the notebook no longer has."""
    return bool(cell.get("metadata", {}).get("left_over"))


def text_digest(texts: Iterable[str]) -> str:
    """What an edition goes by in a cell's `metadata.carried`. `texts` are those of its cells."""
    lines = (line.rstrip() for text in texts for line in text.strip().splitlines())
    return files.digest("\n".join(filter(None, lines)).encode())[:16]


def carried_through(cells: Iterable[NotebookNode]) -> set[str]:
    """The editions that the work in these cells has been in, if it was ever carried over."""
    noted = (cell.metadata.carried for cell in cells if "carried" in cell.get("metadata", {}))
    return {str(one) for each in noted for one in (each if isinstance(each, list) else [UNKNOWN])}
