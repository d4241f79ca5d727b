"""Messages between the grader and the student's process.

The grader sends pickles. What comes back is of bounded size, and can only ever decode to numbers,
text, lists, tuples, dicts and numeric arrays. It is JSON, but for two kinds of message whose speed
matters, which are a short header and raw numbers.
"""

import base64
import json
import math
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from course_lib.checks.plain_data import DTYPES, ResultTooLarge, leaves, plain

#: A result's bytes. Its message may be eight times as long, as for a list of arrays of one number.
MAX_RESULT_BYTES = 8_000_000
MAX_MESSAGE_BYTES = 8 * MAX_RESULT_BYTES
#: Requests to the server, which no folder's name or process id could be taken for.
NEW_SERVER, LOAD_SCIPY = b"\0server", b"\0scipy"
MAX_PLOT_SIDE = 1200  # pixels
#: The key of a decoded plot. It is no text, so JSON cannot pass anything else off as one.
PLOT: Any = object()
ANY_PARAMETERS = "*arguments, **options"
_SCALARS = {type(None), bool, int, float, complex, str}
_HEADER = struct.Struct("<cII")  # one of the tags below, and two numbers
_CALL_ON_NUMBER, _CALL_ON_VECTOR, _PLOT = b"n", b"v", b"p"


class Role(Enum):
    """Whose a cell is."""

    STUDENT = auto()
    GIVEN = auto()
    TEST = auto()


@dataclass(frozen=True)
class Cell:
    """A cell to run."""

    source: str
    role: Role = Role.STUDENT
    most_plots: int = 0
    #: If it is being run again after a stop, how many of its statements to run.
    statements: int | None = None
    #: The set's own modules, which unlike the student's may use the reference in a test.
    helpers: tuple[str, ...] = ()
    #: Whether it stops at its first error, as in a kernel, or goes on with its next statement.
    stops_at_error: bool = False
    #: Whether to use the output or the status of a skipped command is an error.
    is_strict: bool = False
    #: If it has these, it sets them and does no more.
    variables: "Variables | None" = None


@dataclass(frozen=True)
class Callback:
    """Takes the place of a function among the arguments. The function stays with the grader."""

    number: int
    name: str
    #: As they are written in a `def`, if they are known. A default may be secret, so each is `...`.
    parameters: str | None
    #: Those of its own code, which a decorator hides. None unless `def` or `lambda` made it.
    own_parameters: str | None


@dataclass(frozen=True)
class Variables:
    """The grader's values, for the sandbox to take."""

    pickles: Mapping[str, bytes]
    #: The states of `random` and of `np.random`.
    generators: tuple[Any, Any]


@dataclass(frozen=True)
class Packed:
    """Takes the place of a function that is to run in the student's process."""

    pickled: bytes


def substitute(value: Any, change: Callable[[Any], Any]) -> Any:
    """`value`, with `change` applied to all that its lists, tuples and dicts hold."""
    if type(value) in (list, tuple):
        return type(value)([substitute(item, change) for item in value])
    if type(value) is dict:
        return {key: substitute(item, change) for key, item in value.items()}
    return change(value)


def send(stream: IO[bytes], payload: bytes) -> None:
    stream.write(len(payload).to_bytes(8))
    stream.write(payload)
    stream.flush()


def receive(stream: IO[bytes], limit: int) -> bytes:
    """The next message. Raises EOFError if there is none, and ValueError if it is over `limit`."""
    header = stream.read(8)
    if len(header) < 8:
        raise EOFError
    size = int.from_bytes(header)
    if size > limit:
        raise ValueError("a garbled message")
    if len(payload := stream.read(size)) < size:
        raise EOFError
    return payload


def encode(message: Mapping[str, Any]) -> bytes:
    """Raises `NotPlainData` if the message holds anything else, or `ResultTooLarge`."""
    data = {key: plain(value) for key, value in message.items()}
    payload = json.dumps({key: _tagged(value) for key, value in data.items()}).encode()
    if len(payload) > MAX_RESULT_BYTES and (
        _is_too_long(payload) or sum(map(_bytes, leaves(data))) > MAX_RESULT_BYTES
    ):
        raise ResultTooLarge("it is too large")
    return payload


