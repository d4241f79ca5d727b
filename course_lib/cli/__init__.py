"""The `course` command, with a module for each stage of a term.

To add a command, write its function in one of those, and declare it in that module's `add_to`.
Each function imports its own tools, so that `--help` is quick.
"""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Sequence
from functools import cache

from course_lib.cli import (
    arrangements,
    elsewhere,
    handing_out,
    intake,
    marking,
    returning,
    setting_up,
)
from course_lib.cli.parsing import Commands
from course_lib.errors import CourseError


@cache
def _parser() -> argparse.ArgumentParser:
    commands = Commands()
    for stage in (setting_up, handing_out, intake, arrangements, marking, returning, elsewhere):
        stage.add_to(commands)
    return commands.parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    # jsonschema would spend two seconds on this optional checker of IRIs, which nothing here uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    gc.set_threshold(20_000)  # by default, a fifth of start-up goes on looking for garbage
    atexit.register(gc.freeze)  # and a last look would delay the exit
    parser = _parser()
    arguments, others = parser.parse_known_args(argv)
    arguments.others = others
    if others and not arguments.takes_other_options:
        parser.error(f"not understood: {' '.join(others)}; a value with spaces needs quotes")
    if "run" not in arguments:
        parser.print_help()
        return 2
    try:
        return arguments.run(arguments)
    except CourseError as error:
        print(f"course: {error}", file=sys.stderr)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"course: {where}{error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 2
