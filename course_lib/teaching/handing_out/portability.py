"""Code that runs on a student's computer, and may not where it is graded.

The grader can be relied on for the oldest Python that the course allows, and for the packages that
the course requires.
"""

import ast
import io
import sys
import tokenize
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import PurePath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from course_lib.teaching.grading.sandbox import magics

_PROJECT = "bayesian-learning-course"
_OLDEST_PYTHON = (3, 11)
_NEWER_MODULES = {"annotationlib", "compression", "profiling"}
_ALWAYS_THERE = {"numpy", "scipy", "matplotlib", "mpl_toolkits", "course_lib"}


def warnings(sources: list[str], given: Iterable[str] = ()) -> list[str]:
    """A sentence for each thing in these cells that the grader may be unable to run.

    `given` are the paths of the files that come with the set.
    """
    imported: set[str] = set()
    written = {part for path in given for part in PurePath(path).with_suffix("").parts}
    newer, waiting = [], list(sources)
    for source in waiting:
        try:
            tree, python = magics.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue  # running it shows that
        if has_newer_syntax(python):
            newer.append(source.strip().partition("\n")[0][:60])
        for node in ast.walk(tree):
            imported.update(imports(node))
            match magics.magic(node):
                case ("writefile" | "file", line, body) if line.strip("'\" ").endswith(".py"):
                    written.update(PurePath(line.split()[-1].strip("'\"")).with_suffix("").parts)
                    waiting.append(body)
    oldest = ".".join(map(str, _OLDEST_PYTHON))
    return [
        f"The grader may lack {module}, which the course does not require. Do without it."
        for module in sorted(imported - written)
        if not is_provided(module)
    ] + [
        f"The cell that starts {start!r} uses syntax that is newer than Python {oldest}, "
        "which the grader may have."
        for start in newer
    ]


def has_newer_syntax(python: str) -> bool:
    """Whether code that this Python accepts would be a SyntaxError in the oldest."""
    try:
        ast.parse(python, feature_version=_OLDEST_PYTHON)
    except SyntaxError:
        return True
    return _has_newer_f_string(python)


def _has_newer_f_string(python: str) -> bool:
    """Python 3.12 lets an f-string's fields hold its own quotes, backslashes and line breaks.

    `ast.parse` overlooks these. Before 3.12, an f-string is one token, and nothing is found.
    """
    quotes: list[str] = []  # of the f-strings that are open
    for token in tokenize.generate_tokens(io.StringIO(python).readline):
        kind, around = tokenize.tok_name[token.type], quotes
        if kind in ("FSTRING_MIDDLE", "FSTRING_END"):
            around = quotes[:-1]
        if any(quote in token.string or "\\" in token.string for quote in around):
            return True
        if around and (kind == "COMMENT" or (kind == "NL" and len(around[0]) == 1)):
            return True
        if kind == "FSTRING_START":
            quotes.append(token.string.lstrip("fFrR"))
        elif kind == "FSTRING_END":
            quotes.pop()
    return False


def imports(node: ast.AST) -> Iterator[str]:
    """The top-level modules that this statement imports."""
    if isinstance(node, ast.Import):
        yield from (alias.name.partition(".")[0] for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield node.module.partition(".")[0]


def is_provided(module: str) -> bool:
    """Whether every grader has this module."""
    if module in _ALWAYS_THERE or module in sys.stdlib_module_names - _NEWER_MODULES:
        return True
    return module in _required_modules()


@cache
def _required_modules() -> set[str]:
    """The top-level modules of the course's requirements, and of theirs in turn."""
    required, waiting = set(), [_PROJECT]
    while waiting:
        name = canonicalize_name(waiting.pop())
        if name not in required:
            required.add(name)
            with suppress(metadata.PackageNotFoundError):
                for need in map(Requirement, metadata.requires(name) or []):
                    if not need.marker or need.marker.evaluate({"extra": ""}):
                        waiting.append(need.name)
    return {
        module
        for module, packages in metadata.packages_distributions().items()
        if required.intersection(map(canonicalize_name, packages))
    }
