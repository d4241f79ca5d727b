"""Side-by-side timing for the benchmarks."""

import platform
import re
import time
from collections.abc import Callable
from pathlib import Path
from timeit import timeit

from threadpoolctl import threadpool_limits

from course_lib._machine import blas, cores, vector_instructions


def machine() -> str:
    """What a ratio depends on, to be quoted with it."""
    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else []
    processor = names[0] if names else platform.processor()
    vectors = " ".join(vector_instructions()) or "no optional instructions"
    return f"{processor}, {cores()} cores; NumPy with {vectors}; {', '.join(blas())}"


def best_times(
    *calls: Callable[[], object], rounds: int = 7, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """The best time of each call on one thread. They take turns, so they share any load."""
    with threadpool_limits(1):
        times = [[timeit(call, timer=clock, number=1) for call in calls] for _ in range(rounds)]
    return [min(column) for column in zip(*times)]
