"""Functions that a test hands to an answer, and that run beside it in the sandbox."""

import builtins
import dis
import io
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn, TypeVar
from weakref import WeakSet

import cloudpickle
import numpy as np

from course_lib.checks.reference import instructions, is_reference

_Function = TypeVar("_Function")
_marked: WeakSet[Any] = WeakSet()


def in_sandbox(function: _Function) -> _Function:
    """Mark a function that a test passes to an answer, so that it runs there at full speed.

    The grader sends a copy, with the values that it names, so the student's code can read those.
    It may use NumPy, SciPy, `math`, plain data and other plain functions, but not `course_lib`'s
    mathematics or a random generator of the test's. A function with no mark stays in the grader,
    and is called back: it is slower, but may keep a secret or count its calls.

    Examples
    --------
    >>> @in_sandbox
    ... def log_p(x):
    ...     "the log density of a standard Gaussian, up to a constant"
    ...     return -x**2 / 2
    >>> log_p(2.0)
    -2.0
    """
    if not isinstance(function, FunctionType):
        raise TypeError(
            f"in_sandbox takes a function made with def or lambda, not {type(function).__name__}"
        )
    _marked.add(function)
    return function


def is_portable(value: Any) -> bool:
    """Whether this is a function that `in_sandbox` has marked."""
    return isinstance(value, FunctionType) and value in _marked


def pack(function: FunctionType) -> bytes:
    """A pickle of the function's code and of the values that it names, and of nothing else."""
    # A copy cannot be found by its name, so it is sent by value even if it comes from a module.
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__, copy.__doc__ = function.__kwdefaults__, function.__doc__
    packed = io.BytesIO()
    _Packer(packed, function).dump(copy)
    return packed.getvalue()


class _Packer(cloudpickle.Pickler):
    """Looks at each object on its way out, and refuses those that must stay in the grader."""

    def __init__(self, file: io.BytesIO, function: FunctionType) -> None:
        super().__init__(file)
        self._function = function

    def reducer_override(self, item: Any) -> Any:
        home = item.__name__ if isinstance(item, ModuleType) else getattr(item, "__module__", "")
        if item is self._function.__globals__:
            self._refuse("holds the test's globals")
        if is_reference(str(home)):
            self._refuse(f"uses {home}, which answers must not reach")
        if isinstance(item, np.random.Generator):
            self._refuse("holds a random generator, which would give the hidden inputs away")
        if isinstance(item, FunctionType) and item.__globals__ is self._function.__globals__:
            self._check_names(item)
        return super().reducer_override(item)

    def _check_names(self, function: FunctionType) -> None:
        defined = function.__globals__.keys()  # without the student's
        for step in _imports_and_globals(function.__code__):
            name = step.argval
            if step.opname == "IMPORT_NAME":
                if is_reference(name):
                    self._refuse(f"imports {name}, which answers must not reach")
            elif name not in defined and not hasattr(builtins, name):
                self._refuse(f"uses {name}, which the test does not define")

    def _refuse(self, fault: str) -> NoReturn:
        raise ValueError(
            f"{self._function.__name__} is marked in_sandbox, but {fault}. "
            "Write it with NumPy, SciPy and plain data alone, or leave it unmarked"
        )


@lru_cache(maxsize=256)
def _imports_and_globals(code: CodeType) -> list[dis.Instruction]:
    return [step for step in instructions(code) if step.opname in ("IMPORT_NAME", "LOAD_GLOBAL")]
