"""Recognising an input that carries marks, so that it is never used as an example."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from hashlib import sha256
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from course_lib.checks.definitions import Definition
from course_lib.checks.marker import Arguments
from course_lib.checks.plain_data import leaves

_SEED_NAMES = ("rng", "seed", "random_state")
_FEW_VALUES = 12  # two arrays with more different values than this are not equal by chance
_DEEPEST = 8


class MarkedInputs:
    """The hidden inputs of a set. Only their digests are kept.

    An input counts as one of them if it differs at most in its seed. So does one that shares a
    function or a long array with one of them, unless a visible example has that too: the secret of
    a part may lie in one argument that never varies.
    """

    def __init__(self) -> None:
        self._inputs: set[bytes] = set()
        self._arguments: set[bytes] = set()
        self._public: set[bytes] = set()

    def add(self, problem: Definition) -> None:
        """Call this with the course's secret in force."""
        for example in problem.examples:
            self._public.update(_telling_arguments(example.arguments))
        for part in problem.parts_as_marked():
            for arguments in part.inputs(problem.name):
                self._inputs.add(_whole(arguments))
                self._arguments.update(_telling_arguments(arguments))

    def __contains__(self, arguments: Arguments) -> bool:
        if _whole(arguments) in self._inputs:
            return True
        return bool((set(_telling_arguments(arguments)) - self._public) & self._arguments)


def _whole(arguments: Arguments) -> bytes:
    return _digest([value for name, value in arguments.items() if name not in _SEED_NAMES])


def _telling_arguments(arguments: Arguments) -> Iterator[bytes]:
    for value in [*arguments.values(), *leaves(arguments)]:
        array = _numbers(value)
        if callable(value) or (array is not None and len(np.unique(array)) > _FEW_VALUES):
            yield _digest(value)


def _digest(value: Any, within: tuple[int, ...] = ()) -> bytes:
    """Equal for equal values, whatever their types. What it cannot look into counts as equal."""
    if (array := _numbers(value)) is not None:
        content = repr(array.squeeze().shape).encode() + (array.astype(complex) + 0).tobytes()
    elif isinstance(value, str | bytes):
        content = repr(value).encode()
    elif id(value) in within or len(within) > _DEEPEST:
        content = b""
    else:
        content = b"".join(_digest(item, (*within, id(value))) for item in _contents(value))
    return sha256(content).digest()


def _contents(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: repr(item[0]))
    if isinstance(value, FunctionType):
        enclosed = []
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # the variable has no value yet
                enclosed.append(cell.cell_contents)
        return [value.__code__, enclosed, value.__defaults__, value.__kwdefaults__, vars(value)]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, MethodType):
        return [value.__name__, value.__self__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, ModuleType | type | np.ufunc):
        return [value.__name__]
    return [type(value).__name__, vars(value) if hasattr(value, "__dict__") else ""]


def _numbers(value: Any) -> Any:
    """An array, or None if `value` is not one."""
    if not isinstance(value, int | float | complex | list | tuple) and not (
        hasattr(value, "__array__") and not isinstance(value, type)
    ):
        return None
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        return None
    return array if array.dtype.kind in "biufc" else None
