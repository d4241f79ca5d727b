"""The one source of randomness for hidden tests."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import sha256

import numpy as np

_secret = ContextVar("secret", default="")


@contextmanager
def secret(text: str) -> Iterator[None]:
    """Derive hidden inputs from `text`. Outside the grader they derive from the empty text."""
    token = _secret.set(text)
    try:
        yield
    finally:
        _secret.reset(token)


def generator(name: str) -> np.random.Generator:
    """The same stream for every student and every regrade. One stream reveals no other."""
    return np.random.default_rng(
        int.from_bytes(sha256(f"{_secret.get()}/{name}".encode()).digest())
    )


def reset_global_generators() -> None:
    """So that code that forgot to seed gives the same marks at every regrade."""
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002


def global_state() -> tuple[object, ...]:
    """Changes when code draws from `random` or `np.random` itself, or seeds one."""
    _, key, *rest = np.random.get_state()  # noqa: NPY002
    return random.getstate(), np.asarray(key).tobytes(), *rest
