"""Pickles of a notebook's variables, by which the grader and the sandbox compare them."""

import io
import pickle
from collections.abc import Callable
from hashlib import sha256
from types import FunctionType
from typing import Any

from course_lib.checks.exceptions import GRADERS_MODULE
from course_lib.checks.reference import is_reference


def pickled(value: Any) -> bytes | None:
    """The same bytes for the same data. None if it holds code of ours, or a cycle."""
    pickler = _Pickler(file := io.BytesIO(), 4)  # later protocols keep an array read-only
    pickler.fast = True  # or the bytes would depend on which equal parts are one object
    try:
        pickler.dump(value)
    except Exception:
        return None
    return file.getvalue()


def digest(copy: bytes | None) -> str:
    return sha256(copy or b"").hexdigest()


class _Pickler(pickle.Pickler):
    def reducer_override(self, item: Any) -> Any:
        defined: Callable[..., Any] = item if isinstance(item, type | FunctionType) else type(item)
        if defined.__module__ in ("__main__", GRADERS_MODULE) or is_reference(defined.__module__):
            raise pickle.PicklingError
        return NotImplemented
