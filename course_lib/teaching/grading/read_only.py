"""A student's edited copy of a read-only cell. What they added runs, but its values are ours."""

import ast
import re
from collections.abc import Iterator, Mapping

from nbformat import NotebookNode

from course_lib.teaching import notebooks
from course_lib.teaching.grading.statements import (
    dump,
    lines_of,
    names_provided,
    root_name,
    statements,
)

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_SHOWS = ("print", "display")
_CONVERSIONS = ("array", "asarray", "list", "tuple", "Series")


class EditedCopy:
    """`source` is the student's text of `cell`, which is among `ours`.

    If some variables are `guarded`, only those must keep their values, and in any container.
    """

    def __init__(
        self,
        source: str,
        cell: NotebookNode,
        ours: Mapping[str, NotebookNode],
        guarded: set[str] | None = None,
    ) -> None:
        text = notebooks.visible(cell.source)
        self._lines, self._given_lines = source.split("\n"), text.split("\n")
        self._is_a_file = text.lstrip().startswith("%%writefile")
        self._theirs, self._given = statements(source), statements(text)
        self._variables = set(_variables_down_to(cell, ours))
        self._may_convert = guarded is not None
        if guarded is not None:
            self._variables &= guarded
        known, kept = set(map(dump, self._given)), set(map(dump, self._theirs))
        self._new = [node for node in self._theirs if dump(node) not in known]
        self._removed = [node for node in self._given if dump(node) not in kept]

    @property
    def changes_values(self) -> bool:
        """Whether it gives a value of its own to something that read-only code sets."""
        return self._is_a_file or any(map(self._is_a_change, self._new))

    @property
    def only_adds(self) -> bool:
        """Whether it does all that ours does, in the same order, and changes none of that."""
        theirs = map(dump, self._theirs)
        needed = (node for node in self._given if not isinstance(node, _IMPORTS))
        return not self.changes_values and all(dump(node) in theirs for node in needed)

    def additions(self) -> str:
        """The code to run after ours."""
        if self._is_a_file:
            return ""
        dropped = {line for n in self._theirs if not self._is_added(n) for line in lines_of(n)}
        lines = [[] if i in dropped else [text] for i, text in enumerate(self._lines)]
        for node in filter(self._is_added, self._theirs):
            if not dropped.isdisjoint(lines_of(node)):  # a semicolon joins it to what is dropped
                first, *rest = lines_of(node)
                lines[first] = [*(lines[first] if first in dropped else []), ast.unparse(node)]
                for i in rest:
                    lines[i] = []
                dropped.update(lines_of(node))
        return "\n".join(text for line in lines for text in line).strip()

    def _is_added(self, node: ast.stmt) -> bool:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # it may be a magic
            return self._lines[node.lineno - 1] not in self._given_lines
        return node in self._new and not self._is_a_change(node)

    def _is_a_change(self, node: ast.stmt) -> bool:
        if isinstance(node, _IMPORTS):
            return bool(names_provided(node) & self._variables)
        if self._may_convert and _is_a_conversion(node):
            return False
        for part in _outside_functions(node):
            if (function := _called(part)) and function not in _SHOWS:
                is_replaced = function in map(_called, self._removed)  # as by another seed
                if is_replaced or _acted_on(part) in self._variables:
                    return True
        return not self._variables.isdisjoint(_assigned(node))


def read_by_plain_tests(ours: Mapping[str, NotebookNode]) -> set[str]:
    """The names in those tests, and in the set's statements that they rest on."""
    names: set[str] = set()
    others: list[ast.stmt] = []
    for cell in ours.values():
        if notebooks.is_test(cell) and not notebooks.tested_function(cell):
            names.update(re.findall(r"\w+", cell.source))
        elif cell.cell_type == "code" and not notebooks.is_answer(cell):
            others += statements(cell.source)
    while needed := [node for node in others if names & {*_assigned(node), _acted_on(node)}]:
        others = [node for node in others if node not in needed]
        names.update(n.id for node in needed for n in ast.walk(node) if isinstance(n, ast.Name))
    return names


def _variables_down_to(cell: NotebookNode, ours: Mapping[str, NotebookNode]) -> Iterator[str]:
    """What it and the read-only cells above it set, other than modules and loop variables."""
    imported: set[str] = set()
    for each in ours.values():
        for node in statements(each.source) if each.cell_type == "code" else ():
            if isinstance(node, _IMPORTS):
                imported |= names_provided(node)
            elif notebooks.is_given(each):
                yield from (
                    set(_assigned(node)) - (imported - _rebound(node)) - _loop_variables(node)
                )
        if each is cell:
            return


def _assigned(statement: ast.stmt) -> Iterator[str]:
    """The global names that it defines, deletes, assigns to or assigns into."""
    yield from _rebound(statement)
    for node in _outside_functions(statement):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            yield from filter(None, [root_name(node)])


def _acted_on(node: ast.AST) -> str | None:
    """The `xs` of a statement such as `xs.sort()` or `shuffle(xs)`."""
    match node:
        case ast.Expr(ast.Call(function, [first, *_])) if ast.unparse(function).endswith("shuffle"):
            return root_name(first)
        case ast.Expr(ast.Call(ast.Attribute(owner))):
            return root_name(owner)
    return None


def _is_a_conversion(statement: ast.stmt) -> bool:
    """Such as `xs = np.array(xs)`."""
    match statement:
        case ast.Assign([ast.Name(name)], ast.Call(function, [ast.Name(argument)], [])):
            return name == argument and ast.unparse(function).split(".")[-1] in _CONVERSIONS
    return False


def _loop_variables(statement: ast.stmt) -> set[str]:
    targets = (node.target for node in _outside_functions(statement) if isinstance(node, ast.For))
    return {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}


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
