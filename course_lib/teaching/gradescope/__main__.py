"""What `run_autograder` runs. Its argument is the folder `/autograder`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]  # as in the CLI

    from course_lib.teaching.gradescope.grading import run_autograder

    run_autograder(Path(sys.argv[1]))
