"""Raising in one process what was raised in another, so that the same `except` catches it."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

#: The module of the classes that a notebook's cells define, in the grader.
GRADERS_MODULE = "tests"


def ancestors(error: BaseException) -> tuple[str, ...]:
    """The full name of its class, and of each class from which that derives."""
    return tuple(f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__)


def rebuilt(message: str, names: Sequence[str], notebook: Mapping[str, Any]) -> Exception:
    """An exception of each named class that this process or `notebook` has, or a RuntimeError.

    The names need not be trusted: nothing is imported, and no class's own constructor is run.
    """
    bases: list[type[Exception]] = []
    for name in names:
        kind = _find(name, notebook)
        if kind and not any(issubclass(base, kind) for base in bases):
            bases.append(kind)
    with suppress(Exception):  # the classes do not combine, or need more than a message
        match bases:
            case [kind] if kind.__module__ == "builtins" or kind is np.linalg.LinAlgError:
                with suppress(TypeError):
                    return kind(message)
        if bases:
            plain = {"__init__": Exception.__init__, "__str__": lambda _: message}
            return type(bases[0].__name__, tuple(bases), plain)(message)
    return RuntimeError(message)


def _find(full_name: str, notebook: Mapping[str, Any]) -> type[Exception] | None:
    """The grader acts on its own exceptions and on a lack of memory, so those are not found."""
    module, _, name = full_name.rpartition(".")
    if module in ("__main__", GRADERS_MODULE):
        kind = dict(notebook).get(name)
    else:
        kind = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    if not isinstance(kind, type) or not issubclass(kind, Exception):
        return None
    is_graders = kind.__module__.partition(".")[0] == "course_lib"
    return None if is_graders or issubclass(kind, MemoryError) else kind
