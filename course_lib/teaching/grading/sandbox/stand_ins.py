"""What an answer is given in place of a function that stays in the grader."""

import inspect
import re
from collections.abc import Callable
from functools import cache, partial
from types import FunctionType
from typing import Any

from course_lib.teaching.grading.sandbox.wire import ANY_PARAMETERS, Callback


def stand_in(given: Callback, call: Callable[..., Any]) -> Callable[..., Any]:
    """A function that passes its arguments to `call`. Like any, it is its own deep copy.

    Code such as `curve_fit` can learn from it what the original takes.
    """
    model = _model(given.own_parameters or ANY_PARAMETERS)
    scope = {"__name__": "__main__", "__call": call, "__given": _call_with_given}
    function: Any = FunctionType(model.__code__, scope, given.name, model.__defaults__)
    function.__kwdefaults__, function.__qualname__ = model.__kwdefaults__, given.name
    if given.own_parameters is None:  # a ufunc or a method does not bind to an instance again
        function = partial(function)
        function.__name__ = given.name
    if given.parameters is not None:
        function.__signature__ = _signature(given.parameters)
        if given.own_parameters is None:
            function.__code__ = _model(given.parameters).__code__
    return function


@cache
def _model(parameters: str) -> FunctionType:
    if parameters == ANY_PARAMETERS or re.fullmatch(r"[\w, ]*", parameters):
        return eval(f"lambda {parameters}: __call({parameters})")
    return eval(f"lambda {parameters}: __given(__call, {parameters!r}, locals())")


@cache
def _signature(parameters: str) -> inspect.Signature:
    return inspect.signature(_model(parameters))


def _call_with_given(call: Callable[..., Any], parameters: str, values: dict[str, Any]) -> Any:
    """Defaults are left for the original to fill in."""
    signature = _signature(parameters)
    given: Any = {name: value for name, value in values.items() if value is not ...}
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL and not given[name]:
            del given[name]  # after a gap, it would be passed by name
    bound = inspect.BoundArguments(signature, given)
    return call(*bound.args, **bound.kwargs)
