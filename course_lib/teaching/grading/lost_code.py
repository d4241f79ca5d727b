"""Noticing that a student's code uses something that only their edition gave them."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.statements import dump, globals_read, names_provided, statements


def marks_at_risk(rebuilt: NotebookNode, then: Sequence[str], now: Sequence[str]) -> Iterator[str]:
    """The grade ids of the marked cells below such code. `then` and `now` are the editions' texts.

    An answer may use an import or a variable of any cell above, even another problem's starter
    code or test.
    """
    given = Counter(_definitions(then))
    if not (gone := given - Counter(_definitions(now))):
        return
    needed: set[str] = set()
    own: set[str] = set()
    for cell in rebuilt.cells:
        if cell.cell_type == "code":
            defined = _definitions([notebooks.visible(cell.source)])
            for definition in defined:
                del gone[definition]
            if notebooks.is_by_student(cell):
                needed.update(*map(globals_read, statements(cell.source)))
                own |= {name for name, code in defined if (name, code) not in given}
        if notebooks.is_marked(cell) and any(
            name in needed - own or name == "*" for name, _ in gone
        ):
            yield cell.metadata.nbgrader.grade_id


def _definitions(sources: Iterable[str]) -> list[tuple[str, str]]:
    """Each name that is set, and how. Imports, functions and classes go by their names alone."""
    return [definition for source in sources for definition in _definitions_in(source)]


@lru_cache(maxsize=1024)
def _definitions_in(source: str) -> list[tuple[str, str]]:
    named = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
    return [
        (name, "" if isinstance(statement, named) else dump(statement))
        for statement in statements(source)
        for name in names_provided(statement)
    ]
