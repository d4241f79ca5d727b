"""The settings that a cell can change for the whole of the grader's process."""

import decimal
import os
import random
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class ProcessState:
    """Warnings filters are not here, as each cell has its own."""

    folder: Path
    import_path: list[str]
    environment: dict[str, str]
    recursion_limit: int
    decimal_context: decimal.Context
    python_random: Any
    numpy_random: Any
    numpy_errors: Any
    numpy_printing: Any
    plot_settings: dict[str, Any] | None  # None until Matplotlib is imported

    @classmethod
    def current(cls) -> Self:
        return cls(
            Path.cwd(),
            list(sys.path),
            dict(os.environ),
            sys.getrecursionlimit(),
            decimal.getcontext().copy(),
            random.getstate(),
            np.random.get_state(),  # noqa: NPY002
            np.geterr(),
            np.get_printoptions(),
            _plot_settings("rcParams"),
        )

    def restore(self) -> None:
        os.chdir(self.folder)
        sys.path[:] = self.import_path
        if os.environ != self.environment:
            for name in os.environ.keys() - self.environment.keys():
                del os.environ[name]
            os.environ.update(self.environment)
        sys.setrecursionlimit(self.recursion_limit)
        decimal.setcontext(self.decimal_context.copy())
        random.setstate(self.python_random)
        np.random.set_state(self.numpy_random)  # noqa: NPY002
        np.seterr(**self.numpy_errors)
        np.set_printoptions(**self.numpy_printing)
        if settings := self.plot_settings or _plot_settings("rcParamsOrig"):
            dict.update(sys.modules["matplotlib"].rcParams, settings)


def _plot_settings(name: str) -> dict[str, Any] | None:
    """Read as a plain dict, or Matplotlib would choose a backend. That cannot be put back."""
    if (settings := getattr(sys.modules.get("matplotlib"), name, None)) is None:
        return None
    return {key: value for key, value in dict.items(settings) if key != "backend"}
