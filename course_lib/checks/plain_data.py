"""The values that an answer may return to a `Problem`, in a kernel and in grading alike."""

from collections.abc import Iterator, Mapping, MappingView, Set
from types import GeneratorType, ModuleType
from typing import Any

import numpy as np

#: The one type that arrays of each kind are given.
DTYPES = {"b": "|b1", "i": "<i8", "u": "<u8", "f": "<f8", "c": "<c16"}

_BY_TYPE: dict[type, str] = {
    GeneratorType: "a generator",
    Iterator: "an iterator",
    MappingView: "a dict's keys, values or items",
    Set: "a set",
    Mapping: "a dict with keys that are not text",
    bytes: "bytes",
    type: "a class",
    ModuleType: "a module",
    np.ndarray: "an array of something other than numbers",
    np.random.Generator: "a random generator",
}
_BY_MODULE = {
    "scipy.stats._distn_infrastructure": "a SciPy distribution",
    "scipy.stats._multivariate": "a SciPy distribution",
    "scipy.stats._new_distributions": "a SciPy distribution",
    "scipy.stats._distribution_infrastructure": "a SciPy distribution",
    "scipy.sparse": "a sparse matrix",
    "scipy": "a SciPy object",
    "sympy": "a SymPy expression",
    "pandas": "a pandas object that is not all numbers",
    "matplotlib": "a Matplotlib object",
    "__main__": "an object of your own class",
}
_FUNCTION, _OTHER = "a function", "an object"
#: All that a value is ever called. The name of its own type could carry a hidden input.
DESCRIPTIONS = {*_BY_TYPE.values(), *_BY_MODULE.values(), _FUNCTION, _OTHER}


class NotPlainData(TypeError):
    """A value cannot leave the student's process. The message is one of `DESCRIPTIONS`."""


class ResultTooLarge(ValueError):
    """A value holds more than may leave the student's process."""


def plain(value: Any) -> Any:
    """A copy made of None, numbers, text, lists, tuples, dicts with text keys and numeric arrays.

    Whatever stands for an array, such as a Series, a Fraction or a range, becomes one.
    """
    if value is None or type(value) in (float, int, bool, str):
        return value
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, float | np.floating):
        return float(value)
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, tuple):
        return tuple(plain(item) for item in value)
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {plain(key): plain(item) for key, item in value.items()}
    return _as_array(value)


def _as_array(value: Any) -> Any:
    try:
        array = np.asarray(value)
        if array.dtype.kind in DTYPES:
            return array.astype(DTYPES[array.dtype.kind])
        if array.dtype.kind == "O" and all(map(_is_number, array.flat)):
            return array.astype(float)
    except (TypeError, ValueError, OverflowError):
        raise NotPlainData(description(value)) from None
    if array.ndim and array.dtype.kind in "OU":  # text, or arrays of several lengths
        return plain(array.tolist())
    raise NotPlainData(description(value))


def _is_number(item: Any) -> bool:
    return hasattr(item, "__float__") and np.ndim(item) == 0


def description(value: Any) -> str:
    """What kind of thing this is, in words that are safe to show."""
    for kind, words in _BY_TYPE.items():
        if isinstance(value, kind):
            return words
    for module, words in _BY_MODULE.items():
        if f"{type(value).__module__}.".startswith(f"{module}."):
            return words
    return _FUNCTION if callable(value) else _OTHER


def leaves(value: Any) -> Iterator[Any]:
    """All that lists, tuples and dicts hold, at any depth."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(item)
    else:
        yield value
