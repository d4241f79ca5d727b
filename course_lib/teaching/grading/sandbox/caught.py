"""Noticing that a test has caught an error which comes of the grader's newer packages."""

import ast
import builtins
import sys
from typing import Any

from course_lib.checks import answers, removals

_HOOK = "__caught__"


class Caught:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace, self._message = namespace, ""
        vars(builtins)[_HOOK] = self._note

    def watch(self, tree: ast.Module) -> None:
        """Make each `except` clause begin by telling what it has caught."""
        for node in ast.walk(tree):
            if isinstance(node, ast.ExceptHandler):
                call = ast.Expr(ast.Call(ast.Name(_HOOK, ast.Load()), [], []))
                node.body.insert(0, ast.fix_missing_locations(ast.copy_location(call, node)))

    def take(self) -> str:
        """The message of such an error, if one was caught since this was last called."""
        message, self._message = self._message, ""
        return message

    def _note(self) -> None:
        """One that the clause's own function raised is its way to serve several versions."""
        error = sys.exception()
        if isinstance(error, AttributeError | ImportError | TypeError | ValueError):
            raised = answers.describe(error, self._namespace)
            if len(raised.frames) > 1 and removals.named(raised.detail):
                self._message = raised.detail
