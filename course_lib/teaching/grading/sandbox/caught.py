"""Noticing the errors that a test catches, which may lie behind the marks that it takes off."""

import ast
import builtins
import sys
import traceback
from typing import Any

from course_lib.checks import answers

_HOOK = "__caught__"
MOST_CAUGHT = 100


class Caught:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._errors: dict[object, answers.Raised] = {}  # one for each way in which they arose
        vars(builtins)[_HOOK] = self._note

    def watch(self, tree: ast.Module, *, is_test: bool) -> None:
        """Make each `except` clause begin by telling what it has caught.

        A test's `with` blocks and functions get one too, as `suppress` or `unittest` may catch.
        """
        self._errors.clear()
        for node in ast.walk(tree):
            if is_test and isinstance(node, ast.With | ast.FunctionDef):
                _pass_errors_on(node)
        for node in ast.walk(tree):
            if isinstance(node, ast.ExceptHandler):
                call = ast.Expr(ast.Call(ast.Name(_HOOK, ast.Load()), [], []))
                node.body.insert(0, ast.fix_missing_locations(ast.copy_location(call, node)))

    def take(self) -> list[answers.Raised]:
        """Those that were caught since this was last called."""
        errors, self._errors = self._errors, {}
        # A clause whose own function lacks a module or an attribute serves several versions.
        probes = ("AttributeError", "ImportError", "ModuleNotFoundError")
        return [each for each in errors.values() if len(each.frames) > 1 or each.kind not in probes]

    def _note(self) -> None:
        error = sys.exception()
        if not error or isinstance(error, AssertionError) or len(self._errors) >= MOST_CAUGHT:
            return
        steps = traceback.walk_tb(error.__traceback__)
        way = type(error), *((frame.f_code, line) for frame, line in steps)
        if way not in self._errors:
            self._errors[way] = answers.describe(error, self._namespace)


def _pass_errors_on(block: ast.With | ast.FunctionDef) -> None:
    """Put its body in `try: ... except: raise`, and leave a docstring in its place."""
    start = int(isinstance(block, ast.FunctionDef) and ast.get_docstring(block) is not None)
    if body := block.body[start:]:
        guarded = ast.Try(body, [ast.ExceptHandler(None, None, [ast.Raise(None, None)])], [], [])
        block.body[start:] = [ast.fix_missing_locations(ast.copy_location(guarded, body[0]))]
