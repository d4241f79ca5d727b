"""Runs a command as in a default container that has no Landlock. It takes root.

python tests/without_landlock.py .venv/bin/pytest tests/teaching/grading
"""

import ctypes
import errno
import os
import sys

from pyseccomp import ALLOW, ERRNO, SyscallFilter

DOCKERS_CAPABILITIES = {0, 1, 3, 4, 5, 6, 7, 8, 10, 13, 18, 27, 29, 31}
DROP_FROM_BOUNDING_SET = 24

if __name__ == "__main__":
    for capability in set(range(64)) - DOCKERS_CAPABILITIES:
        ctypes.CDLL(None).prctl(DROP_FROM_BOUNDING_SET, capability, 0, 0, 0)
    rules = SyscallFilter(ALLOW)
    rules.add_rule(ERRNO(errno.ENOSYS), "landlock_create_ruleset")
    for name in ("mount", "unshare", "setns", "pivot_root"):
        rules.add_rule(ERRNO(errno.EPERM), name)
    rules.load()
    os.execvp(sys.argv[1], sys.argv[1:])
