"""Carrying back to a test what an answer did to the arguments that it was given copies of."""

import sys
from collections import deque
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np

from course_lib.checks.answers import Call
from course_lib.checks.plain_data import DTYPES, NotPlainData, plain
from course_lib.teaching.grading.sandbox import copies

_SCALARS = (type(None), bool, int, float, str)
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set}


class Arguments:
    """Those of one call, on either side. Each object within them goes by its place."""

    def __init__(self, call: Call) -> None:
        self._objects = [each for given in (*call[0], *call[1].values()) for each in _within(given)]
        self._places = {id(each): place for place, each in enumerate(self._objects)}
        self._before = {
            place: self._state(place)
            for place in self._places.values()
            if _contents(self._objects[place]) is not None
        }
        self._applied: list[tuple[int, Any, bytes | None]] = []

    @property
    def can_change(self) -> bool:
        return bool(self._before)

    @property
    def were_changed(self) -> bool:
        return bool(self._applied)

    def changes(self, result: Any) -> tuple[list[tuple[int, Any]], int | None]:
        """As plain data: each changed object's contents, and the place of `result`, if any."""
        changed = [
            (place, self._encoded(_contents(self._objects[place])))
            for place, state in self._before.items()
            if self._state(place) != state
        ]
        place = self._places.get(id(result))
        return changed, place if place in self._before else None

    def apply(self, changes: Any, result: Any) -> Any:
        """Make the other side's `changes`. Returns `result`, or the argument that it stands for.

        After a change that is a copy, which `undo` leaves as it is.
        """
        changed, returned = changes
        for place, contents in changed:
            old = _contents(self._objects[place])
            _fill(self._objects[place], self._decoded(contents))
            self._applied.append((place, old, self._state(place)))
        if returned is None:
            return result
        argument = self._objects[returned]
        changed_ids = {id(self._objects[place]) for place, _ in changed}
        if changed_ids.isdisjoint(map(id, _within(argument))):
            return argument
        kept = {id(each): each for each in self._objects if callable(each)}
        return deepcopy(argument, kept)

    def undo(self) -> None:
        """Take back each change, unless the test has made its own since."""
        for place, old, state in reversed(self._applied):
            if self._state(place) == state:
                _fill(self._objects[place], old)

    def _state(self, place: int) -> bytes | None:
        return copies.pickled(self._encoded(_contents(self._objects[place])))

    def _encoded(self, value: Any) -> Any:
        if type(value) in _SCALARS:
            return value
        if id(value) in self._places:
            return "same", self._places[id(value)]
        if isinstance(value, dict):
            return "dict", [list(map(self._encoded, pair)) for pair in value.items()]
        for name, kind in _COLLECTIONS.items():
            if isinstance(value, kind):
                return name, list(map(self._encoded, value))
        if isinstance(value, np.ndarray) and value.dtype.kind not in DTYPES:
            return self._encoded(value.tolist())
        if _is_table(value):
            return type(value).__name__, self._encoded([list(value.index), _data_of(value)])
        try:
            return "plain", plain(value)
        except NotPlainData:
            return str(value)

    def _decoded(self, sent: Any) -> Any:
        match sent:
            case ("same", place):
                return self._objects[place]
            case ("dict", pairs):
                return {self._decoded(key): self._decoded(item) for key, item in pairs}
            case ("DataFrame" | "Series" as kind, table):
                index, data = self._decoded(table)
                return getattr(sys.modules["pandas"], kind)(data, index=index)
            case ("plain", value):
                return value
            case (name, items):
                return _COLLECTIONS[name](map(self._decoded, items))
        return sent


def _within(value: Any) -> Iterator[Any]:
    if type(value) not in _SCALARS:
        yield value
    if isinstance(value, list | tuple | deque | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _within(item)


def _contents(value: Any) -> Any:
    """A shallow copy of what it holds, or None if it is of no kind that is followed."""
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, np.random.RandomState):
        return value.get_state(legacy=False)
    if isinstance(value, list | deque):
        return list(value)
    return value.copy() if isinstance(value, np.ndarray | dict | set) or _is_table(value) else None


def _fill(value: Any, contents: Any) -> None:
    if isinstance(value, np.random.Generator):
        value.bit_generator.state = contents
    elif isinstance(value, np.random.RandomState):
        value.set_state(contents)
    elif isinstance(value, np.ndarray):
        if isinstance(contents, np.ndarray) and contents.shape != value.shape:
            value.resize(value.reshape(contents.shape).shape)  # only ever to the same size
        if value.flags.writeable:
            value[...] = contents
    elif _is_table(value):
        if contents.index.nlevels == value.index.nlevels:
            contents.index.names = value.index.names
        value.__init__(contents, **({"name": value.name} if value.ndim == 1 else {}))
    else:
        value.clear()
        (value.extend if isinstance(value, list | deque) else value.update)(contents)


def _is_table(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and type(value) in (pandas.DataFrame, pandas.Series)


def _data_of(table: Any) -> Any:
    if table.ndim == 1:
        return table.to_numpy()
    return {name: column.to_numpy() for name, column in table.items()}
