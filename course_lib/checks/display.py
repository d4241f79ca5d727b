"""Writing a call out as code to paste, and a result as text to read."""

import math
from collections.abc import Mapping
from textwrap import fill, indent
from typing import Any

import numpy as np
from numpy.typing import NDArray

from course_lib.checks.marker import Arguments
from course_lib.checks.plain_data import leaves

_WIDTH = 72
_SCALARS = (type(None), bool, int, float, complex, str)


def size(value: Any) -> int:
    """How many numbers there are to read."""
    return sum(leaf.size if isinstance(leaf, np.ndarray) else 1 for leaf in leaves(value))


def can_be_typed(value: Any) -> bool:
    """Whether `as_call` can write it out. It cannot write a function."""
    kinds = (*_SCALARS, np.ndarray, np.generic, np.random.Generator)
    return all(isinstance(leaf, kinds) for leaf in leaves(value))


def as_call(function: str, arguments: Arguments, most: float) -> str:
    """Code that makes this very call, and changes no variable of the notebook's.

    If there are over `most` numbers in all, each long array is described instead.
    """
    longest = math.inf if size(arguments) <= most else 12
    lines = []
    for name, value in arguments.items():
        first, *rest = f"{_code(value, longest)},".split("\n")
        lines += [f"{first}  # {name}", *rest]
    call = f"{function}(\n" + indent("\n".join(lines), "    ") + "\n)" if lines else f"{function}()"
    return f"import numpy as np\n\n{call}" if "np." in call and can_be_typed(arguments) else call


def as_text(value: Any, most: float) -> str:
    """A result, less the middle of any array of over `most` numbers."""
    if isinstance(value, tuple) and len(value) <= most:
        return f"({', '.join(as_text(item, most / len(value)) for item in value)})"
    if isinstance(value, float | np.floating):
        return rounded_text(value)
    if isinstance(value, np.ndarray | np.generic | list):
        try:
            array = np.asarray(value)
        except ValueError:  # rows of several lengths
            return _cut(repr(value), 20 * most)
        if array.dtype.kind in "biufc" and array.ndim <= 4:
            return _array_text(array, most)
    return _cut(repr(value), 20 * most)


def rounded_text(number: Any) -> str:
    return f"{number:.12g}" if 1e6 <= abs(number) < 1e12 else f"{number:.8g}"


def _array_text(array: NDArray[Any], most: float) -> str:
    threshold = int(min(most, array.size))
    text = np.array2string(
        array, _WIDTH, separator=", ", threshold=threshold, formatter={"float_kind": rounded_text}
    )
    if array.size > most or array.shape[:1] == (0,):
        return f"{text}, of shape {array.shape}"
    return text


def _cut(text: str, most: float) -> str:
    return text if len(text) <= most else f"{text[: int(most)]}…"


def _code(value: Any, longest: float, *, is_inner: bool = False) -> str:
    if isinstance(value, np.ndarray):
        return _array_code(value) if value.size <= longest else f"<an array of shape {value.shape}>"
    if isinstance(value, np.generic):  # it differs from Python's own, as in dividing by 0
        return f"np.{type(value).__name__}({_code(value.item(), longest)})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, _SCALARS):
        return _cut(repr(value), 20 * longest)
    if isinstance(value, np.random.Generator):
        return _generator_code(value)
    if isinstance(value, list | tuple | Mapping):
        return _container_code(value, longest, is_inner)
    if callable(value):
        about = " ".join((value.__doc__ or "").strip().partition("\n")[0].split())
        return f"<a function: {about}>" if about else "<a function>"
    return f"<a {type(value).__name__}>"


def _container_code(value: Any, longest: float, is_inner: bool) -> str:
    if len(value) > longest:
        return f"<a {type(value).__name__} of {len(value)} items>"
    if isinstance(value, Mapping):
        items = [f"{key!r}: {_code(item, longest)}" for key, item in value.items()]
        return _bracketed("{", items, "}")
    items = [_code(item, longest, is_inner=True) for item in value]
    if isinstance(value, list) and is_inner and not any(" " in item for item in items):
        return _filled(f"[{', '.join(items)}]", subsequent_indent=" ")  # a row of a matrix
    if isinstance(value, list):
        return _bracketed("[", items, "]")
    return _bracketed("(", items, ",)" if len(items) == 1 else ")")


def _bracketed(opening: str, items: list[str], closing: str) -> str:
    line = ", ".join(items)
    if len(line) <= _WIDTH - 16 and "\n" not in line:
        return f"{opening}{line}{closing}"
    if any(" " in item for item in items):
        return f"{opening}\n" + indent(",\n".join(items), "    ") + f"\n{closing}"
    return f"{opening}\n{indent(_filled(line), '    ')}\n{closing}"


def _filled(line: str, **options: Any) -> str:
    return fill(line, _WIDTH - 4, break_long_words=False, break_on_hyphens=False, **options)


def _array_code(array: NDArray[Any]) -> str:
    is_usual = array.dtype == float or (array.dtype in (int, bool) and array.size > 0)
    dtype = "" if is_usual else f", dtype={str(array.dtype)!r}"
    if array.size == 0:
        return f"np.zeros({array.shape}{dtype})"
    return f"np.array({_code(array.tolist(), math.inf)}{dtype})"


def _generator_code(generator: np.random.Generator) -> str:
    """By its seed if it is unused, and otherwise by its state."""
    bits = generator.bit_generator
    seed = getattr(bits.seed_seq, "entropy", None)
    if isinstance(seed, int | np.integer) and repr(np.random.PCG64(seed).state) == repr(bits.state):
        return f"np.random.default_rng({seed})"
    state = _code(bits.state, math.inf)
    restored = f"(lambda bits: setattr(bits, 'state', {state}) or bits)"
    return f"np.random.Generator({restored}(np.random.{type(bits).__name__}()))"
