"""Making packages that students often use work in the sandbox as they do in a kernel."""

import sys
from functools import partialmethod
from typing import Any

from course_lib.teaching.grading.sandbox.surroundings import when_imported


def adapt() -> None:
    """Nothing is imported before the student imports it."""
    when_imported("threadpoolctl", _do_without_proc)
    when_imported("tqdm.autonotebook", _keep_bars_off_stderr)


def _do_without_proc(threadpoolctl: Any) -> None:
    """scikit-learn calls this package, which would fail to read `/proc` but has another way."""
    threadpoolctl._HAS_PROCFS = False


def _keep_bars_off_stderr(autonotebook: Any) -> None:
    """In a kernel, the bars of `tqdm.auto` are widgets, which fail no test."""
    start = partialmethod(autonotebook.tqdm.__init__, file=sys.stdout)
    autonotebook.tqdm = bar = type("tqdm", (autonotebook.tqdm,), {"__init__": start})
    autonotebook.trange = lambda *ends, **options: bar(range(*ends), **options)
