"""Finding a cell that shows one result in the saved notebook, and another in the grader."""

import ast
import math
import re
from collections.abc import Iterator, Sequence

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading import needs
from course_lib.teaching.grading.disagreements import Disagreement
from course_lib.teaching.grading.saved_run import SavedRun, text_shown
from course_lib.teaching.grading.statements import names_changed, names_provided, statements

#: Code whose result differs from run to run, or from one machine to the next.
_VARIES = re.compile(
    r"\b(random|time|timeit)(\.| import)|__version__"
    r"|\b(default_rng|rvs|sample|train_test_split|now|today|getcwd|listdir|id|hash)\("
)
_MAGIC = re.compile(r"(?m)^[ \t]*[%!](?!matplotlib)")
#: Arrays and tables are cut or folded to the width of the screen.
_ABRIDGED = re.compile(r"(?m)\.\.\.|\\$")
#: What versions and kernels write in their own ways, each with what is kept of it.
_STYLES = {
    r"<class '(?:\w+\.)*(\w+)'>": r"\1",
    r"<[A-Za-z_][^<>\n]*>|\b0x[\da-f]+|(?m:^(?:dtypes|memory usage):.*)": " ",
    r"\bnp\.(True|False)_": r"\1",
    r"\b(?:np|numpy|pandas|__main__)(?:\.[a-z_]+(?=\.))*\.": " ",
    r"\b(?:dtype|object|str_?|(?:u?int|float|complex)\d+|datetime64\[\w+\])(?!\w)": " ",
}
_TOKEN = re.compile(r"(-?\d+\.?\d*(?:e[-+]?\d+)?)|([^\W\d]\w*)")


def differing(
    names: set[str], cells: Sequence[NotebookNode], saved: SavedRun
) -> Iterator[Disagreement]:
    """Those among the student's cells that set or read one of the `names`."""
    for at, cell in enumerate(cells):
        count, theirs = saved.shown.get(cell.source, (0, ""))
        if not theirs or not notebooks.is_by_student(cell) or notebooks.first_error(cell):
            continue
        if _MAGIC.search(cell.source) or is_alike(theirs, text_shown(cell)):
            continue
        own = statements(cell.source)
        if names.isdisjoint(needs.read_by(cell).union(*map(names_provided, own))):
            continue
        read = needs.read_through(cell, cells[: at + 1])
        variables = read & needs.variables_of(cells)
        makers = [
            (node, saved.shown.get(above.source, (0, ""))[0])
            for above in cells[:at]
            for node in statements(above.source)
            if names_provided(node) & read or names_changed(node) & variables
        ]
        is_stale = any(0 < count < later for n, later in makers if names_provided(n) & variables)
        code = [*own, *(node for node, _ in makers)]
        if not is_stale and not any(_VARIES.search(ast.unparse(node)) for node in code):
            start = cell.source.strip().partition("\n")[0][:60]
            clause = f"the cell that starts {start!r} shows another result than it did when saved"
            yield Disagreement(cell, clause)


def is_alike(one: str, other: str) -> bool:
    """Whether they have the same words and, but for their last digits, the same numbers."""
    if _ABRIDGED.search(one) or _ABRIDGED.search(other):
        return True
    first, second = _tokens(one), _tokens(other)
    return len(first) == len(second) and all(
        word == another and math.isclose(x, y, rel_tol=1e-3, abs_tol=1e-8)
        for (word, x), (another, y) in zip(first, second)
    )


def _tokens(text: str) -> list[tuple[str, float]]:
    """Each is a word or a number. A set's may come in any order."""
    for style, kept in _STYLES.items():
        text = re.sub(style, kept, text)
    tokens = [(word, float(number or 0)) for number, word in _TOKEN.findall(text)]
    return sorted(tokens) if "{" in text else tokens
