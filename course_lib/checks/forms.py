"""Giving a result to an author's `judge` or `view`, which may assume arrays, or else lists."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from course_lib.checks.plain_data import plain

#: What comes of looking into a result of the wrong form.
MALFORMED = (TypeError, ValueError, LookupError, ArithmeticError)
_ASSUMED_ANOTHER_TYPE = (*MALFORMED, AttributeError)


def in_any_form(function: Callable[..., Any], result: Any, *arguments: Any) -> Any:
    """The function's value on the result as it is; failing that, with arrays, or with lists.

    If it can read none, its error is raised: by preference, one of `MALFORMED`.
    """
    errors = []
    for convert in (None, _with_arrays, _with_lists):
        form = convert(result) if convert else result
        if not convert or _differs(form, result):
            try:
                return function(form, *arguments)
            except _ASSUMED_ANOTHER_TYPE as error:
                errors.append(error)
    raise next((error for error in errors if isinstance(error, MALFORMED)), errors[0])


def verdict(judge: Callable[..., Any], result: Any, *arguments: Any) -> Any:
    """The mistake that the judge finds, unless it finds it only because a list is no array.

    An expression such as ``result == 1`` raises no error on a list, but means something else.
    """
    mistake = in_any_form(judge, result, *arguments)
    if mistake and _differs(arrays := _with_arrays(result), result):
        with suppress(*_ASSUMED_ANOTHER_TYPE):
            # A judge may remember its calls, so the last shows that the form is what decides.
            if not judge(arrays, *arguments) and judge(result, *arguments):
                return None
    return mistake


def passes_with_arrays(judge: Callable[..., Any], result: Any, *arguments: Any) -> bool | None:
    """Whether a result that has passed does so with arrays for its lists. None if that is unclear.

    A judge that is written for arrays can pass a wrong list, as by ``2 * result``.
    """
    if not _differs(arrays := _with_arrays(result), result):
        return True
    with suppress(Exception):
        if not judge(arrays, *arguments):
            return True
        # A judge may remember its calls, so these show that the form is what decides.
        if not judge(plain(result), *arguments) and judge(_with_arrays(result), *arguments):
            return False
    return None


def _with_arrays(value: Any) -> Any:
    """A tuple that holds more than numbers is several results, and stays one."""
    if isinstance(value, dict):
        return {key: _with_arrays(item) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        return value
    if isinstance(value, list) or all(map(np.isscalar, value)):
        with suppress(ValueError):  # its rows differ in length
            if (array := np.array(value)).dtype.kind in "biufc":
                return array
    return type(value)(map(_with_arrays, value))


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_lists, value))
    return value.tolist() if isinstance(value, np.ndarray) else value


def _differs(form: Any, value: Any) -> bool:
    """Whether a conversion changed any type."""
    if type(form) is not type(value):
        return True
    if isinstance(value, dict):
        return any(map(_differs, form.values(), value.values()))
    return isinstance(value, list | tuple) and any(map(_differs, form, value))
