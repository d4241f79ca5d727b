"""What all commands share: how one is declared, and the kinds of argument."""

import argparse
from collections.abc import Callable
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, NoReturn

from course_lib import __version__

if TYPE_CHECKING:
    from course_lib.teaching.course import Course

Arguments = argparse.Namespace
Command = Callable[[Arguments], int]
TIME = '"2027-01-20 23:59 America/Toronto"'
NO_SANDBOX = "let students' code do anything that you can"
_LAYOUT = argparse.RawDescriptionHelpFormatter


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see `{self.prog} --help`)\n")


class Commands:
    """A command takes its name from its function, and its help from that function's docstring."""

    def __init__(self) -> None:
        parser = _Parser(prog="course", usage="course COMMAND ...", formatter_class=_LAYOUT)
        parser.epilog = "For the options of one: course COMMAND --help"
        parser.description = "The commands of the course, each with an example:\n"
        parser.add_argument("--version", action="version", version=f"course {__version__}")
        parser.set_defaults(takes_other_options=False)
        self.parser = parser
        self._all = parser.add_subparsers(metavar="COMMAND", help=argparse.SUPPRESS, prog="course")

    def add(self, run: Command, example: str = "") -> argparse.ArgumentParser:
        name, about = run.__name__.lstrip("_").replace("_", "-"), run.__doc__ or ""
        example = f"course {name} {example}".strip()
        indented = fill(about, 78, initial_indent=" " * 6, subsequent_indent=" " * 6)
        self.parser.description = f"{self.parser.description}\n  {example}\n{indented}"
        sub = self._all.add_parser(
            name, description=fill(about, 78), epilog=f"example: {example}", formatter_class=_LAYOUT
        )
        sub.set_defaults(run=run)
        return sub

    def add_on_a_set(self, run: Command, example: str = "") -> argparse.ArgumentParser:
        sub = self.add(run, f"ps1 {example}")
        sub.add_argument("set", metavar="SET", type=set_name, help="the problem set")
        return sub


def this_course() -> "Course":
    from course_lib.teaching.course import Course

    return Course.find()


def set_name(text: str) -> str:
    return Path(text).name  # so that a completed "solutions/ps1/" will do


def up_to(most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 <= (value := float(text.removesuffix("%"))) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not between 0 and {most:g}")
        return value

    return number


def between(least: int, most: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not a whole number from {least} to {most}")
        return int(text)

    return count
