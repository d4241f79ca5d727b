"""What it takes to install this very library on another system, to grade there."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata

from packaging.utils import canonicalize_name

from course_lib.teaching.grading.sandbox import magics
from course_lib.teaching.handing_out import bundle, portability
from course_lib.teaching.sets.problem_set import ProblemSet


def installable_library(packages: dict[str, str]) -> dict[str, bytes]:
    """A project, made from the installed package, for ``pip install -r requirements.txt .``

    `packages` are to be installed too, in those versions.
    """
    contents = bundle.library()
    pins = [
        line
        for line in contents["constraints.txt"].decode().splitlines()
        if canonicalize_name(line.partition("==")[0]) not in packages
    ]
    needs = ["-c constraints.txt", *(f"{name}=={packages[name]}" for name in sorted(packages))]
    contents["constraints.txt"] = "\n".join([*pins, ""]).encode()
    contents["requirements.txt"] = "\n".join([*needs, ""]).encode()
    return contents


def further_packages(problem_sets: Iterable[ProblemSet]) -> dict[str, str]:
    """The version that is here of each package that they import and the course does not require."""
    modules: set[str] = set()
    for problem_set in problem_sets:
        for source in _code_of(problem_set):
            with suppress(SyntaxError):
                for node in ast.walk(magics.parse(source)[0]):
                    modules.update(portability.imports(node))
    further = [module for module in modules if not portability.is_provided(module)]
    owners = metadata.packages_distributions() if further else {}
    return {
        # After a plus sign comes the name of a local build, which no index has.
        canonicalize_name(name): metadata.version(name).partition("+")[0]
        for module in further
        for name in owners.get(module, [])
    }


def _code_of(problem_set: ProblemSet) -> Iterator[str]:
    for notebook in problem_set.sources.values():
        yield from (cell.source for cell in notebook.cells if cell.cell_type == "code")
    set_files = problem_set.files()
    for path in [*set_files.shared, *set_files.for_tests]:
        if path.endswith(".py"):
            yield (problem_set.folder / path).read_text("utf-8", errors="replace")
