"""Doing a job in a fork of the grader, so that nothing that it changes lasts."""

import multiprocessing
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from course_lib.teaching.grading.outside_files import is_installed
from course_lib.teaching.grading.sandbox.watch import Interrupted

_Value = TypeVar("_Value")


def in_a_fork(job: Callable[[], _Value]) -> _Value:
    """Return or raise what `job` does. Only Linux forks safely, so elsewhere it runs here.

    The packages that it imports are then imported here too, so that the next fork has them.
    """
    if sys.platform != "linux":
        return job()
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_report, args=(job, theirs))
    try:
        with theirs:
            process.start()
        value, error, modules = ours.recv()
    except (EOFError, OSError) as failure:
        raise Interrupted("the process for the tests did not start, or was killed") from failure
    finally:
        ours.close()
        if process.pid:
            process.kill()
            process.join()
    if error:
        raise error
    for name in modules:
        with suppress(Exception):  # it may need what the job had set up
            import_module(name)
    return value


def _report(job: Callable[[], Any], connection: Connection) -> None:
    known = set(sys.modules)
    try:
        value = job()
    except BaseException as error:
        connection.send((None, error, []))
        return
    new = {name: module for name, module in sys.modules.copy().items() if name not in known}
    places = {name: getattr(module, "__file__", None) for name, module in new.items()}
    connection.send((value, None, [name for name, at in places.items() if at and is_installed(at)]))
