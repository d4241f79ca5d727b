"""Making packages that students often use work in the sandbox as they do in a kernel."""

import os
import queue
import sys
from functools import partialmethod
from types import SimpleNamespace
from typing import Any

from course_lib.teaching.grading.sandbox.surroundings import when_imported

_MOST_THREADS_BY_DEFAULT = 4  # or a machine with many cores would take a pool past the limits


def adapt() -> None:
    """Nothing is imported before the student imports it."""
    when_imported("threadpoolctl", _do_without_proc)
    when_imported("tqdm.autonotebook", _keep_bars_off_stderr)
    when_imported("multiprocessing.pool", _pool_threads_without_pipes)
    when_imported("shutil", _copy_contents_alone)
    when_imported("matplotlib_inline.backend_inline", _ignore_plot_formats)


def _copy_contents_alone(shutil: Any) -> None:
    """The sandbox lets no file's mode or times be changed, which would fail the whole copy."""
    shutil.copymode = shutil.copystat = _do_nothing


def _ignore_plot_formats(backend: Any) -> None:
    """Plots are kept as pixels whatever is asked for, and asking would start a real IPython."""
    backend.set_matplotlib_formats = _do_nothing


def _do_nothing(*arguments: Any, **options: Any) -> None:
    pass


def _do_without_proc(threadpoolctl: Any) -> None:
    """scikit-learn calls this package, which would fail to read `/proc` but has another way."""
    threadpoolctl._HAS_PROCFS = False


def _pool_threads_without_pipes(pool: Any) -> None:
    """A `ThreadPool` wakes its manager by a pipe and a semaphore, where a plain queue will do."""
    context = SimpleNamespace(SimpleQueue=queue.SimpleQueue)
    wait_for_pipe = pool.Pool._wait_for_updates

    def start(
        self: Any, processes: int | None = None, initializer: Any = None, initargs: Any = ()
    ) -> None:
        if processes is None:
            processes = min(os.cpu_count() or 1, _MOST_THREADS_BY_DEFAULT)
        pool.Pool.__init__(self, processes, initializer, initargs, context=context)

    def wait(sentinels: Any, notifier: Any, timeout: float | None = None) -> None:
        if isinstance(notifier, queue.SimpleQueue):
            notifier.get()
        else:
            wait_for_pipe(sentinels, notifier, timeout)

    pool.ThreadPool.__init__ = start
    pool.ThreadPool._get_sentinels = lambda self: []
    pool.Pool._wait_for_updates = staticmethod(wait)


def _keep_bars_off_stderr(autonotebook: Any) -> None:
    """In a kernel, the bars of `tqdm.auto` are widgets, which fail no test."""
    start = partialmethod(autonotebook.tqdm.__init__, file=sys.stdout)
    autonotebook.tqdm = bar = type("tqdm", (autonotebook.tqdm,), {"__init__": start})
    autonotebook.trange = lambda *ends, **options: bar(range(*ends), **options)
