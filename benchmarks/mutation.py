"""Every version of a function that is one small edit away from it."""

import ast
from collections.abc import Iterator
from copy import copy
from typing import Any

OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE, ast.Eq],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE, ast.Eq],
    ast.Eq: [ast.NotEq, ast.LtE, ast.GtE],
    ast.NotEq: [ast.Eq, ast.Lt, ast.Gt],
}
ALIKE = [
    ("min", "max"),
    ("minimum", "maximum"),
    ("argmin", "argmax"),
    ("any", "all"),
    ("sum", "mean"),
    ("mean", "median"),
    ("std", "var"),
    ("cdf", "sf"),
    ("floor", "ceil"),
    ("zeros", "ones"),
    ("log", "log1p"),
    ("exp", "expm1"),
]


def mutants(source: str) -> Iterator[str]:
    """The source of each, once. Imports, signatures and docstrings are left alone."""
    tree = ast.parse(source)
    seen = {ast.unparse(tree)}
    for edited in edits_within(tree, variables(tree)):
        if (text := ast.unparse(ast.fix_missing_locations(edited))) not in seen:
            seen.add(text)
            yield text


def variables(tree: ast.AST) -> list[str]:
    names = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return sorted(names - {"_"})


def changed(node: Any, **fields: Any) -> Any:
    node = copy(node)
    vars(node).update(fields)
    return node


def edits_within(node: ast.AST, names: list[str]) -> Iterator[Any]:
    """Copies of `node`, in each of which it or one node below it is replaced."""
    yield from replacements(node, names)
    for field, value in ast.iter_fields(node):
        if isinstance(value, ast.AST):
            for new in edits_within(value, names):
                yield changed(node, **{field: new})
        elif isinstance(value, list):
            for i, item in enumerate(value):
                for new in edits_within(item, names) if isinstance(item, ast.AST) else ():
                    yield changed(node, **{field: [*value[:i], new, *value[i + 1 :]]})


def off_by_one(node: ast.expr) -> list[ast.expr]:
    return [ast.BinOp(node, sign, ast.Constant(1)) for sign in (ast.Add(), ast.Sub())]


def alike(name: str) -> list[str]:
    return [other for pair in ALIKE if name in pair for other in pair if other != name]


def replacements(node: ast.AST, names: list[str]) -> Iterator[ast.AST]:
    yield from (operator() for operator in OPERATORS.get(type(node), []))
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.parse(str(value + step), mode="eval").body for step in (1, -1))
        case ast.Constant(float(value)):
            yield from map(ast.Constant, [2 * value, value / 2] if value else [1.0])
        case ast.Name(name, ast.Load()):
            yield from map(ast.Name, names if name in names else alike(name))
        case ast.Attribute(value, name):
            yield from (changed(node, attr=other) for other in alike(name))
            if name == "T":
                yield value
        case ast.BinOp(left, _, right):
            yield from (left, right)
        case ast.BoolOp(_, values):
            yield from values
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Compare(left, [first, second], [middle, right]):
            yield ast.Compare(left, [first], [middle])
            yield ast.Compare(middle, [second], [right])
        case ast.Call():
            yield from other_calls(node)
        case ast.Subscript(value, index, ast.Load()):
            yield value
            if isinstance(index, ast.Name):
                yield from (changed(node, slice=other) for other in off_by_one(index))
        case ast.Slice(lower, upper):
            for other in off_by_one(lower) if lower else [ast.Constant(1)]:
                yield changed(node, lower=other)
            for other in off_by_one(upper) if upper else [ast.Constant(-1)]:
                yield changed(node, upper=other)
        case ast.If() | ast.IfExp():
            yield from (changed(node, test=ast.Constant(truth)) for truth in (True, False))
        case ast.comprehension(ifs=[_, *_]):
            yield changed(node, ifs=[])
        case ast.AugAssign(target, _, value):
            yield from (ast.Pass(), ast.Assign([target], value))
        case ast.Assign() | ast.Expr(ast.Call()) | ast.Break():
            yield ast.Pass()
        case ast.Continue():
            yield from (ast.Pass(), ast.Break())


def other_calls(call: ast.Call) -> Iterator[ast.expr]:
    """The call unwrapped, less a keyword such as `axis`, or with a range that is off by one."""
    yield from (argument for argument in call.args if not isinstance(argument, ast.Starred))
    if isinstance(call.func, ast.Attribute):
        yield call.func.value
    for keyword in call.keywords:
        yield changed(call, keywords=[other for other in call.keywords if other is not keyword])
    if ast.unparse(call.func) in ("range", "np.arange"):
        for i, argument in enumerate(call.args):
            for other in off_by_one(argument):
                yield changed(call, args=[*call.args[:i], other, *call.args[i + 1 :]])
        if len(call.args) == 1:
            yield changed(call, args=[ast.Constant(1), *call.args])
