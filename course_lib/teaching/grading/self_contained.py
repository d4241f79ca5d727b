"""Telling that a `Problem` has no state in common with the notebook, and so needs no comparing."""

import dis
from functools import lru_cache
from types import FunctionType, ModuleType
from typing import Any

from course_lib.checks.reference import is_reference
from course_lib.teaching.grading import in_grader, traces
from course_lib.teaching.grading.statements import globals_read

#: Any other module may hold what a test and an answer both use, such as data or a count of calls.
_STATELESS = traces.KNOWN_PACKAGES - {"matplotlib"}


def is_self_contained(test: str, namespace: dict[str, Any]) -> bool:
    """Whether it uses only stateless packages, imported here or in `namespace`, and alters none."""
    inherited = (namespace[name] for name in _inherited(test) & namespace.keys())
    return all(map(_is_stateless, inherited)) and not traces.may_leave_traces((test,), _STATELESS)


@lru_cache(maxsize=256)
def _inherited(source: str) -> frozenset[str]:
    """The global names that the cell reads, less those that it has first given a value."""
    own: set[str] = set()
    read: set[str] = set()
    for code in in_grader.each_statement(source):
        read |= globals_read(code) - own
        steps = list(dis.get_instructions(code))
        if not any(step.is_jump_target for step in steps):
            own.update(step.argval for step in steps if step.opname == "STORE_NAME")
    return frozenset(read)


def _is_stateless(value: Any) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] in _STATELESS
    return isinstance(value, type | FunctionType) and is_reference(value.__module__ or "")
