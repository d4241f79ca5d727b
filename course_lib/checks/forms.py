"""Converting a result between lists and arrays, for an author's `judge` or `view`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

#: What comes of looking into a result of the wrong form.
MALFORMED = (TypeError, ValueError, LookupError, ArithmeticError)
ASSUMED_ANOTHER_TYPE = (*MALFORMED, AttributeError)
_MOST_FIELDS = 8  # a longer tuple or dict is taken for a collection of like things
_ANY = "*"

#: The "kinds" of container that results have at one place, and the `Form` of their "items".
Form = dict[str, Any]


def in_any_form(function: Callable[..., Any], result: Any, *arguments: Any) -> Any:
    """The function's value on the result as it is; failing that, with arrays, or with lists.

    If it can read none, its error is raised: by preference, one of `MALFORMED`.
    """
    errors = []
    for convert in (None, _with_arrays, _with_lists):
        form = convert(result) if convert else result
        if not convert or differs(form, result):
            try:
                return function(form, *arguments)
            except ASSUMED_ANOTHER_TYPE as error:
                errors.append(error)
    raise next((error for error in errors if isinstance(error, MALFORMED)), errors[0])


def form_of(values: Iterable[Any]) -> Form:
    """Where these results have lists, tuples and arrays. It holds none of their numbers."""
    containers = list(filter(_kind, values))
    containers = list(filter(len, containers)) or containers  # [] often stands for an empty array
    items = defaultdict(list)
    for container in containers:
        if isinstance(container, np.ndarray):
            continue
        entries = dict(container if isinstance(container, dict) else enumerate(container))
        is_uniform = isinstance(container, list) and len(set(map(_kind, container))) == 1
        for key, item in entries.items():
            items[_ANY if is_uniform or len(entries) > _MOST_FIELDS else str(key)].append(item)
    inner = {key: form for key, each in items.items() if (form := form_of(each))}
    return {"kinds": sorted(set(map(_kind, containers))), "items": inner} if containers else {}


def in_form(value: Any, form: Form | None) -> Any:
    """The same numbers in that form, as far as they can be."""
    if not form or not (kind := _kind(value)):
        return value
    items = form["items"]

    def item_in_form(key: Any, item: Any) -> Any:
        return in_form(item, items.get(str(key)) or items.get(_ANY))

    if kind == "dict":
        return {key: item_in_form(key, item) for key, item in value.items()}
    wanted = kind if kind in form["kinds"] else form["kinds"][0]
    if wanted in ("list", "tuple"):
        if kind == "array" and (value.ndim == 1 or not items):
            value = value.tolist()
        entries = map(item_in_form, range(len(value)), value) if items else value
        return list(entries) if wanted == "list" else tuple(entries)
    return _with_arrays(list(value)) if wanted == "array" and kind != "array" else value


def _kind(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return "array" if value.ndim else ""
    return type(value).__name__ if type(value) in (list, tuple, dict) else ""


def _with_arrays(value: Any) -> Any:
    """A tuple that holds more than numbers is several results, and stays one.

    An empty array is of whole numbers, so that it can be an index, as an empty list can.
    """
    if isinstance(value, dict):
        return {key: _with_arrays(item) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        return value
    if isinstance(value, list) or all(map(np.isscalar, value)):
        with suppress(ValueError):  # its rows differ in length
            if (array := np.array(value, None if value else int)).dtype.kind in "biufc":
                return array
    return type(value)(map(_with_arrays, value))


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_lists, value))
    return value.tolist() if isinstance(value, np.ndarray) else value


def differs(form: Any, value: Any) -> bool:
    """Whether a conversion changed any type."""
    if type(form) is not type(value):
        return True
    if isinstance(value, dict):
        return any(map(differs, form.values(), value.values()))
    return isinstance(value, list | tuple) and any(map(differs, form, value))