def encode_call(number: int, arguments: tuple[Any, ...], options: dict[str, Any]) -> bytes:
    """The message that calls a `Callback`.

    Unlike Python's numbers, NumPy's can be divided by 0, so they go as arrays of no dimensions.
    It is "converted" if an argument arrives as another kind of thing, as a range does.
    """
    if len(arguments) == 1 and not options:
        x = arguments[0]
        if isinstance(x, float):
            return _HEADER.pack(_CALL_ON_NUMBER, number, type(x) is np.float64) + struct.pack(
                "d", x
            )
        if type(x) is np.ndarray and x.ndim == 1 and x.dtype == np.float64:
            if x.nbytes > MAX_RESULT_BYTES:
                raise ResultTooLarge("it is too large")
            return _HEADER.pack(_CALL_ON_VECTOR, number, x.size) + x.tobytes()
    message: dict[str, Any] = {"callback": number}

    def as_sent(x: Any) -> Any:
        if type(x) in _SCALARS:
            return x
        if isinstance(x, np.generic):
            return np.asarray(x)
        if type(x) is not np.ndarray or x.dtype.kind not in DTYPES:
            message["converted"] = True
        return x

    message["arguments"], message["options"] = substitute((arguments, options), as_sent)
    return encode(message)


def encode_plot(pixels: NDArray[np.uint8]) -> bytes:
    """The message of a plot, whose `pixels` have the shape (height, width, 4)."""
    return _HEADER.pack(_PLOT, *pixels.shape[:2]) + np.ascontiguousarray(pixels).data


def decode(payload: bytes) -> dict[str, Any]:
    """Raises ValueError for anything that the encoders could not have made."""
    try:
        if not payload.startswith(b"{"):
            return _decode_raw(payload)
        if _is_too_long(payload):
            raise ValueError("a garbled message")
        return {key: _untagged(value) for key, value in json.loads(payload).items()}
    except (TypeError, KeyError, RecursionError, OverflowError, struct.error) as error:
        raise ValueError("a garbled message") from error


def bulk(value: Any) -> int:
    """A bound on the entries that NumPy could make of `value`, which may far exceed its bytes.

    Texts in an array are all padded to the longest, and an empty array can claim any length.
    """
    entries, longest, waiting = 0, 1, [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, (list, tuple, dict)):
            waiting.extend(item.values() if isinstance(item, dict) else item)
        elif isinstance(item, np.ndarray):
            entries += item.size or math.prod(max(side, 1) for side in item.shape)
        else:
            entries, longest = entries + 1, max(longest, len(item) if isinstance(item, str) else 1)
    return entries * longest


def _bytes(leaf: Any) -> int:
    if isinstance(leaf, np.ndarray):
        return leaf.nbytes
    return len(leaf) if isinstance(leaf, str) else 8


def _is_too_long(payload: bytes) -> bool:
    """Each entry becomes an object in the grader, so their number has a limit too."""
    return len(payload) > MAX_RESULT_BYTES and (
        len(payload) > MAX_MESSAGE_BYTES or sum(map(payload.count, b",[{")) > MAX_RESULT_BYTES
    )


def _decode_raw(payload: bytes) -> dict[str, Any]:
    tag, first, second = _HEADER.unpack_from(payload)
    data = memoryview(payload)[_HEADER.size :]
    if tag == _CALL_ON_NUMBER:
        (x,) = struct.unpack("d", data)
        return {"callback": first, "arguments": (np.float64(x) if second else x,), "options": {}}
    if tag == _CALL_ON_VECTOR:
        vector = np.frombuffer(bytearray(data)).reshape(second)
        return {"callback": first, "arguments": (vector,), "options": {}}
    if tag == _PLOT and 0 < first <= MAX_PLOT_SIDE and 0 < second <= MAX_PLOT_SIDE:
        return {PLOT: np.frombuffer(data, np.uint8).reshape(first, second, 4)}
    raise ValueError("a garbled message")


def _tagged(value: Any) -> Any:
    if isinstance(value, list):
        return [_tagged(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": [_tagged(item) for item in value]}
    if isinstance(value, dict):
        return {"dict": [[key, _tagged(item)] for key, item in value.items()]}
    if isinstance(value, np.ndarray):
        data = base64.b64encode(value.tobytes()).decode()
        return {"array": data, "kind": value.dtype.kind, "shape": value.shape}
    return value


def _untagged(value: Any) -> Any:
    if isinstance(value, list):
        return [_untagged(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "tuple" in value:
        return tuple(_untagged(value["tuple"]))
    if "dict" in value:
        return dict(_untagged(value["dict"]))
    data = bytearray(base64.b64decode(value["array"]))
    return np.frombuffer(data, DTYPES[value["kind"]]).reshape(value["shape"])
