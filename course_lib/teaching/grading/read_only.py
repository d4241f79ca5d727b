"""A student's edited copy of a read-only cell. What they added runs, but its values are ours."""

import ast
from collections.abc import Iterator, Mapping

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.statements import lines_of, names_provided, statements

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_SHOWS = ("print", "display")


class EditedCopy:
    """`source` is the student's text of `cell`, which is among `ours`."""

    def __init__(self, source: str, cell: NotebookNode, ours: Mapping[str, NotebookNode]) -> None:
        text = notebooks.visible(cell.source)
        self._lines, self._given_lines = source.split("\n"), text.split("\n")
        self._is_a_file = text.lstrip().startswith("%%writefile")
        self._theirs, self._given = statements(source), statements(text)
        self._variables = set(_variables_down_to(cell, ours))
        known, kept = set(map(ast.dump, self._given)), set(map(ast.dump, self._theirs))
        self._new = [node for node in self._theirs if ast.dump(node) not in known]
        self._removed = [node for node in self._given if ast.dump(node) not in kept]

    @property
    def changes_values(self) -> bool:
        """Whether it gives a value of its own to something that read-only code sets."""
        return self._is_a_file or any(map(self._is_a_change, self._new))

    @property
    def only_adds(self) -> bool:
        """Whether it does all that ours does, in the same order, and changes none of that."""
        theirs = map(ast.dump, self._theirs)
        needed = (node for node in self._given if not isinstance(node, _IMPORTS))
        return not self.changes_values and all(ast.dump(node) in theirs for node in needed)

    def additions(self) -> str:
        """The code to run after ours."""
        if self._is_a_file:
            return ""
        dropped = {line for n in self._theirs if not self._is_added(n) for line in lines_of(n)}
        return "\n".join(text for i, text in enumerate(self._lines) if i not in dropped).strip()

    def _is_added(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # it may be a magic
            return self._lines[node.lineno - 1] not in self._given_lines
        return node in self._new and not self._is_a_change(node)

    def _is_a_change(self, node: ast.stmt) -> bool:
        if isinstance(node, _IMPORTS):
            return bool(names_provided(node) & self._variables)
        for part in _outside_functions(node):
            # Such as `xs.sort()`, `shuffle(xs)`, or another seed in `np.random.seed(0)`.
            if (function := _called(part)) and function not in _SHOWS:
                names = {each.id for each in ast.walk(part) if isinstance(each, ast.Name)}
                if names & self._variables or function in map(_called, self._removed):
                    return True
        return not self._variables.isdisjoint(_assigned(node))


def _variables_down_to(cell: NotebookNode, ours: Mapping[str, NotebookNode]) -> Iterator[str]:
    """What it and the read-only cells above it define or assign to. Modules are left out."""
    imported: set[str] = set()
    for each in ours.values():
        for node in statements(each.source) if each.cell_type == "code" else ():
            if isinstance(node, _IMPORTS):
                imported |= names_provided(node)
            elif notebooks.is_given(each):
                yield from set(_assigned(node)) - (imported - _rebound(node))
        if each is cell:
            return


def _assigned(statement: ast.stmt) -> Iterator[str]:
    """The global names that it defines, deletes, assigns to or assigns into."""
    yield from _rebound(statement)
    for node in _outside_functions(statement):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            while isinstance(node, ast.Attribute | ast.Subscript):
                node = node.value
            if isinstance(node, ast.Name):
                yield node.id


def _rebound(statement: ast.stmt) -> set[str]:
    nodes = list(_outside_functions(statement))
    names = {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
    return names | {node.name for node in nodes if isinstance(node, _DEFINITIONS)}


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, (*_DEFINITIONS, ast.Lambda, ast.comprehension)):
        for child in ast.iter_child_nodes(node):
            yield from _outside_functions(child)


def _called(node: ast.AST) -> str | None:
    """The function, if this is a statement that only calls one."""
    match node:
        case ast.Expr(ast.Call(function)):
            return ast.unparse(function)
    return None
